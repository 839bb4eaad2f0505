/** The `%load_ext` widget. It mounts a host for its notebook, with a floating panel if there is no plugin. */

import type { PanelHost } from "../../host";
import { getPageLocale } from "../../locale";
import { mountHost } from "../../page/mount";
import { getKernelTransports, withKernelFallback } from "../../transport/fallback";
import { CELL_SELECTOR, getCellIndex } from "../notebook/dom";
import { createNotebookLocator } from "../notebook/locator";
import { createThreadKeyFactory } from "../notebook/page-config";
import { NotebookSource, type NotebookView } from "../notebook/source";
import { connectSignal } from "../signals";
import { isFramed } from "./frames";
import { findNotebookElement, findTab, getNotebookContext, NOTEBOOK_PANEL_SELECTOR } from "./lab-internals";
import { getWidgetMessages } from "./messages";
import type { NotebookContext, RenderView, StartOptions } from "./model";
import { mountSavedFile } from "./saved-file";
import { createModelTransport, createServerTransport } from "./transports";

/** The host of one notebook. A banner from a restarted kernel reuses it, which preserves the threads. */
interface NotebookMount {
  load: PanelHost["load"];
  /** The notebook's element; set when a view is rendered in it. */
  element?: Element;
  unmount(): void;
}

const mounts = new WeakMap<NotebookContext, NotebookMount>();

/** Create a view from the notebook's DOM element. It can access only the cells that are rendered. */
function createDomView(getElement: () => Element | undefined): NotebookView {
  return {
    getActiveIndex() {
      const activeCell = getElement()?.querySelector(`${CELL_SELECTOR}.jp-mod-active`);
      return activeCell ? getCellIndex(activeCell) : 0;
    },
    revealCell(index) {
      getElement()
        ?.querySelector(`[data-windowed-list-index="${index}"]`)
        ?.scrollIntoView({ block: "nearest" });
    },
  };
}

function mountNotebook(context: NotebookContext, load: PanelHost["load"]): NotebookMount {
  const controller = new AbortController();
  const { signal } = controller;
  const mount: NotebookMount = { load, unmount: () => controller.abort() };
  const getElement = () => mount.element ?? findNotebookElement(context.localPath);
  const transport = withKernelFallback(createServerTransport(), () => getKernelTransports().get(context));
  const getThreadKeys = createThreadKeyFactory();
  const source = new NotebookSource(
    { context, view: createDomView(getElement), transport, getThreadKeys },
    signal,
  );
  const page = mountHost(
    {
      ...createNotebookLocator((element) => (getElement()?.contains(element) ? source : undefined)),
      load: (bundle) => mount.load(bundle),
      getPreferences: () => ({ locale: getPageLocale() }),
      getSource: () => (findTab(getElement())?.matches(".jp-mod-current") === false ? undefined : source),
    },
    signal,
  );
  let { key } = source;
  const onPathChanged = () => {
    const [oldKey, newKey] = [key, source.key];
    key = newKey;
    page.notifyPanel((panel) => panel.handleRename(oldKey, newKey));
  };
  connectSignal(context.pathChanged, onPathChanged, signal);
  connectSignal(context.disposed, mount.unmount, signal);
  signal.addEventListener("abort", () => {
    mounts.delete(context);
    getKernelTransports().delete(context);
  });
  mounts.set(context, mount);
  return mount;
}

export function startBanner(options: StartOptions): RenderView {
  const { model, load, closed } = options;
  const kernelTransport = createModelTransport(model, closed);
  const context = closed.aborted ? undefined : getNotebookContext(model);
  const mount = context && (mounts.get(context) ?? mountNotebook(context, load));
  if (mount) {
    mount.load = load;
    getKernelTransports().set(context, kernelTransport);
    closed.addEventListener(
      "abort",
      () => getKernelTransports().get(context) === kernelTransport && mount.unmount(),
    );
  }
  let isMounted = Boolean(mount);
  return (view) => {
    if (!mount && isFramed(view)) {
      view.textContent = getWidgetMessages().framedBanner;
      return model.send({ notification: "framed" });
    }
    view.textContent = getWidgetMessages().banner;
    if (mount) mount.element ??= view.closest(NOTEBOOK_PANEL_SELECTOR) ?? undefined;
    if (!isMounted) {
      mountSavedFile(view, options, kernelTransport).catch((error) => {
        view.textContent = error.message;
      });
    }
    isMounted = true;
  };
}
