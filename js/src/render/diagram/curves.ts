/** Route forward edges through the waypoints that dagre computed. The layout direction is top to bottom. */

import {
  type Box,
  getBottom,
  getBoundingBox,
  getTop,
  interpolate,
  intersects,
  type Point,
  pairwise,
  toPointBox,
} from "./geometry";

export interface ForwardEdge {
  from: Box;
  to: Box;
  /** One point for each rank that the edge crosses. */
  waypoints: Point[];
  label: Box;
  isBidirectional: boolean;
  /** Whether `from` is a diamond. */
  startsAtDiamond: boolean;
}

const PORT_GAP = 18;
/** The length of the straight segment reserved for an arrowhead. */
const ARROWHEAD_LENGTH = 8;

/** Return whether the cubic Bézier curves through `points` intersect none of `obstacles`. */
function avoidsObstacles(points: Point[], obstacles: Box[]): boolean {
  return pairwise(points).every(([a, b]) => {
    const extent = getBoundingBox([toPointBox(a), toPointBox(b)]);
    const nearbyObstacles = obstacles.filter((box) => intersects(box, extent, 3));
    for (let fraction = 0; nearbyObstacles.length && fraction <= 1; fraction += 1 / 40) {
      const { x } = interpolate(a, b, fraction * fraction * (3 - 2 * fraction));
      const { y } = interpolate(a, b, fraction * (1.5 - 1.5 * fraction + fraction * fraction));
      if (nearbyObstacles.some((box) => intersects(box, toPointBox({ x, y }), 3))) return false;
    }
    return true;
  });
}

/** Return the x of the port at `end`. Ports on one side of a box are ordered by the adjacent waypoint. */
function getPortX(edge: ForwardEdge, edges: ForwardEdge[], end: "from" | "to"): number {
  const box = edge[end];
  const getAdjacentX = ({ waypoints, from, to }: ForwardEdge) =>
    (end === "from" ? (waypoints[0] ?? to) : (waypoints.at(-1) ?? from)).x;
  const incidentEdges = edges
    .filter((other) => other[end] === box)
    .sort((a, b) => getAdjacentX(a) - getAdjacentX(b));
  const preferredGap = Math.max(PORT_GAP, box.width * (end === "from" && edge.startsAtDiamond ? 0.4 : 0.25));
  const gap = Math.min(preferredGap, (box.width * 0.7) / incidentEdges.length);
  const portX = box.x + (incidentEdges.indexOf(edge) - (incidentEdges.length - 1) / 2) * gap;
  // Snap a nearly vertical edge to vertical.
  return Math.abs(getAdjacentX(edge) - portX) < Math.min(gap, PORT_GAP) / 2 ? getAdjacentX(edge) : portX;
}

/** Return the points to join with cubic Bézier curves. The first and last are inside the endpoint boxes. */
export function routeForwardEdge(
  edge: ForwardEdge,
  edges: ForwardEdge[],
  nodes: Box[],
  labels: Box[],
): Point[] {
  const { from, to, waypoints, label } = edge;
  const obstacles = [...nodes, ...labels].filter((box) => box !== from && box !== to && box !== label);
  const [startX, endX] = [getPortX(edge, edges, "from"), getPortX(edge, edges, "to")];
  const getRankBoxes = (y: number, boxes: Box[]) => boxes.filter((box) => Math.abs(box.y - y) < 1);
  const getRankCrossing = ({ x, y }: Point, boxes: Box[]) => {
    const rankBoxes = getRankBoxes(y, boxes);
    return rankBoxes.length
      ? [getTop, getBottom].map((getSide) => ({ x, y: getSide(getBoundingBox(rankBoxes)) }))
      : [];
  };
  const getLabelPoint = (point: Point) => (label.width && Math.abs(point.y - label.y) < 1 ? [point] : []);
  const buildRoute = (sourceBox: Box, middle: Point[], targetBox: Box) => [
    { x: startX, y: from.y },
    { x: startX, y: getBottom(sourceBox) + (edge.isBidirectional ? ARROWHEAD_LENGTH : 1) },
    ...middle,
    { x: endX, y: getTop(targetBox) - ARROWHEAD_LENGTH },
    { x: endX, y: to.y },
  ];

  // Prefer the route with fewer bends. The fallback bends only between ranks, where there is no obstacle.
  const nodeRankPoints = waypoints.flatMap((point) => [
    ...getRankCrossing(point, nodes),
    ...getLabelPoint(point),
  ]);
  const slope = edge.startsAtDiamond ? (2 * Math.abs(startX - from.x)) / from.width : 0;
  const smoothRoute = buildRoute({ ...from, height: from.height * (1 - slope) }, nodeRankPoints, to);
  if (avoidsObstacles(smoothRoute, obstacles)) return smoothRoute;
  const allRankPoints = waypoints.flatMap((point) => getRankCrossing(point, [...nodes, ...labels]));
  return buildRoute(
    getBoundingBox([from, ...getRankBoxes(from.y, nodes)]),
    allRankPoints,
    getBoundingBox([to, ...getRankBoxes(to.y, nodes)]),
  );
}
