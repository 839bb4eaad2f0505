/** DSH's side of the plugin: authenticates requests, serves the front end and forwards the rest to Python. */

import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { PythonProcess } from "./child.js";
import { sendError } from "./reply.js";
import { createServices } from "./services.js";

const PREFIX = "/eli5";
const REQUIRED_SERVICES = ["webServer", "connection", "sessionQuery", "llm", "agents", "agentDefaultModel"];
const BUNDLE_ROUTE = /^static\/([a-z-]+\.js)(\?|$)/;
const BUNDLE_DIRECTORY = new URL("../../../static/labextension/static/", import.meta.url);

async function serveBundle(name, request, response) {
  const code = await readFile(new URL(name, BUNDLE_DIRECTORY)).catch(() => undefined);
  if (!code) return sendError(response, 404, `There is no ${name}. Install eli5-jupyter again.`);
  const etag = `"${createHash("sha256").update(code).digest("base64url")}"`;
  const headers = { "content-type": "text/javascript; charset=utf-8", "cache-control": "no-cache", etag };
  if (request.headers["if-none-match"] === etag) response.writeHead(304, headers).end();
  else response.writeHead(200, headers).end(code);
}

function registerRoutes(ctx, row) {
  const child = new PythonProcess(row, createServices(ctx));
  const handler = async (request, response) => {
    // DSH requires each route to authenticate its requests.
    const { rejection } = ctx.connection.admit(request);
    if (rejection === 503) return sendError(response, 503, "DSH is not accepting requests. Try again.");
    if (rejection)
      return sendError(response, rejection, "DSH refused the request. Open its URL again to sign in.");
    const route = request.url.slice(PREFIX.length + 1);
    const bundle = request.method === "GET" && BUNDLE_ROUTE.exec(route);
    if (bundle) await serveBundle(bundle[1], request, response);
    else child.forwardRequest(route, request, response);
  };
  ctx.effect(() => ctx.webServer.register({ kind: "prefix", path: PREFIX, handler }));
  ctx.effect(() => () => child.close());
}

/** In a profile with no web page the services are never injected, and the plugin does nothing. */
export function apply(ctx, row) {
  ctx.inject(REQUIRED_SERVICES, (injectedContext) => registerRoutes(injectedContext, row ?? {}));
}
