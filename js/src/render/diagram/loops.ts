/** Find back edges and route them in vertical channels outside the chart, laid out top to bottom. */

import {
  type Box,
  getBottom,
  getBoundingBox,
  getTop,
  intersects,
  type Point,
  type Size,
  toPointBox,
} from "./geometry";

type Arc = [from: string, to: string];

/** Return the elements of `arcs` that close a cycle. `fixedArcs` are always treated as forward edges. */
export function findBackEdges<T extends Arc>(ids: string[], arcs: T[], fixedArcs: Arc[]): Set<T> {
  const acyclicArcs = [...fixedArcs];
  const isReachable = (start: string, target: string) => {
    const reached = new Set([start]);
    for (const id of reached) for (const [from, to] of acyclicArcs) if (from === id) reached.add(to);
    return reached.has(target);
  };
  const backEdges = new Set<T>();
  const visited = new Set<string>();
  const visit = (id: string) => {
    if (visited.has(id)) return;
    visited.add(id);
    for (const arc of arcs.filter(([from]) => from === id)) {
      if (isReachable(arc[1], id)) backEdges.add(arc);
      else acyclicArcs.push(arc);
      visit(arc[1]);
    }
    for (const [from, to] of fixedArcs) if (from === id) visit(to);
  };
  const targets = new Set([...arcs, ...fixedArcs].filter(([from, to]) => from !== to).map(([, to]) => to));
  for (const id of [...ids.filter((id) => !targets.has(id)), ...ids]) visit(id);
  return backEdges;
}

export interface Route {
  /** The first and last points are inside the endpoint boxes. */
  points: Point[];
  label: Box;
}

const CHANNEL_GAP = 14;
const RANK_GAP = 12;
/** The vertical offset of each successive port on one side of a node, as a fraction of its height. */
const PORT_OFFSETS = [0, 0.26, -0.26, 0.13, -0.13];
/** Route penalties, in pixels of edge length. */
const DETOUR_COST = 100;
const SHARED_SIDE_COST = 30;

export class BackEdgeRouter {
  readonly #obstacles: Box[];
  readonly #occupiedBoxes: Box[];
  readonly #usedPorts: { box: Box; side: number; verticalSign: number }[] = [];

  /** A channel avoids all boxes. The segments that connect to it may cross `crossableBoxes`. */
  constructor(obstacles: Box[], crossableBoxes: Box[]) {
    this.#obstacles = [...obstacles];
    this.#occupiedBoxes = [...obstacles, ...crossableBoxes];
  }

  route(from: Box, to: Box, size: Size): Route {
    const [leftRoute, rightRoute] = [this.#planRoute(from, to, size, -1), this.#planRoute(from, to, size, 1)];
    const { points, label, channel, side } = leftRoute.cost <= rightRoute.cost ? leftRoute : rightRoute;
    this.#usedPorts.push({ box: from, side, verticalSign: 1 }, { box: to, side, verticalSign: -1 });
    this.#occupiedBoxes.push(channel, label);
    if (label.width) this.#obstacles.push(label);
    return { points, label };
  }

  #planRoute(from: Box, to: Box, size: Size, side: number) {
    const [sourcePoints, targetPoints] = [
      this.#getExitPoints(from, side, 1),
      this.#getExitPoints(to, side, -1),
    ];
    const [start, end] = [sourcePoints.at(-1) as Point, targetPoints.at(-1) as Point];
    const span = getBoundingBox([toPointBox(start), toPointBox(end)]);
    const height = Math.max(span.height, size.height) + CHANNEL_GAP;
    const boxesAlongChannel = this.#occupiedBoxes.filter((box) =>
      intersects(box, { ...span, width: Infinity, height }),
    );
    const boxesAlongLabel = boxesAlongChannel.filter((box) =>
      intersects(box, { ...span, width: Infinity, height: size.height }, 4),
    );
    const getOuterExtent = (boxes: Box[]) => Math.max(...boxes.map((box) => side * box.x + box.width / 2));
    const x =
      side *
      Math.max(
        getOuterExtent([from, to, ...boxesAlongChannel]) + CHANNEL_GAP * 1.4,
        getOuterExtent(boxesAlongLabel) + size.width / 2 + 6,
      );
    const points = [...sourcePoints, { x, y: start.y }, { x, y: end.y }, ...targetPoints.toReversed()];
    const sharedPortCount = this.#getUsedPorts(from, side).length + this.#getUsedPorts(to, side).length;
    const cost =
      Math.abs(x - from.x) +
      Math.abs(x - to.x) +
      DETOUR_COST * points.length +
      SHARED_SIDE_COST * sharedPortCount;
    return { points, cost, side, label: { ...size, x, y: span.y }, channel: { ...span, x, width: 0 } };
  }

  #getUsedPorts(box: Box, side: number) {
    return this.#usedPorts.filter((port) => port.box === box && port.side === side);
  }

  /** Exit through the side of `box` if no obstacle blocks it, otherwise through the bottom or top. */
  #getExitPoints(box: Box, side: number, verticalSign: number): Point[] {
    const ports = this.#getUsedPorts(box, side);
    const portCount = ports.length;
    // Nest a second back edge around the first if both have the same `verticalSign`; else separate them.
    const y =
      box.y +
      box.height * (PORT_OFFSETS[portCount % PORT_OFFSETS.length] ?? 0) * (ports[0]?.verticalSign ?? 0);
    const findObstacles = (lineY: number) =>
      this.#obstacles.filter(
        (other) =>
          side * (other.x - box.x) > box.width / 2 && Math.abs(other.y - lineY) < other.height / 2 + 3,
      );
    if (!findObstacles(y).length) return [{ x: box.x, y }];
    const rankBox = getBoundingBox([box, ...findObstacles(box.y)]);
    const x = box.x + side * box.width * (0.36 - 0.06 * (portCount % 3));
    return [
      { x, y: box.y },
      {
        x,
        y:
          (verticalSign > 0 ? getBottom(rankBox) : getTop(rankBox)) +
          verticalSign * (RANK_GAP + 2 * (portCount % 3)),
      },
    ];
  }
}

export const SELF_LOOP_WIDTH = 22;

/** Return a self-loop on the side of `box` where dagre reserved space for `label`. */
export function routeSelfLoop(box: Box, label: Box): Route {
  const side = Math.sign(label.x - box.x);
  const x = label.x + (side * (SELF_LOOP_WIDTH / 2 - label.width)) / 2;
  const [upper, lower] = [box.y - 8, box.y + 8];
  return {
    points: [
      { x: box.x, y: lower },
      { x, y: lower },
      { x, y: upper },
      { x: box.x, y: upper },
    ],
    label: { ...label, x: label.x + side * (SELF_LOOP_WIDTH / 2 - 8), width: label.width - SELF_LOOP_WIDTH },
  };
}
