/** The two transports of a widget: the page's Jupyter server, and custom messages to the kernel. */

import type { Transport } from "../../protocol";
import { createHttpTransport } from "../../transport/http";
import { createKernelTransport } from "../../transport/kernel";
import { getPageConfig } from "../notebook/page-config";
import { connectSignal } from "../signals";
import { getSessionContext } from "./lab-internals";
import { addModelListener, type WidgetModel } from "./model";

export function createServerTransport(): Transport {
  const { baseUrl = "/", token, eli5RootId, eli5NeedsModel } = getPageConfig();
  const fetchWithAuth = async (url: string, init: RequestInit) => {
    // Without the server extension the request would fail, and the browser would log a console error.
    if (!eli5RootId) return new Response(null, { status: 404 });
    const headers = new Headers(init.headers);
    const xsrf = /(?:^|; )_xsrf=([^;]*)/.exec(document.cookie)?.[1];
    if (token) headers.set("Authorization", `token ${token}`);
    if (xsrf) headers.set("X-XSRFToken", xsrf);
    return fetch(url, { ...init, headers, cache: "no-store" });
  };
  return createHttpTransport({ baseUrl, fetch: fetchWithAuth, needsModel: eli5NeedsModel });
}

export function createModelTransport(model: WidgetModel, closeSignal: AbortSignal): Transport {
  const controller = new AbortController();
  const disconnect = () => controller.abort();
  const session = getSessionContext(model);
  closeSignal.addEventListener("abort", disconnect);
  // anywidget does not report a kernel restart.
  if (session?.statusChanged && session.kernelChanged) {
    connectSignal(
      session.statusChanged,
      (status) => /restarting|dead/.test(status) && disconnect(),
      controller.signal,
    );
    connectSignal(session.kernelChanged, disconnect, controller.signal);
  }
  return createKernelTransport({
    send: (message) => model.send(message),
    subscribe: (listener, signal) => addModelListener(model, "msg:custom", listener, signal),
    isIdle: () => session?.hasNoKernel === true || session?.session?.kernel?.status === "idle",
    closed: controller.signal,
  });
}
