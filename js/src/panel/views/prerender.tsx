import { render } from "preact";
import type { HighlightThread } from "../threads/highlight-thread";
import { createRecord, Turn } from "../threads/turn";
import { Environment, type EnvironmentValue } from "./environment";
import { Header } from "./Header";
import { HighlightView } from "./HighlightView";

const SAMPLE_ANSWER = "**A word** and `code`, as in cell 1 and io.py:2.\n\n- A point";

/**
 * Render the placeholder `thread` in a detached element. The real thread reuses its facts card, and a sample
 * answer makes the browser compile the views and the Markdown parser before the first word arrives.
 */
export function prerenderThread(thread: HighlightThread, environment: EnvironmentValue): void {
  const done = { cached: false, model: "", ms: 1, usage: { input: 1, output: 1, cached: 0 } };
  const record = { ...createRecord(""), text: SAMPLE_ANSWER };
  thread.turns = [new Turn({ ...record, status: "done", done }), new Turn(record)];
  const container = document.createElement("div");
  render(
    <Environment.Provider value={environment}>
      <Header title="" />
      <HighlightView thread={thread} />
    </Environment.Provider>,
    container,
  );
  render(null, container);
}
