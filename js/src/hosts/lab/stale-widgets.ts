/** Replace ipywidgets' "Loading widget..." and "model not found" in the outputs of this package's widgets. */

import type { INotebookTracker } from "@jupyterlab/notebook";
import { getPageLocale, isChinese } from "../../locale";
import { findOutputElement, getCellIndex, getOutputIndex } from "../notebook/dom";
import { getOutputs, joinLines } from "../notebook/model";

/** Matches the reprs of `Banner`, `OutputButton` and `Eli5Widget`. */
const WIDGET_REPR = /^✦ eli5-jupyter|\bEli5Widget\(\)/;
/** The widget renderer adds this class to its own node only when it fails. */
const FAILED_CLASS = "jupyter-widgets";

const observedElements = new WeakSet<Element>();

/** `element` is the node of a widget renderer. */
export async function replaceStaleWidget(element: Element, notebooks: INotebookTracker): Promise<void> {
  const notebook = notebooks.find(({ node }) => node.contains(element));
  const cell = notebook?.model?.cells.get(getCellIndex(element));
  const container = findOutputElement(element);
  const bundle =
    cell && container && (getOutputs(cell)[getOutputIndex(container)]?.data as Record<string, unknown>);
  if (!notebook || observedElements.has(element) || !WIDGET_REPR.test(joinLines(bundle?.["text/plain"])))
    return;
  observedElements.add(element);
  const { sessionContext } = notebook;
  const remedy = isChinese(getPageLocale())
    ? "✦ ELI5：重新运行此单元格即可显示。"
    : "✦ ELI5: run this cell again to show its widget.";
  const showRemedy = () => {
    const hasNoKernel = sessionContext.isReady && !sessionContext.session?.kernel;
    const isStale = hasNoKernel || element.classList.contains(FAILED_CLASS);
    if (isStale && !element.childElementCount && element.textContent !== remedy) element.textContent = remedy;
  };
  new MutationObserver(showRemedy).observe(element, { childList: true });
  await sessionContext.ready;
  showRemedy();
}
