import type { ICellModel } from "@jupyterlab/cells";
import { expect, test } from "vitest";
import { serializeCells } from "../../src/hosts/notebook/cells";
import type { ExecutionTracker } from "../../src/hosts/notebook/execution-tracker";
import { getDiagnosticLine } from "../../src/hosts/notebook/model";
import { truncateMiddle } from "../../src/hosts/notebook/outputs";

const EMPTY_TRACKER = { getExecution: () => undefined } as unknown as ExecutionTracker;
const KEY = "sk-0123456789abcdefghijklmnopqrstuvwxyz";

const createStream = (text: string) => ({ output_type: "stream", name: "stdout", text });
const createCell = (source: string, outputs: object[]) =>
  ({
    id: "",
    type: "code",
    sharedModel: { getSource: () => source, getOutputs: () => outputs },
  }) as ICellModel;

test.each([" ", "\n", "，"])("truncation never keeps part of a key (separated by %j)", (separator) => {
  const text = (KEY + separator).repeat(50);
  for (let maxChars = 10; maxChars < 600; maxChars++) {
    const [truncated, removedChars] = truncateMiddle(text, maxChars);
    const remaining = truncated.replace(/\n\[….*…\]\n/, "");
    expect(remaining.length).toBeLessThanOrEqual(maxChars);
    expect(remaining.length + removedChars).toBe(text.length);
    expect(remaining.replaceAll(KEY, "").replaceAll(separator, "")).toBe("");
  }
});

test.each(["'password': 'hunter2', ", "password = hunter2 ", "Authorization: Bearer hunter2 "])(
  "truncation within a line never separates a secret from its name in %j",
  (entry) => {
    for (let maxChars = 200; maxChars < 300; maxChars++) {
      const [truncated] = truncateMiddle(entry.repeat(50), maxChars);
      const tail = truncated.slice(truncated.lastIndexOf("\n"));
      expect(tail).toContain(entry);
      expect(tail.replaceAll(entry, "")).not.toContain("hunter2");
    }
  },
);

test("the quoted line of a long error never ends within a key", () => {
  for (let padding = 350; padding < 400; padding++) {
    const evalue = `${"x".repeat(padding)} ${KEY} was refused`;
    const line = getDiagnosticLine({ output_type: "error", ename: "HTTPError", evalue, traceback: [] });
    expect(line?.replace(KEY, "")).toMatch(/^HTTPError: x+ ?( was)?( refused)? *$/);
  }
});

test("any notebook fits the default request size limit", async () => {
  const text = "数据\n".repeat(10_000);
  const error = { output_type: "error", ename: "E", evalue: text, traceback: [text] };
  const displayData = { output_type: "display_data", data: { "text/markdown": text, "image/png": text } };
  const cells = Array(2000).fill(
    createCell(text, [error, ...Array(30).fill(createStream(text)), displayData, error]),
  );
  for (const highlight of [undefined, "数据"]) {
    const body = await serializeCells(cells, EMPTY_TRACKER, { focus: { cell: 1000 }, text: highlight });
    expect(body.cells).toHaveLength(2000);
    expect(body.cells[999]?.source).toBe(text);
    expect(new TextEncoder().encode(JSON.stringify(body)).length).toBeLessThan(7_000_000);
  }
});

test("the focused output and every error are serialized, and omissions are counted", async () => {
  const outputs: object[] = Array.from({ length: 500 }, (_, index) => createStream(`epoch ${index}`));
  outputs[100] = { output_type: "error", ename: "KeyError", evalue: "'a'", traceback: [] };
  const target = { focus: { cell: 1, output: 250 }, text: "epoch" };
  const { cells, focus } = await serializeCells([createCell("", outputs)], EMPTY_TRACKER, target);
  const serialized = cells[0]?.outputs ?? [];
  expect(serialized[focus?.output ?? -1]?.text).toBe("epoch 250");
  expect(serialized.filter(({ ename }) => ename === "KeyError")).toHaveLength(1);
  expect(serialized.filter(({ clipped }) => clipped)).toHaveLength(3);
  expect(serialized.at(-1)?.text).toBe("epoch 499");
});

test.each(["\x1b", "^["])(
  "the highlight is kept in a long output with %j color codes",
  async (escapeChar) => {
    const lines = Array.from(
      { length: 30_000 },
      (_, index) => `${escapeChar}[32mstep ${index}${escapeChar}[0m: loss`,
    );
    const target = { focus: { cell: 1, output: 0, before: "step 17000: " }, text: "loss" };
    const { cells } = await serializeCells(
      [createCell("", [createStream(lines.join("\n"))])],
      EMPTY_TRACKER,
      target,
    );
    expect(cells[0]?.outputs?.[0]?.text).toContain(lines.slice(16_999, 17_002).join("\n"));
  },
);

test("only the focused output has its HTML and JSON, with oversized arrays removed", async () => {
  const PLOTLY = "application/vnd.plotly.v1+json";
  const createChart = (length: number) => ({
    data: [{ type: "bar", x: Array(length).fill(1.5) }],
    layout: { title: "Sales" },
  });
  const outputs = [3, 200_000].map((length) => ({
    output_type: "display_data",
    data: { [PLOTLY]: createChart(length), "text/plain": "a chart", "text/html": "<table></table>" },
  }));
  const serializeFocused = async (output: number) => {
    const { cells } = await serializeCells([createCell("", outputs)], EMPTY_TRACKER, {
      focus: { cell: 1, output },
      text: "",
    });
    return cells[0]?.outputs?.map(({ data }) => data);
  };
  const unfocused = { [PLOTLY]: "", "text/plain": "a chart", "text/html": "" };
  expect(await serializeFocused(0)).toEqual([outputs[0]?.data, unfocused]);
  const reduced = { data: [{ type: "bar", x: null }], layout: { title: "Sales" } };
  expect(await serializeFocused(1)).toEqual([unfocused, { ...outputs[1]?.data, [PLOTLY]: reduced }]);
});
