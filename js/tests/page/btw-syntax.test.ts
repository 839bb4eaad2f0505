import { expect, test } from "vitest";
import { findBtwLine } from "../../src/hosts/lab/btw-syntax";

test.each([
  ["/btw why?", "why?", ""],
  ["/btw", "", ""],
  ["/BTW why?\nx = 1\ny = 2", "why?", "x = 1\ny = 2"],
  ["x = 1\n\n  /btw why?", "why?", "x = 1\n"],
  ["\n/btw why?\nx = 1", "why?", "\nx = 1"],
  ["x = 1\n/btw why?\n\n", "why?", "x = 1\n\n"],
  ["/btw为什么\nx = 1", "为什么", "x = 1"],
  ["x = 1\n/btw：为什么", "为什么", "x = 1"],
])("%j has the question %j and the remainder %j", (source, question, remainder) => {
  const line = findBtwLine(source);
  expect(line?.question).toBe(question);
  expect(source.slice(0, line?.start) + source.slice(line?.end)).toBe(remainder);
});

test.each([
  "",
  " \n",
  "/btww 1",
  "/btw_2",
  "# /btw why?",
  "a\n/btw why?\nb",
  "x = (a\n/btw)",
  "x = a \\\n/btw",
])("%j has no command", (source) => expect(findBtwLine(source)).toBeUndefined());
