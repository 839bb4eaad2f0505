/** Intercept `/btw <question>` in a cell or console before it reaches the kernel. */

import type { YCodeCell } from "@jupyter/ydoc";
import { type Cell, MarkdownCell } from "@jupyterlab/cells";
import type { Notebook } from "@jupyterlab/notebook";
import type { Widget } from "@lumino/widgets";
import type { Page } from "../../page/page";
import { suppressKeysDuring } from "../../selection/keys";
import { findBtwLine } from "./btw-syntax";
import { filterCellExecution, interceptConsole, interceptRunActions } from "./execution-hooks";
import { loadDeferred } from "./load-deferred";
import { forEachWidget, type SourceRegistry } from "./sources";

/** Return the active cell if it is the only selected cell and is not rendered Markdown. */
function getOnlySelectedCell(notebook: Notebook): Cell | undefined {
  const cell = notebook.activeCell;
  if (!cell || (cell instanceof MarkdownCell && cell.rendered)) return undefined;
  return notebook.widgets.some((other) => other !== cell && notebook.isSelected(other)) ? undefined : cell;
}

export function interceptBtw(sources: SourceRegistry, page: Page): void {
  let lastCell: Cell | undefined;
  let isOpening = false;

  /** Return undefined if `cell` has no command. The line is removed only once the overlay can open. */
  function interceptCell(cell: Cell | null | undefined, widget: Widget | null): Promise<void> | undefined {
    const source = sources.getByWidget(widget);
    if (!cell || !source) return undefined;
    // JupyterLab runs shortcuts asynchronously, so repeats of the key may arrive after the line is removed.
    if (cell === lastCell && (isOpening || document.querySelector(".eli5-overlay"))) return Promise.resolve();
    const sharedModel = cell.model.sharedModel as YCodeCell;
    const line = findBtwLine(sharedModel.source);
    if (!line) return undefined;
    lastCell = cell;
    isOpening = true;
    return suppressKeysDuring(loadDeferred())
      .then(({ removeBtwLine }) =>
        page.withPanel((panel) => {
          removeBtwLine(sharedModel);
          panel.openBtw(source, line.question);
        }),
      )
      .finally(() => {
        isOpening = false;
      });
  }

  interceptRunActions((notebook) => interceptCell(getOnlySelectedCell(notebook), notebook.parent));
  filterCellExecution(({ model, node }) => {
    const code = model.sharedModel.getSource();
    // A blank cell sends no `execute_request`, so the tracker would keep its previous execution.
    if (!code.trim()) sources.findNotebook(node)?.tracker.deleteExecution(model.id);
    return findBtwLine(code) !== undefined;
  });
  forEachWidget(sources.consoles, (panel) =>
    interceptConsole(panel.console, (cell) => interceptCell(cell, panel)),
  );
}
