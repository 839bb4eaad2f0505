/** Helpers for constructing a `Highlight`. */

import type { Highlight, Source } from "../host";
import type { RequestContext } from "../protocol";
import type { TextSelection } from "./locator";
import { getTableLabels } from "./table";

export function memoize<Value>(compute: () => Value): () => Value {
  let cached: [Value] | undefined;
  return () => {
    cached ??= [compute()];
    return cached[0];
  };
}

/** Return the selected text with its adjacent text in `container`, followed by any table labels. */
export function getTextContext(selection: TextSelection, container: Element): string {
  const { before, after } = selection.getAdjacentText(container);
  const labels = Object.entries(getTableLabels(selection)).map(([name, label]) => `${name}: ${label}`);
  const context = (before + selection.text + after).trim();
  return labels.length ? `${context}\n(${labels.join(", ")})` : context;
}

/** Create a highlight whose request has `text`, `context` and the fields from `collectFields`. */
export function createTextHighlight(
  source: Source,
  text: string,
  context?: string,
  collectFields?: () => RequestContext | Promise<RequestContext>,
): Highlight {
  const refreshContext = async () => ({ ...(await collectFields?.()), text, context });
  return { text, source, refreshContext, collectContext: memoize(refreshContext) };
}

/** Create a highlight for `text` that has no position in `source`. The request still includes `source`. */
export function createDetachedHighlight(source: Source, text: string, context?: string): Highlight {
  return createTextHighlight(source, text, context, async () => ({
    ...(await source.collectContext({ live: false })),
    focus: undefined,
    live: undefined,
  }));
}
