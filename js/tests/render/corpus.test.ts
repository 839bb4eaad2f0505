/** Compare the parser's output for real charts with that of Mermaid's parser. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { computeLayout, expectLegible, parseSource } from "./charts";

type ExpectedNode = { id: string; label: string; parent?: string | null };
type ExpectedEdge = { from: string; to: string; label: string; stroke: string };

const corpusDirectory = process.env.ELI5_CORPUS;
const readCorpusFile = (name: string) =>
  readFileSync(join(corpusDirectory ?? "", "flowcharts", name), "utf8");
const removeWhitespace = (label: string) => label.replace(/\s/g, "");
const normalizeNodes = (list: ExpectedNode[]) =>
  list.map(({ id, label, parent }) => `${id}|${removeWhitespace(label)}|${parent ?? ""}`).sort();
const normalizeEdges = (list: ExpectedEdge[]) =>
  list.map(({ from, to, label, stroke }) => [from, to, removeWhitespace(label), stroke]);

test.skipIf(!corpusDirectory)(
  "every chart parses as in Mermaid and has no overlaps",
  { timeout: 60_000 },
  () => {
    const expected: Record<
      string,
      { nodes: ExpectedNode[]; subgraphs: ExpectedNode[]; edges: ExpectedEdge[] }
    > = JSON.parse(readCorpusFile("expected.json"));
    expect(Object.keys(expected).length).toBeGreaterThan(0);
    for (const [name, { nodes, subgraphs, edges }] of Object.entries(expected)) {
      const chart = parseSource(readCorpusFile(name));
      expect(normalizeNodes(chart.nodes), name).toEqual(normalizeNodes(nodes));
      expect(normalizeNodes(chart.groups), name).toEqual(normalizeNodes(subgraphs));
      expect(normalizeEdges(chart.edges), name).toEqual(normalizeEdges(edges));
      expectLegible(computeLayout(chart), name);
    }
  },
);
