import { expect, test, vi } from "vitest";
import { createRecord, Turn } from "../../src/panel/threads/turn";
import type { AnswerEvent } from "../../src/protocol";

test("a stream that closes late does not end the retry that follows it", async () => {
  const turn = new Turn(createRecord("Why?"));
  let closeStream = () => {};
  const firstAttempt = turn.consumeEvents(async function* () {
    yield { event: "error", data: { message: "Overloaded." } };
    await new Promise<void>((resolve) => {
      closeStream = resolve;
    });
  });
  await vi.waitUntil(() => turn.record.status === "failed");

  turn.beginRetry();
  const secondAttempt = turn.consumeEvents(async function* () {
    await firstAttempt;
    yield { event: "error", data: { message: "Still overloaded." } };
  });
  closeStream();
  await secondAttempt;
  expect(turn.record).toMatchObject({ status: "failed", error: "Still overloaded." });
});

const DONE = { cached: false, model: "mock", ms: 1, usage: { input: 1, output: 1, cached: 0 } };

function applyEvents(turn: Turn, ...events: AnswerEvent[]): Promise<void> {
  return turn.consumeEvents(async function* () {
    yield* events;
  });
}

test.each<[string, AnswerEvent[], string, string | undefined]>([
  ["fails", [{ event: "error", data: { message: "Overloaded." } }], "Old", "failed"],
  ["is interrupted", [], "Old", "interrupted"],
  ["completes", [{ event: "done", data: DONE }], "New and longer", undefined],
])("a retry that %s", async (_name, events, expectedText, expectedRetryStatus) => {
  const turn = new Turn(createRecord("Why?"));
  await applyEvents(turn, { event: "text", data: { text: "Old" } }, { event: "done", data: DONE });
  turn.beginRetry();
  await applyEvents(turn, { event: "text", data: { text: "New and longer" } }, ...events);
  const { text, status, failedRetry, previous } = turn.record;
  expect([text, status, failedRetry?.status, previous]).toEqual([
    expectedText,
    "done",
    expectedRetryStatus,
    undefined,
  ]);
});

test("reset withdraws the preceding text", async () => {
  const turn = new Turn(createRecord("Why?"));
  const reset: AnswerEvent = { event: "reset", data: {} };
  await applyEvents(turn, { event: "text", data: { text: "A" } }, reset, {
    event: "text",
    data: { text: "B" },
  });
  expect(turn.record.text).toBe("B");
});
