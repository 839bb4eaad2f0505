/** The `Source` of an open notebook. It imports only types from JupyterLab, so the widget can use it. */

import type { YNotebook } from "@jupyter/ydoc";
import type { ICellModel } from "@jupyterlab/cells";
import type { DocumentRegistry } from "@jupyterlab/docregistry";
import type { INotebookModel } from "@jupyterlab/notebook";
import type { Source, SourceLocation } from "../../host";
import type { RequestContext, Transport } from "../../protocol";
import { connectSignal } from "../signals";
import { ExecutionTracker } from "./execution-tracker";
import { loadDeferred } from "./load-deferred";
import type { GetThreadKeys } from "./page-config";
import { getFileName, resolveSiblingPath } from "./paths";
import type { RequestTarget } from "./target";

/** The notebook's UI. Cell indexes are 0-based and line numbers are 1-based. */
export interface NotebookView {
  getActiveIndex(): number;
  revealCell(index: number, line?: number): void;
  watchActiveCell?(onChange: () => void, signal: AbortSignal): void;
  /** `path` is relative to the server's root. */
  openFile?(path: string, line?: number): void;
}

interface NotebookOptions {
  context: DocumentRegistry.IContext<INotebookModel>;
  view: NotebookView;
  transport: Transport;
  getThreadKeys: GetThreadKeys;
}

export class NotebookSource implements Source {
  readonly kind = "notebook";
  readonly transport: Transport;
  readonly tracker: ExecutionTracker;
  readonly #options: NotebookOptions;
  readonly #closeSignal: AbortSignal;

  /** After `closeSignal` aborts, requests contain only the path and the core reads the saved file. */
  constructor(options: NotebookOptions, closeSignal: AbortSignal) {
    this.transport = options.transport;
    this.tracker = new ExecutionTracker(options.context.sessionContext, closeSignal);
    this.#options = options;
    this.#closeSignal = closeSignal;
  }

  get #path(): string {
    return this.#options.context.localPath;
  }

  get #isOpen(): boolean {
    const { context } = this.#options;
    return context.isReady && !context.isDisposed && !this.#closeSignal.aborted;
  }

  get name(): string {
    return getFileName(this.#path);
  }

  get key(): string {
    return this.#options.getThreadKeys(this.#path).key;
  }

  get legacyKey(): string | undefined {
    return this.#options.getThreadKeys(this.#path).legacyKey;
  }

  get cells(): ICellModel[] {
    return this.#isOpen ? [...this.#options.context.model.cells] : [];
  }

  async collectContext({ live }: { live: boolean }): Promise<RequestContext> {
    const cell = this.#isOpen ? Math.max(this.#options.view.getActiveIndex(), 0) + 1 : 1;
    return this.collectTargetContext({ focus: { cell } }, live);
  }

  async collectTargetContext(target: RequestTarget, live: boolean): Promise<RequestContext> {
    const path = this.#path;
    if (!this.#isOpen) return { path };
    const { cells, tracker } = this;
    const source = cells[(target.focus?.cell ?? 0) - 1]?.sharedModel.getSource() ?? "";
    const valueQuery =
      target.text === undefined ? { code: [source], overview: true } : { code: [target.text, source] };
    // The kernel also has the executions that the tracker missed, such as those before a page reload.
    const historyQuery = tracker.isComplete ? undefined : "history";
    const { serializeCells, collectKernelContext } = await loadDeferred();
    const [kernelFields, cellFields] = await Promise.all([
      collectKernelContext(this.#options.context.sessionContext, live ? valueQuery : historyQuery),
      serializeCells(cells, tracker, target),
    ]);
    return {
      path,
      ...cellFields,
      ...kernelFields,
      kernel: { ...kernelFields.kernel, allRunsSeen: tracker.isComplete },
    };
  }

  async enableRuntimeValues({ persist }: { persist: boolean }): Promise<void> {
    await (await loadDeferred()).enableRuntimeValues(this.#options.context.sessionContext, persist);
  }

  watch(onChange: () => void, signal: AbortSignal): void {
    if (this.#closeSignal.aborted) return;
    const { context, view } = this.#options;
    connectSignal(context.model.contentChanged, onChange, signal);
    connectSignal(context.pathChanged, onChange, signal);
    connectSignal(context.sessionContext.statusChanged, onChange, signal);
    connectSignal(context.sessionContext.kernelChanged, onChange, signal);
    view.watchActiveCell?.(onChange, signal);
    if (!context.isReady) context.ready.then(() => signal.aborted || onChange());
  }

  open(location: SourceLocation): void {
    const { view } = this.#options;
    if ("path" in location) {
      view.openFile?.(resolveSiblingPath(this.#path, location.path), location.line);
    } else if (!this.#isOpen) {
      view.openFile?.(this.#path, location.cell);
    } else {
      const index = location.id ? this.cells.findIndex(({ id }) => id === location.id) : location.cell - 1;
      if (index >= 0) view.revealCell(index, location.line);
    }
  }

  insert(cellType: "markdown" | "code", source: string, afterCellId?: string): boolean {
    const { context, view } = this.#options;
    if (!this.#isOpen || context.model.readOnly || context.contentsModel?.writable === false) return false;
    const previousIndex = this.cells.findIndex(({ id }) => id === afterCellId);
    const index = (previousIndex < 0 ? view.getActiveIndex() : previousIndex) + 1;
    const notebook = context.model.sharedModel as YNotebook;
    // Without this, changes in quick succession are merged into one undo step.
    notebook.undoManager.stopCapturing();
    // A cell without outputs is safe to trust, and one untrusted cell would make the notebook untrusted.
    notebook.insertCell(index, {
      cell_type: cellType,
      source,
      metadata: cellType === "code" ? { trusted: true } : {},
    });
    notebook.undoManager.stopCapturing();
    view.revealCell(index);
    return true;
  }
}
