/**
 * The widgets' `_esm`. "Save Widget State" writes it into the notebook, so it only loads the other bundles:
 * from the server, which responds while a cell runs, if that has the same build, and else from the kernel.
 */

import type { Bundle, PanelHost } from "../../host";
import { createId } from "../../ids";
import { createBundleLoader } from "../bundles";
import { getPageConfig } from "../notebook/page-config";
import {
  addModelListener,
  type ModelListener,
  type RenderView,
  type StartOptions,
  type WidgetModel,
} from "./model";

interface WidgetBundle {
  BUILD: string;
  start(options: StartOptions): RenderView;
}

// `Bundle` lists only the bundles that a panel loads.
const WIDGET_BUNDLE = "widget" as Bundle;
/** This module is evaluated once per model, so the cache of blob URLs is stored on `window`. */
const BLOB_URLS_KEY = Symbol.for(`eli5.modules.${ELI5_BUILD}`);

function createKernelBundleLoader(model: WidgetModel): PanelHost["load"] {
  const globals = window as { [BLOB_URLS_KEY]?: Record<string, string> };
  globals[BLOB_URLS_KEY] ??= {};
  const blobUrls = globals[BLOB_URLS_KEY];
  const fetchBundle = (bundle: string) =>
    new Promise<string>((resolve, reject) => {
      const [id, controller] = [createId(), new AbortController()];
      const onMessage: ModelListener = (message, buffers) => {
        if (message.id !== id) return;
        controller.abort();
        if (!buffers?.[0]) return reject(new Error(`The kernel has no ${bundle}.js`));
        blobUrls[bundle] ??= URL.createObjectURL(new Blob([buffers[0]], { type: "text/javascript" }));
        resolve(blobUrls[bundle]);
      };
      addModelListener(model, "msg:custom", onMessage, controller.signal);
      model.send({ id, route: "bundle", body: bundle });
    });
  return async (bundle) => import(blobUrls[bundle] ?? (await fetchBundle(bundle)));
}

async function startWidget(model: WidgetModel, closed: AbortSignal): Promise<RenderView> {
  const { fullLabextensionsUrl: extensionsUrl, eli5RootId } = getPageConfig();
  let load = createBundleLoader(`${extensionsUrl}/eli5-jupyter/static/`);
  // Only a server with the extension is known to have the files.
  let bundle = eli5RootId ? await load<WidgetBundle>(WIDGET_BUNDLE).catch(() => undefined) : undefined;
  if (bundle?.BUILD !== ELI5_BUILD) {
    load = createKernelBundleLoader(model);
    // Preload the panel, which must be available to report a busy kernel. An `OutputButton` reports that itself.
    const panel = model.get("_output_kind") || load("panel");
    [bundle] = await Promise.all([load<WidgetBundle>(WIDGET_BUNDLE), panel]);
  }
  return bundle.start({ model, load, closed });
}

export default () => {
  let pendingRenderer: Promise<RenderView>;
  return {
    // Start in `initialize`, so that the host stays mounted when the output is cleared or has no view.
    initialize({ model }: { model: WidgetModel }) {
      const controller = new AbortController();
      pendingRenderer = startWidget(model, controller.signal);
      return () => controller.abort();
    },
    render({ el }: { el: HTMLElement }) {
      const controller = new AbortController();
      el.textContent = "✦ ELI5 starts when the kernel is free. If no cell is running, run this one again.";
      pendingRenderer.then(
        (renderView) => controller.signal.aborted || renderView(el, controller.signal),
        (error) => {
          el.textContent = `✦ ELI5 could not start (${error}). Restart the kernel and run this cell again.`;
        },
      );
      return () => controller.abort();
    },
  };
};
