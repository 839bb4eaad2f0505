/** Avoid an `ask` that would fail because no model is chosen: browsers log its 503 as a console error. */

import { RouteError } from "../protocol";
import type { HttpOptions, HttpRequest } from "./http-types";

const STATUS_NO_MODEL = 503;

type SendRequest = (options: HttpOptions, request: HttpRequest) => Promise<Response>;

/** Wrap `sendRequest`. While `options.needsModel` is true, `health` is checked before each `ask`. */
export function withModelCheck(sendRequest: SendRequest): SendRequest {
  return async (options, request) => {
    const { route, signal } = request;
    if (route === "ask" && options.needsModel) {
      // The model may have been chosen since, in another tab or with `jupyter eli5 use`.
      const health = await (await sendRequest(options, { method: "GET", route: "health", signal })).json();
      if (!health.ok) throw new RouteError(STATUS_NO_MODEL, health.error);
    }
    try {
      const response = await sendRequest(options, request);
      if (route === "ask" || route === "choose") options.needsModel = false;
      return response;
    } catch (error) {
      if (route === "ask") options.needsModel = (error as RouteError).status === STATUS_NO_MODEL;
      throw error;
    }
  };
}
