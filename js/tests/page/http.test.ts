import { beforeEach, expect, test, vi } from "vitest";
import { createHttpTransport } from "../../src/transport/http";

const createTransport = (fetch: (url: string, init: RequestInit) => Promise<Response>) =>
  createHttpTransport({ baseUrl: "/user/ada/", fetch });

beforeEach(() => {
  vi.stubGlobal("document", { documentElement: { lang: "de" } });
});

test("events are parsed across chunk boundaries, and a connection error ends the stream", async () => {
  const payload = ': heartbeat\n\nevent: text\r\ndata: {"text":"数\u2028据"}\r\n\r\nevent: text\ndata: {"te';
  const bytes = [...new TextEncoder().encode(payload)];
  const body = new ReadableStream({
    pull: (stream) => (bytes.length ? stream.enqueue(new Uint8Array(bytes.splice(0, 1))) : stream.error()),
  });
  const events = [];
  for await (const event of createTransport(async () => new Response(body)).stream(
    "ask",
    {},
    new AbortController().signal,
  )) {
    events.push(event);
  }
  expect(events).toEqual([{ event: "text", data: { text: "数\u2028据" } }]);
});

test.each([
  [404, '{"ok": false, "error": "No such notebook."}', 404, "No such notebook."],
  [404, "<html>", 404, "Restart the Jupyter server"],
  [403, '{"message": "Forbidden"}', 403, "sign in again"],
  [413, "<html>", 413, "too large"],
  [503, "<html>", 0, "could not be reached"],
  [500, "null", 500, "status 500"],
])("status %i with %s gives a descriptive error", async (responseStatus, text, status, expectedMessage) => {
  const reply = createTransport(async () => new Response(text, { status: responseStatus })).call("look", {});
  await expect(reply).rejects.toMatchObject({ status, message: expect.stringContaining(expectedMessage) });
});

test("a lone surrogate is replaced, and an escaped backslash sequence is not", async () => {
  const echo = createTransport(async (_, { body }) => new Response(body));
  expect(await echo.call("look", { text: "😀 \ud83d \\ud83d" })).toEqual({ text: "😀 \ufffd \\ud83d" });
});
