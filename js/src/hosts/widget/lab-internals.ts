/** The JupyterLab internals that widgets depend on. `test_private_hooks.py` checks each of them. */

import { isUnsupportedApp } from "../notebook/page-config";
import type { NotebookContext, WidgetModel } from "./model";

export const NOTEBOOK_PANEL_SELECTOR = ".jp-NotebookPanel";

export const getSessionContext = (model: WidgetModel) => model.widget_manager?.context?.sessionContext;

/** Return the context of the widget's notebook, if the host is a supported JupyterLab or Notebook 7. */
export function getNotebookContext(model: WidgetModel): NotebookContext | undefined {
  const context = model.widget_manager?.context;
  return context?.model?.cells && context.localPath && !isUnsupportedApp()
    ? (context as NotebookContext)
    : undefined;
}

/** Return the tab of the notebook panel `element`. Notebook 7 has no tabs. */
export const findTab = (element?: Element) =>
  document.getElementById(element?.getAttribute("aria-labelledby") ?? "");

/** Find a notebook panel by the path in its tab's tooltip, for a widget that has no rendered view. */
export function findNotebookElement(path: string): Element | undefined {
  const panels = [...document.querySelectorAll(NOTEBOOK_PANEL_SELECTOR)];
  return panels.find((panel) => {
    const tab = findTab(panel);
    return tab ? tab.title.split("\n")[1]?.replace(/^[^:：]*[:：] ?/, "") === path : panels.length === 1;
  });
}
