import { expect, test } from "vitest";
import { getBottom, getLeft, getRight, getTop } from "../../src/render/diagram/geometry";
import { containsPoint, getShapeSize } from "../../src/render/diagram/shapes";
import { wrapText } from "../../src/render/diagram/text";
import { computeLayout, createSeededRandom, expectLegible, measureText, parseSource } from "./charts";

function layOutSource(source: string) {
  const layout = computeLayout(parseSource(source));
  const getBox = (id: string) =>
    [...layout.nodes, ...layout.groups].find((element) => element.id === id)?.box ?? expect.fail(id);
  return { ...layout, getBox };
}

test.each([
  ["TB", 0, 1],
  ["BT", 0, -1],
  ["LR", 1, 0],
  ["RL", -1, 0],
])("direction %s orders nodes along its axis", (direction, x, y) => {
  const { getBox } = layOutSource(`graph ${direction}\nA-->B`);
  expect(
    [getBox("B").x - getBox("A").x, getBox("B").y - getBox("A").y].map((step) => Math.sign(step) || 0),
  ).toEqual([x, y]);
});

test("branches are in source order", () => {
  const { getBox } = layOutSource("graph TD\nA-->|1|B\nA-->|2|C\nA-->|3|D");
  expect([..."DCB"].sort((a, b) => getBox(a).x - getBox(b).x)).toEqual([..."BCD"]);
});

test("only the edge that closes a cycle is a back edge, routed outside the nodes", () => {
  const { edges, nodes } = layOutSource("graph TD\nStart-->A\nRetry-->A\nA-->Left & Retry & Right");
  const backEdges = edges.filter(({ isBackEdge }) => isBackEdge);
  expect(backEdges.map(({ from, to }) => from + to)).toEqual(["RetryA"]);
  const isOutsideNodes = (x: number) =>
    nodes.every(({ box }) => x < getLeft(box)) || nodes.every(({ box }) => x > getRight(box));
  expect(backEdges[0]?.points.some(({ x }) => isOutsideNodes(x))).toBe(true);
});

test("an edge to a subgraph ends on its border, and its title fits", () => {
  const { getBox, edges, groups } = layOutSource(
    "graph TD\nX-->s\nsubgraph s[A rather long title]\na-->b\nend\nb-->Y",
  );
  expect(getBottom(getBox("X"))).toBeLessThan(getTop(getBox("s")));
  expect(edges[0]?.points.at(-2)?.y).toBeLessThan(getTop(getBox("s")));
  expect(getBox("s").width).toBeGreaterThan(measureText("A rather long title"));
  expect(getTop(getBox("a")) - getTop(getBox("s"))).toBeGreaterThan(groups[0]?.text.height ?? Infinity);
});

test("a subgraph that no edge crosses keeps its own direction", () => {
  const { getBox } = layOutSource("graph TD\nsubgraph s\ndirection LR\na-->b\nend\nX-->s");
  expect(getBox("a").y).toBe(getBox("b").y);
  expect(getBox("X").y).toBeLessThan(getBox("a").y);
});

test.each([
  "word ".repeat(30),
  "很长的中文句子，".repeat(9),
  "x".repeat(200),
  "a\nb\nc\nd",
  "load_all_the_sales_of_the_month_from_disk",
])("%j is wrapped without loss and fits in every shape", (label) => {
  const text = wrapText(label, 140, measureText);
  expect(text.lines.join("")).toBe(label.replaceAll("\n", " "));
  expect(text.width).toBeLessThanOrEqual(210);
  for (const shape of [
    "box",
    "stadium",
    "diamond",
    "circle",
    "hexagon",
    "leanLeft",
    "trapezoid",
    "flag",
  ] as const) {
    for (const [x, y] of [
      [1, 1],
      [1, -1],
      [-1, 1],
      [-1, -1],
    ] as const) {
      const corner = { x: (x * text.width) / 2, y: (y * text.height) / 2 };
      expect(containsPoint(shape, getShapeSize(shape, text), corner), shape).toBe(true);
    }
  }
});

function generateChart(seed: number, nodeCount: number): string {
  const random = createSeededRandom(seed * 7919);
  const pickRandom = (...choices: string[]) => choices[random(choices.length)];
  const generateLabel = () => "word ".repeat(1 + random(7));
  const lines = [`graph ${pickRandom("TB", "TB", "LR", "BT", "RL")}`];
  const endpointIds: string[] = [];
  let openGroupCount = 0;
  for (let index = 0; index < nodeCount; index++) {
    if (seed % 2 && openGroupCount < 3 && !random(5)) {
      lines.push(`subgraph g${index}[${generateLabel()}]`);
      endpointIds.push(`g${index}`);
      openGroupCount++;
    }
    lines.push(`n${index}${pickRandom(`[${generateLabel()}]`, `{${generateLabel()}}`, "((x))")}`);
    endpointIds.push(`n${index}`);
    for (; openGroupCount && (index === nodeCount - 1 || !random(3)); openGroupCount--) lines.push("end");
  }
  for (let count = 0; count < nodeCount * 1.4; count++) {
    lines.push(
      `${pickRandom(...endpointIds)} -->${pickRandom("", "", `|${generateLabel()}|`)} ${pickRandom(...endpointIds)}`,
    );
  }
  return lines.join("\n");
}

test("random charts with cycles and subgraphs have no overlaps", { timeout: 60_000 }, () => {
  for (let seed = 1; seed <= 200; seed++) {
    const source = generateChart(seed, seed > 196 ? 60 : 2 + (seed % 13));
    expectLegible(layOutSource(source), source);
  }
});
