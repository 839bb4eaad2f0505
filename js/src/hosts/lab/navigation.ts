/** Open files and reveal cells in JupyterLab. */

import type { JupyterFrontEnd } from "@jupyterlab/application";
import type { CodeEditor } from "@jupyterlab/codeeditor";
import type { IDocumentManager } from "@jupyterlab/docmanager";
import type { IDocumentWidget } from "@jupyterlab/docregistry";
import { FileDialog } from "@jupyterlab/filebrowser";
import type { Notebook, NotebookPanel } from "@jupyterlab/notebook";
import type { PanelLayout } from "@lumino/widgets";

const TIME_SLICE_MS = 50;

function goToLine(editor: CodeEditor.IEditor | null | undefined, line?: number): void {
  if (!editor || !line) return;
  const position = { line: Math.min(line, editor.lineCount) - 1, column: 0 };
  editor.setCursorPosition(position);
  editor.revealPosition(position);
}

function isVisibleIn(element: Element, viewport: Element): boolean {
  const [rect, viewportRect] = [element.getBoundingClientRect(), viewport.getBoundingClientRect()];
  return rect.height > 0 && rect.top < viewportRect.bottom && rect.bottom > viewportRect.top;
}

/** Render the cells down to the active one. JupyterLab does so only when idle, and cannot scroll before. */
async function renderToActiveCell(notebook: Notebook): Promise<void> {
  if (notebook.notebookConfig.windowingMode === "full") return;
  const { activeCell } = notebook;
  while (activeCell === notebook.activeCell && activeCell?.isPlaceholder() && notebook.isAttached) {
    const deadline = performance.now() + TIME_SLICE_MS;
    for (const [index, cell] of notebook.widgets.slice(0, notebook.activeCellIndex + 1).entries()) {
      if (!cell.isPlaceholder()) continue;
      cell.dataset.windowedListIndex = String(index);
      (notebook.layout as PanelLayout).insertWidget(index, cell);
      if (performance.now() > deadline) break;
    }
    await new Promise((resolve) => setTimeout(resolve));
  }
}

export async function revealCell({ content }: NotebookPanel, index: number, line?: number): Promise<void> {
  content.deselectAll();
  content.activeCellIndex = index;
  const cell = content.activeCell;
  await renderToActiveCell(content);
  if (!cell || cell !== content.activeCell) return;
  // The promise rejects if a later scroll supersedes this one.
  await content.scrollToItem(content.activeCellIndex).catch(() => undefined);
  if (cell !== content.activeCell) return;
  // `scrollToItem` estimates the heights of the cells above, and so can miss.
  if (!isVisibleIn(cell.node, content.outerNode)) cell.node.scrollIntoView();
  if (cell.model.type === "code") goToLine(cell.editor, line);
}

/** Open `path` at `line`. For a notebook, `line` is a cell number. */
export async function openFile(app: JupyterFrontEnd, path: string, line?: number): Promise<void> {
  const isNotebook = path.toLowerCase().endsWith(".ipynb");
  const factory = isNotebook ? "Notebook" : "Editor";
  const widget: IDocumentWidget | undefined = await app.commands.execute("docmanager:open", {
    path,
    factory,
  });
  await widget?.revealed;
  if (!widget?.isAttached || !line) return;
  if (isNotebook) await revealCell(widget as NotebookPanel, line - 1);
  else goToLine((widget.content as { editor?: CodeEditor.IEditor }).editor, line);
}

/** Show a file dialog, and return the path of the chosen notebook. */
export async function chooseNotebookPath(
  manager: IDocumentManager,
  title: string,
): Promise<string | undefined> {
  const { value } = await FileDialog.getOpenFiles({
    manager,
    title,
    filter: ({ type }) => (type === "notebook" || type === "directory" ? {} : null),
  });
  return value?.find(({ type }) => type === "notebook")?.path;
}
