import type { Highlight } from "../../host";
import type { RequestContext } from "../../protocol";
import { HighlightThread } from "./highlight-thread";
import type { Thread } from "./thread";

/** Return the cell source and the quotes that `thread` and its ancestors are about, outermost first. */
function listSubjects(thread: Thread | undefined): string[] {
  if (!(thread instanceof HighlightThread)) return [];
  return [...listSubjects(thread.parent), thread.cell?.source ?? "", thread.quote].filter(Boolean);
}

/** Extend `highlight`, which is inside an answer of `parent`, with the text that the answer is about. */
export function createNestedHighlight(highlight: Highlight, parent: Thread | undefined): Highlight {
  const subjects = listSubjects(parent);
  const addSubjects = (context: RequestContext) => ({
    ...context,
    context: [...subjects, context.context].filter(Boolean).join("\n\n"),
  });
  return {
    ...highlight,
    collectContext: async () => addSubjects(await highlight.collectContext()),
    refreshContext: async () =>
      addSubjects(await (highlight.refreshContext?.() ?? highlight.collectContext())),
  };
}
