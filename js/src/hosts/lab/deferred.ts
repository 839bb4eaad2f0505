/** Plugin code that a question about a notebook does not need. It is imported lazily to keep the page load small. */

export { removeBtwLine } from "./btw-removal";
export { collectConsoleContext } from "./console-context";
export { chooseNotebookPath, openFile, revealCell } from "./navigation";
export { replaceStaleWidget } from "./stale-widgets";
