/** The transport to the core in the kernel, over the message format of `hosts/relay.py`. */

import { createId } from "../ids";
import { getPageLocale, isChinese } from "../locale";
import { type AnswerEvent, RouteError, type SentRequest, type Transport } from "../protocol";
import { serializeBody } from "./json";

const ENGLISH = {
  waitingForKernel:
    "Waiting for the kernel, which can answer once the running cell has finished. If no cell is running, run this panel's cell again.",
  waitingForModel: "Waiting for the model…",
  disconnected: "The kernel behind this panel is gone. Run its cell again, or reload the page.",
};

const CHINESE: typeof ENGLISH = {
  waitingForKernel:
    "正在等待内核；当前单元格运行结束后即可回答。如果没有单元格在运行，请重新运行此面板的单元格。",
  waitingForModel: "正在等待模型…",
  disconnected: "此面板所用的内核已不存在。请重新运行它的单元格，或刷新页面。",
};

const getMessages = () => (isChinese(getPageLocale()) ? CHINESE : ENGLISH);

/** A kernel that does not answer a ping within this time is reported as busy. */
const PING_TIMEOUT_MS = 700;
/** The channel is considered closed after this many consecutive ping timeouts with no cell running. */
const MAX_IDLE_TIMEOUTS = 6;

/** `id` is that of the request. */
export interface KernelReply {
  id?: string;
  status?: number;
  body?: unknown;
  events?: AnswerEvent[];
}

export interface KernelChannel {
  send(message: object): void;
  subscribe(listener: (reply: KernelReply) => void, signal: AbortSignal): void;
  /** Return true only if it is known that no cell is running. */
  isIdle(): boolean;
  /** Aborts when the kernel restarts, dies or closes the channel. */
  readonly closed: AbortSignal;
}

const createDisconnectedError = () => new RouteError(0, getMessages().disconnected);

function unwrapReply({ status = 0, body }: KernelReply): unknown {
  if (status === 200) return body;
  const { error, sent } = body as { error: string; sent?: SentRequest[] };
  throw new RouteError(status, error, sent);
}

export function createKernelTransport(channel: KernelChannel): Transport {
  const { closed } = channel;

  /** Send one request and yield its replies until the caller stops iterating. */
  async function* sendRequest(
    route: string,
    body: object,
    callerSignal?: AbortSignal,
  ): AsyncGenerator<KernelReply> {
    const signal = AbortSignal.any(callerSignal ? [callerSignal, closed] : [closed]);
    const throwIfAborted = () => {
      if (closed.aborted) throw createDisconnectedError();
      signal.throwIfAborted();
    };
    throwIfAborted();
    const [id, listeners, queue] = [createId(), new AbortController(), [] as KernelReply[]];
    let notify = () => {};
    const enqueueReply = (reply: KernelReply) => {
      if (reply.id === id) queue.push(reply);
      notify();
    };
    const cancelRequest = () => {
      if (!closed.aborted) channel.send({ id, cancel: true });
      notify();
    };
    channel.subscribe(enqueueReply, listeners.signal);
    signal.addEventListener("abort", cancelRequest, { signal: listeners.signal });
    try {
      channel.send({ id, route, body: serializeBody(body) });
      for (;;) {
        throwIfAborted();
        const reply = queue.shift();
        if (reply) yield reply;
        else await new Promise<void>((resolve) => (notify = resolve));
      }
    } finally {
      listeners.abort();
    }
  }

  async function call<Reply>(route: string, body: object, signal?: AbortSignal): Promise<Reply> {
    for await (const reply of sendRequest(route, body, signal)) return unwrapReply(reply) as Reply;
    throw createDisconnectedError();
  }

  /** Yield progress events until the kernel answers a ping. */
  async function* waitForKernel(signal: AbortSignal): AsyncGenerator<AnswerEvent> {
    const ping = call("ping", {}, signal).then(() => true);
    const waitForPing = () =>
      Promise.race([ping, new Promise((resolve) => setTimeout(resolve, PING_TIMEOUT_MS, false))]);
    let [isReported, idleTimeoutCount] = [false, 0];
    while (!(await waitForPing())) {
      // A widget that was restored from saved state has no comm, and drops messages without an error.
      idleTimeoutCount = channel.isIdle() ? idleTimeoutCount + 1 : 0;
      if (idleTimeoutCount >= MAX_IDLE_TIMEOUTS) throw createDisconnectedError();
      if (idleTimeoutCount || isReported) continue;
      isReported = true;
      yield { event: "progress", data: { text: getMessages().waitingForKernel, fraction: null } };
    }
    if (isReported)
      yield { event: "progress", data: { text: getMessages().waitingForModel, fraction: null } };
  }

  async function* stream(route: string, body: object, signal: AbortSignal): AsyncGenerator<AnswerEvent> {
    // Ping first, so that a request that is cancelled while a cell runs is never sent.
    yield* waitForKernel(signal);
    for await (const reply of sendRequest(route, body, signal)) {
      for (const event of reply.events ?? (unwrapReply(reply) as never)) {
        yield event;
        if (event.event === "done" || event.event === "error") return;
      }
    }
  }

  return { call, stream };
}
