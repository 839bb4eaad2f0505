/** The interface between the page and the Python core. docs/http.md is the reference. */

import type { AnswerEvent, SentRequest } from "./protocol-types";

export * from "./protocol-types";

/** An error response before any event. Status 0 means that the core was unreachable. */
export class RouteError extends Error {
  constructor(
    readonly status: number,
    message: string,
    /** The requests that had already been sent to a model. */
    readonly sent: SentRequest[] = [],
  ) {
    super(message);
  }
}

/**
 * A connection to the core: HTTP in Jupyter and DSH, comm messages in a widget. Both methods reject with a
 * `RouteError`.
 */
export interface Transport {
  call<Reply>(route: string, body: object, signal?: AbortSignal): Promise<Reply>;
  /** Ends after `done` or `error`, or without either if the connection was lost. */
  stream(route: string, body: object, signal: AbortSignal): AsyncIterable<AnswerEvent>;
  /** For answers requested with `keep: true`; absent if the transport cannot retain them. */
  kept?: {
    /** `from` is the number of events already received. Status 404 means that the answer has expired. */
    resume(id: string, from: number, signal: AbortSignal): AsyncIterable<AnswerEvent>;
    stop(id: string): Promise<void>;
  };
}
