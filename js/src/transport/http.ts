/** The transport to the routes under `<baseUrl>/eli5/`. */

import type { Transport } from "../protocol";
import type { HttpOptions, HttpRequest } from "./http-types";

const loadClient = () => import(/* webpackChunkName: "deferred" */ "./http-client");
const getAnswerRoute = (id: string) => `answers/${encodeURIComponent(id)}`;

export function createHttpTransport(options: HttpOptions): Transport {
  async function* streamEvents(request: HttpRequest & { signal: AbortSignal }) {
    yield* (await loadClient()).streamEvents(options, request);
  }
  const sendRequest = async (request: HttpRequest) => (await loadClient()).sendRequest(options, request);
  return {
    call: async (route, body, signal) => (await sendRequest({ method: "POST", route, body, signal })).json(),
    stream: (route, body, signal) => streamEvents({ method: "POST", route, body, signal }),
    kept: {
      resume: (id, from, signal) =>
        streamEvents({ method: "GET", route: `${getAnswerRoute(id)}?from=${from}`, signal }),
      async stop(id) {
        await sendRequest({ method: "DELETE", route: getAnswerRoute(id) });
      },
    },
  };
}
