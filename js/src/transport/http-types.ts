/** Types shared by the HTTP transport and its lazily loaded client. */

import { RouteError } from "../protocol";

export interface HttpOptions {
  /** The trailing slash is optional. */
  baseUrl: string;
  /** A `fetch` wrapper that adds the host's authentication. */
  fetch?(url: string, init: RequestInit): Promise<Response>;
  /** The message of a `MissingRoutesError`. The default recommends restarting Jupyter. */
  missingRoutesMessage?: string;
  /** Whether the server had no model when the page last learned of it. `withModelCheck` updates it. */
  needsModel?: boolean;
}

export interface HttpRequest {
  method: string;
  route: string;
  body?: object;
  signal?: AbortSignal;
}

/** The server has no `eli5/` routes, as opposed to a 404 from one of them. */
export class MissingRoutesError extends RouteError {}
