/** Resolve the current selection to a highlight and the panel that handles it. */

import type { Highlight, Panel } from "../host";
import { createDetachedHighlight, getTextContext } from "./highlight";
import type { InlinePanel, Locator, TextSelection } from "./locator";
import { readSelection } from "./read-selection";

export interface ResolvedSelection {
  /** Undefined for the page's shared panel. */
  inlinePanel?: InlinePanel;
  getHighlight(panel: Panel): Highlight | undefined;
}

/** The highlight is created lazily, because an answer's source is available only from the panel. */
function resolveAnswerSelection(
  selection: TextSelection,
  answer: Element,
): ResolvedSelection["getHighlight"] {
  const context = getTextContext(selection, answer);
  let highlight: Highlight | undefined;
  return (panel) => {
    const source = panel.getCurrentSource();
    highlight ??= source && { ...createDetachedHighlight(source, selection.text, context), inAnswer: true };
    return highlight;
  };
}

/** Resolve the current selection with the first of `locators` that can locate it. */
export function resolveSelection(locators: readonly Locator[]): ResolvedSelection | undefined {
  const selection = readSelection(locators);
  if (!selection) return undefined;
  const answer = selection.start.closest(".eli5-panel .eli5-answer");
  if (!answer && selection.start.closest(".eli5-panel, .eli5-overlay")) return undefined;
  const owner = locators.find(({ inlinePanel }) => inlinePanel?.root.contains(selection.start));
  for (const locator of owner ? [owner] : locators.filter(({ inlinePanel }) => !inlinePanel)) {
    const { inlinePanel } = locator;
    if (answer) return { inlinePanel, getHighlight: resolveAnswerSelection(selection, answer) };
    const highlight = locator.locate(selection);
    if (highlight) return { inlinePanel, getHighlight: () => highlight };
  }
  return undefined;
}
