/** Shared helpers for the flowchart tests. */

import { expect } from "vitest";
import type { Chart } from "../../src/render/diagram/chart";
import { type Box, interpolate, intersects, pairwise, toPointBox } from "../../src/render/diagram/geometry";
import {
  type ChartLayout,
  layOutChart,
  type PositionedEdge,
  wrapLabels,
} from "../../src/render/diagram/layout";
import { parseChart } from "../../src/render/diagram/parse";

const ENTITIES: Record<string, string> = {
  "&lt;": "<",
  "&gt;": ">",
  "&amp;": "&",
  "&quot;": '"',
  "&nbsp;": " ",
};

/** A stub for the browser's HTML entity decoder. */
function decodeEntity(reference: string): string {
  return /^&#\d{1,5};/.test(reference)
    ? String.fromCodePoint(Number(reference.slice(2, -1)))
    : (ENTITIES[reference] ?? reference);
}

export const parseSource = (source: string) => parseChart(source, decodeEntity);
export const measureText = (text: string) => text.length * 7;
export const computeLayout = (chart: Chart) => layOutChart(chart, wrapLabels(chart, measureText));

/** Return a seeded generator of integers in the range [0, `upperBound`). */
export function createSeededRandom(seed: number): (upperBound: number) => number {
  let state = seed;
  return (upperBound) => {
    state = (state * 48_271) % 2_147_483_647;
    return Math.floor((state / 2_147_483_647) * upperBound);
  };
}

/** Return sample points along an edge's path. */
function sampleEdge({ points, isBackEdge, isHorizontal }: PositionedEdge): Box[] {
  return pairwise(points).flatMap(([a, b]) =>
    Array.from({ length: 30 }, (_, step) => {
      const fraction = step / 30;
      if (isBackEdge) return toPointBox(interpolate(a, b, fraction));
      const crossAxisPoint = interpolate(a, b, 3 * fraction ** 2 - 2 * fraction ** 3);
      const mainAxisPoint = interpolate(a, b, 1.5 * fraction - 1.5 * fraction ** 2 + fraction ** 3);
      return toPointBox(
        isHorizontal
          ? { x: mainAxisPoint.x, y: crossAxisPoint.y }
          : { x: crossAxisPoint.x, y: mainAxisPoint.y },
      );
    }),
  );
}

/** Assert that no nodes or labels overlap, and that no edge crosses a node other than its endpoints. */
export function expectLegible({ nodes, groups, edges }: ChartLayout, name: string): void {
  const boxedElements = [...nodes, ...edges.filter(({ label }) => label)];
  const overlapping = boxedElements.filter((a) =>
    boxedElements.some((b) => a !== b && intersects(a.box, b.box, -0.5)),
  );
  expect(
    overlapping.map(({ label }) => label),
    name,
  ).toEqual([]);
  const collisions = edges.flatMap((edge) => {
    // An edge is clipped at the border of a cluster that is its endpoint.
    const clusters = groups.filter(({ id }) => id === edge.from || id === edge.to);
    const samples = sampleEdge(edge).filter((point) => !clusters.some(({ box }) => intersects(box, point)));
    const otherNodes = nodes.filter(({ id }) => id !== edge.from && id !== edge.to);
    return otherNodes
      .filter(({ box }) => samples.some((point) => intersects(box, point, -1)))
      .map(({ id }) => `${edge.from}>${edge.to} hits ${id}`);
  });
  expect(collisions, name).toEqual([]);
}
