import { expect, test } from "vitest";
import { diffCell, diffSnippet } from "../../src/panel/diff";

const formatDiff = (cell: string, code: string) =>
  diffSnippet(cell, code).map(
    ({ isAdded, segments }) =>
      (isAdded ? "+" : "-") +
      segments.map(({ text, isChanged }) => (isChanged ? `«${text}»` : text)).join(""),
  );

const CELL = ["import math", "", "radius = 2", "area = math.PI * radius ** 2", "print(area)"].join("\n");
const FIX = ["-area = math.«PI» * radius ** 2", "+area = math.«pi» * radius ** 2"];

test("the diff of a corrected cell marks the changed words", () => {
  expect(formatDiff(CELL, CELL.replace("PI", "pi"))).toEqual(FIX);
});

test("the diff of one corrected line has no deletions", () => {
  expect(formatDiff(CELL, "area = math.pi * radius ** 2")).toEqual(FIX);
});

test("added and deleted lines have no marked words", () => {
  expect(formatDiff(CELL, `import sys\n${CELL.replace("\nprint(area)", "")}`)).toEqual([
    "-print(area)",
    "+import sys",
  ]);
});

test("the diff is empty for unrelated code, identical code and different line endings", () => {
  expect(formatDiff(CELL, "for name in names:\n    greet(name)")).toEqual([]);
  expect(formatDiff(CELL.replaceAll("\n", "\r\n"), `${CELL}\n`)).toEqual([]);
  expect(formatDiff("", "x = 1")).toEqual([]);
});

test("diffCell reports a rewrite that diffSnippet treats as unrelated", () => {
  expect(diffCell("a", "import b").map(({ isAdded }) => isAdded)).toEqual([false, true]);
});

test("the diff includes indentation changes", () => {
  expect(formatDiff("if ok:\nprint(1)", "if ok:\n    print(1)")).toEqual(["-print(1)", "+«    »print(1)"]);
});

test("the diff of 20,000 different lines terminates", () => {
  const generateLines = (name: string) =>
    Array.from({ length: 20_000 }, (_, index) => `${name}${index} = 1`).join("\n");
  expect(formatDiff(generateLines("a"), generateLines("b"))).toEqual([]);
});
