/** Send one HTTP request to the core, and parse its response or event stream. */

import { createParser } from "eventsource-parser";
import { getPageLocale, isChinese } from "../locale";
import { type AnswerEvent, RouteError, type SentRequest } from "../protocol";
import { type HttpOptions, type HttpRequest, MissingRoutesError } from "./http-types";
import { serializeBody } from "./json";
import { withModelCheck } from "./model-check";

const ENGLISH = {
  unreachable: "The server could not be reached. Check that it is still running, then try again.",
  missingRoutes: "The server has not loaded ELI5 yet. Restart the Jupyter server, then reload this page.",
  forbidden: "The server refused the request. Reload the page to sign in again, or ask its administrator.",
  tooLarge: "The request was too large for the server or for a proxy before it. Highlight less.",
  unexpectedStatus: (status: number) => `The server answered with status ${status}. Its log may say why.`,
};

const CHINESE: typeof ENGLISH = {
  unreachable: "无法连接服务器。请确认它仍在运行，然后重试。",
  missingRoutes: "服务器尚未加载 ELI5。请重启 Jupyter 服务器，然后刷新本页。",
  forbidden: "服务器拒绝了请求。请刷新页面重新登录，或联系管理员。",
  tooLarge: "请求过大，服务器或其代理无法接收。请少选一些内容。",
  unexpectedStatus: (status) => `服务器返回了状态码 ${status}，原因可查看其日志。`,
};

const getMessages = () => (isChinese(getPageLocale()) ? CHINESE : ENGLISH);

/** Browsers allow six connections per server. If all of them streamed, saving a notebook would block. */
const MAX_STREAMS = 4;
const STREAM_SLOTS_KEY = Symbol.for("eli5.streams");

/** Acquire the page-wide stream semaphore, and return the function that releases it. */
async function acquireStreamSlot(signal: AbortSignal): Promise<() => void> {
  const globals = globalThis as { [STREAM_SLOTS_KEY]?: Set<Promise<void>> };
  globals[STREAM_SLOTS_KEY] ??= new Set();
  const slots = globals[STREAM_SLOTS_KEY];
  const aborted = new Promise((resolve) => signal.addEventListener("abort", resolve, { once: true }));
  while (slots.size >= MAX_STREAMS && !signal.aborted) await Promise.race([aborted, ...slots]);
  signal.throwIfAborted();
  let resolveSlot = () => {};
  const slot = new Promise<void>((resolve) => {
    resolveSlot = resolve;
  });
  const releaseSlot = () => {
    slots.delete(slot);
    resolveSlot();
  };
  slots.add(slot);
  aborted.then(releaseSlot);
  return releaseSlot;
}

/** Yield the complete events of `response`. A connection error ends the iteration without throwing. */
async function* readEvents(response: Response, signal: AbortSignal): AsyncGenerator<AnswerEvent> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  if (!reader) return;
  // The stream interface of the parser would discard queued events on a connection error.
  const events: AnswerEvent[] = [];
  const parser = createParser({
    onEvent: ({ event, data }) => event && events.push({ event, data: JSON.parse(data) } as AnswerEvent),
  });
  try {
    for (;;) {
      const chunk = await reader.read().catch(() => signal.throwIfAborted());
      if (!chunk || chunk.done) return;
      parser.feed(chunk.value);
      yield* events.splice(0);
    }
  } finally {
    // `cancel` rejects if the stream has already errored.
    reader.cancel().catch(() => {});
  }
}

async function parseError(response: Response, missingRoutesMessage?: string): Promise<RouteError> {
  const { status } = response;
  const body: { ok?: boolean; error?: string; sent?: SentRequest[] } | null = await response
    .json()
    .catch(() => null);
  if (body?.ok === false && body.error) return new RouteError(status, body.error, body.sent);
  const messages = getMessages();
  if (status === 404 || status === 405)
    return new MissingRoutesError(status, missingRoutesMessage ?? messages.missingRoutes);
  if (status === 401 || status === 403) return new RouteError(status, messages.forbidden);
  // These come from a proxy. The core's own 503, handled above, means that no model is configured.
  if (status === 502 || status === 503) return new RouteError(0, messages.unreachable);
  return new RouteError(status, status === 413 ? messages.tooLarge : messages.unexpectedStatus(status));
}

async function fetchRoute(
  options: HttpOptions,
  { method, route, body, signal }: HttpRequest,
): Promise<Response> {
  const url = `${options.baseUrl.replace(/\/$/, "")}/eli5/${route}`;
  const content = body && { body: serializeBody(body), headers: { "Content-Type": "application/json" } };
  const response = await (options.fetch ?? fetch)(url, { method, signal, ...content }).catch(() => {
    signal?.throwIfAborted();
    throw new RouteError(0, getMessages().unreachable);
  });
  if (!response.ok) throw await parseError(response, options.missingRoutesMessage);
  // JupyterHub redirects an expired session to its login page.
  if (response.redirected) throw new RouteError(403, getMessages().forbidden);
  return response;
}

export const sendRequest = withModelCheck(fetchRoute);

export async function* streamEvents(options: HttpOptions, request: HttpRequest & { signal: AbortSignal }) {
  const releaseSlot = await acquireStreamSlot(request.signal);
  try {
    yield* readEvents(await sendRequest(options, request), request.signal);
  } finally {
    releaseSlot();
  }
}
