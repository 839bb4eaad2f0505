/** The `Source` objects for the notebooks, consoles and files of a JupyterLab page. */

import type { JupyterFrontEnd } from "@jupyterlab/application";
import type { IWidgetTracker } from "@jupyterlab/apputils";
import type { ConsolePanel, IConsoleTracker } from "@jupyterlab/console";
import type { IDocumentManager } from "@jupyterlab/docmanager";
import type { INotebookTracker, NotebookPanel } from "@jupyterlab/notebook";
import { ServerConnection } from "@jupyterlab/services";
import type { Widget } from "@lumino/widgets";
import type { Source } from "../../host";
import type { Transport } from "../../protocol";
import { getKernelTransports, withKernelFallback } from "../../transport/fallback";
import { createHttpTransport } from "../../transport/http";
import { createThreadKeyFactory, type GetThreadKeys, getPageConfig } from "../notebook/page-config";
import { getFileName, resolveSiblingPath } from "../notebook/paths";
import { NotebookSource, type NotebookView } from "../notebook/source";
import { connectSignal } from "../signals";
import { ConsoleSource } from "./console";
import { loadDeferred } from "./load-deferred";

/** Call `callback` for each current and future widget of `tracker`. */
export function forEachWidget<Item extends Widget>(
  tracker: IWidgetTracker<Item> | null,
  callback: (widget: Item) => void,
): void {
  tracker?.forEach(callback);
  tracker?.widgetAdded.connect((_, widget) => callback(widget));
}

function createDisposeSignal(widget: Widget): AbortSignal {
  const controller = new AbortController();
  widget.disposed.connect(() => controller.abort());
  return controller.signal;
}

export class SourceRegistry {
  readonly getThreadKeys: GetThreadKeys;
  readonly #transport: Transport;
  readonly #sourcesByWidget = new WeakMap<Widget, NotebookSource | ConsoleSource>();
  #lastActiveWidget?: Widget | null;

  constructor(
    readonly app: JupyterFrontEnd,
    readonly documents: IDocumentManager,
    readonly notebooks: INotebookTracker,
    readonly consoles: IConsoleTracker | null,
  ) {
    const { serverSettings, user } = app.serviceManager;
    this.#transport = createHttpTransport({
      needsModel: getPageConfig().eli5NeedsModel,
      baseUrl: serverSettings.baseUrl,
      fetch: (url, init) => ServerConnection.makeRequest(url, init, serverSettings),
    });
    // A single-user server with a token or password generates a new anonymous name for each cookie.
    this.getThreadKeys = createThreadKeyFactory(() =>
      user.identity?.name.startsWith("Anonymous") ? undefined : user.identity?.username,
    );
    // Sources are created eagerly, so that their trackers observe every execution.
    forEachWidget(notebooks, (panel) => this.#addNotebook(panel));
    forEachWidget(consoles, (panel) => this.#addConsole(panel));
  }

  getByWidget(widget: Widget | null | undefined): NotebookSource | ConsoleSource | undefined {
    return widget ? this.#sourcesByWidget.get(widget) : undefined;
  }

  /** Return the active or most recently active notebook or console. */
  getActive(): Source | undefined {
    const { currentWidget } = this.app.shell;
    if (this.getByWidget(currentWidget)) this.#lastActiveWidget = currentWidget;
    return this.getByWidget(
      this.#lastActiveWidget?.isDisposed === false ? this.#lastActiveWidget : this.notebooks.currentWidget,
    );
  }

  findNotebook(element: Element): NotebookSource | undefined {
    return this.getByWidget(this.notebooks.find(({ node }) => node.contains(element))) as
      | NotebookSource
      | undefined;
  }

  findConsole(element: Element): ConsoleSource | undefined {
    return this.getByWidget(this.consoles?.find(({ node }) => node.contains(element))) as
      | ConsoleSource
      | undefined;
  }

  /** Return the source of the editor, viewer or detached output view that contains `element`. */
  findDocument(element: Element): Source | undefined {
    const { shell } = this.app;
    const widget = [shell.currentWidget, ...shell.widgets("main")].find((item) =>
      item?.node.contains(element),
    );
    const context = widget && this.documents.contextForWidget(widget);
    if (context) return this.createFileSource(context.localPath);
    if (!element.closest(".jp-OutputArea")) return undefined;
    // A detached output view has the path of its notebook. The log console shows the current notebook's.
    const path = (widget as { content?: { path?: string } } | undefined)?.content?.path;
    const notebook = path
      ? this.notebooks.find((panel) => panel.context.path === path)
      : this.notebooks.currentWidget;
    return this.getByWidget(notebook) ?? this.createFileSource(path);
  }

  /** Create a source that the core reads from disk. Without `path`, the source is empty. */
  createFileSource(path = ""): Source {
    return {
      kind: path.endsWith(".ipynb") ? "notebook" : "file",
      name: getFileName(path) || this.app.name,
      ...this.getThreadKeys(path),
      transport: this.#transport,
      collectContext: async () => (path ? { path } : {}),
      open: (location) =>
        "path" in location
          ? this.#openFile(resolveSiblingPath(path, location.path), location.line)
          : this.#openFile(path, location.cell),
    };
  }

  readonly #openFile = async (path: string, line?: number) =>
    (await loadDeferred()).openFile(this.app, path, line);

  #addNotebook(panel: NotebookPanel): void {
    const { context, content } = panel;
    const view: NotebookView = {
      getActiveIndex: () => content.activeCellIndex,
      revealCell: async (index, line) => {
        this.app.shell.activateById(panel.id);
        content.activeCellIndex = index;
        await (await loadDeferred()).revealCell(panel, index, line);
      },
      watchActiveCell: (onChange, signal) => connectSignal(content.activeCellChanged, onChange, signal),
      openFile: this.#openFile,
    };
    const transport = withKernelFallback(this.#transport, () => getKernelTransports().get(context));
    const options = { context, view, transport, getThreadKeys: this.getThreadKeys };
    this.#sourcesByWidget.set(panel, new NotebookSource(options, createDisposeSignal(panel)));
  }

  #addConsole(panel: ConsolePanel): void {
    const options = {
      transport: this.#transport,
      key: this.getThreadKeys(`${panel.sessionContext.path}#console`).key,
      services: this.app.serviceManager,
      openFile: this.#openFile,
    };
    this.#sourcesByWidget.set(panel, new ConsoleSource(panel, options, createDisposeSignal(panel)));
  }
}
