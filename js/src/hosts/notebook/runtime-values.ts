/**
 * The client of the kernel's introspection extension. A query executes no code, creates no subshell, and
 * causes no log message in a kernel without the extension.
 */

import type { ISessionContext } from "@jupyterlab/apputils";
import type { Kernel, KernelMessage } from "@jupyterlab/services";
import { createId } from "../../ids";
import { getPageLocale, isChinese } from "../../locale";
import type { RequestContext } from "../../protocol";
import { getPageConfig } from "./page-config";

const ENGLISH = {
  noKernel: "This notebook has no running kernel. Start one, then try again.",
  notPython: "Live values need a Python (IPython) kernel.",
  busy: "The kernel is busy. Try again when the running cell has finished.",
  notInstalled:
    "eli5-jupyter is not installed in this kernel's Python environment. Install it there, then try again.",
  failed: (reason: string) => `The kernel could not turn on live values (${reason}).`,
};

const CHINESE: typeof ENGLISH = {
  noKernel: "此笔记本没有正在运行的内核。请先启动内核，然后重试。",
  notPython: "实时变量值需要 Python（IPython）内核。",
  busy: "内核正忙。请在当前单元格运行结束后重试。",
  notInstalled: "此内核的 Python 环境中没有安装 eli5-jupyter。请先在其中安装，然后重试。",
  failed: (reason) => `内核无法开启实时变量值（${reason}）。`,
};

/** After this timeout a request is sent without runtime values. */
const QUERY_TIMEOUT_MS = 1000;
const MAX_SNIPPET_CHARS = 20_000;

type Connection = Kernel.IKernelConnection;
type QueryResult = Pick<RequestContext, "live" | "noLive">;
export type RuntimeQuery = { code: string[]; overview?: boolean };

/** Connections on which `enableRuntimeValues` succeeded, until the kernel restarts. */
const enabledKernels = new WeakSet<Connection>();

const isConnected = (kernel?: Connection | null): kernel is Connection =>
  kernel?.connectionStatus === "connected" && kernel.status !== "dead";

/** Query over the control channel, which responds while a cell runs. An unknown command gives `{}`. */
async function queryByDebugRequest(kernel: Connection, query: RuntimeQuery): Promise<unknown> {
  const content = { seq: 0, type: "request", command: "eli5Live", arguments: query } as const;
  const reply = (await kernel.requestDebug(content).done).content;
  return reply.success ? reply.body : undefined;
}

/** Query over a comm. The message is built here because `createComm` may be configured to use a subshell. */
async function queryByComm(kernel: Connection, query: RuntimeQuery): Promise<unknown> {
  // The kernel logs an error for an unknown comm target, so first check that the extension is loaded.
  if (!enabledKernels.has(kernel)) {
    const { content } = await kernel.requestInspect({ code: "%eli5", cursor_pos: 5, detail_level: 0 });
    if (content.status !== "ok" || !content.found) return undefined;
  }
  const id = createId();
  const { username, clientId: session } = kernel;
  const message: KernelMessage.ICommOpenMsg<"shell"> = {
    channel: "shell",
    header: {
      msg_id: id,
      msg_type: "comm_open",
      username,
      session,
      date: new Date().toISOString(),
      version: "5.3",
    },
    parent_header: {},
    metadata: {},
    content: { comm_id: id, target_name: "eli5.live", data: query },
  };
  let reply: unknown;
  const future = kernel.sendShellMessage(message, false);
  future.onIOPub = ({ header, content }) => {
    if (header.msg_type === "comm_msg" && "data" in content) reply = content.data;
  };
  await future.done;
  return reply;
}

async function queryKernel(
  kernel: Connection,
  query: RuntimeQuery,
  allowComm: boolean,
): Promise<QueryResult> {
  const info = await kernel.info;
  if (info.implementation !== "ipython") return {};
  const hasDebugger = info.supported_features?.includes("debugger");
  // A server that tracks the "idle" status of a debug request could cull the kernel while a cell runs.
  const canQueryWhileBusy = hasDebugger && getPageConfig().untracked_message_types?.includes("debug_request");
  if (kernel.status !== "idle" && !canQueryWhileBusy) return { noLive: "busy" };
  const live = hasDebugger
    ? await queryByDebugRequest(kernel, query)
    : allowComm && (await queryByComm(kernel, query));
  return live ? { live } : { noLive: "not-loaded" };
}

/**
 * Return the kernel's metadata and its reply to `query`. With "history", only the execution history is
 * requested, if that is possible without a status change: the context card refreshes on each of those.
 */
export async function collectKernelContext(
  session: ISessionContext,
  query?: RuntimeQuery | "history",
): Promise<RequestContext> {
  const connection = session.session?.kernel;
  const name = connection?.name ?? session.kernelPreference.name ?? "";
  const language =
    session.specsManager.specs?.kernelspecs[name]?.language ?? session.kernelPreference.language;
  const kernel = { name, language: language?.toLowerCase(), status: connection?.status ?? "none" };
  if (!query) return { kernel };
  const isHistoryOnly = query === "history";
  if (!isConnected(connection)) return isHistoryOnly ? { kernel } : { kernel, noLive: "no-kernel" };
  const truncatedQuery = isHistoryOnly
    ? { code: [] }
    : { ...query, code: query.code.map((text) => text.slice(0, MAX_SNIPPET_CHARS)) };
  const result = await Promise.race<QueryResult>([
    // A restart rejects all pending requests.
    queryKernel(connection, truncatedQuery, !isHistoryOnly).catch(() => ({ noLive: "no-kernel" })),
    new Promise((resolve) => setTimeout(resolve, QUERY_TIMEOUT_MS, { noLive: "busy" })),
  ]);
  return isHistoryOnly ? { kernel, live: result.live } : { kernel, ...result };
}

/** Load the extension with one silent `execute_request`. Reject unless the kernel is idle. */
export async function enableRuntimeValues(session: ISessionContext, persist: boolean): Promise<void> {
  const messages = isChinese(getPageLocale()) ? CHINESE : ENGLISH;
  const kernel = session.session?.kernel;
  if (!isConnected(kernel)) throw new Error(messages.noKernel);
  if (kernel.status !== "idle") throw new Error(messages.busy);
  if ((await kernel.info).implementation !== "ipython") throw new Error(messages.notPython);
  // `find_spec` avoids an ImportError, which would replace the user's `sys.last_exc`.
  const isInstalled = '__import__("importlib.util").util.find_spec("eli5_jupyter") is not None';
  const enable = `__import__("eli5_jupyter.hosts.kernel.introspection", fromlist=["enable"]).enable(persist=${persist ? "True" : "False"})`;
  const { content } = await kernel.requestExecute({
    code: `${isInstalled} and ${enable}`,
    user_expressions: { isInstalled },
    silent: true,
    store_history: false,
    allow_stdin: false,
    stop_on_error: false,
  }).done;
  if (content.status !== "ok") {
    throw new Error(
      messages.failed(content.status === "error" ? `${content.ename}: ${content.evalue}` : content.status),
    );
  }
  const result = content.user_expressions.isInstalled as { data?: Record<string, string> };
  if (result.data?.["text/plain"] === "False") throw new Error(messages.notInstalled);
  enabledKernels.add(kernel);
  kernel.statusChanged.connect((_, status) => status.endsWith("restarting") && enabledKernels.delete(kernel));
}
