/** Write the Python process's replies as HTTP responses. */

const formatEvent = ({ event, data }) => `event: ${event}\ndata: ${JSON.stringify(data)}\n\n`;

function buildStreamHeaders([first]) {
  const headers = { "content-type": "text/event-stream; charset=utf-8", "cache-control": "no-store" };
  if (first?.event !== "meta") return headers;
  const { provider, model, prompt } = first.data;
  return { ...headers, "x-eli5-model": encodeURI(`${provider}/${model}`), "x-eli5-prompt": prompt };
}

export function writeReply(response, { status, body, events }) {
  if (response.writableEnded) return;
  if (status && response.headersSent) {
    response.end(formatEvent({ event: "error", data: { message: body.error } }));
  } else if (status) {
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  } else {
    if (!response.headersSent) response.writeHead(200, buildStreamHeaders(events ?? []));
    if (events) response.write(events.map(formatEvent).join("") || ": still working\n\n");
    else response.end();
  }
}

export function sendError(response, status, error) {
  writeReply(response, { status, body: { ok: false, error } });
}
