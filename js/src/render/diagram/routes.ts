/** Route every edge after the node positions are fixed. */

import { type ForwardEdge, routeForwardEdge } from "./curves";
import { type Box, getBottom, getBoundingBox, getTop, pairwise, toPointBox } from "./geometry";
import type { GraphLayout, LayoutEdge, LayoutNode } from "./layout-graph";
import { BackEdgeRouter, type Route, routeSelfLoop } from "./loops";

export type RoutedEdge = Route & { isBackEdge: boolean };

export function routeEdges(
  { boxes, edgePaths }: GraphLayout,
  layoutNodes: LayoutNode[],
  edges: LayoutEdge[],
): Map<LayoutEdge, RoutedEdge> {
  const getBox = (id: string) => boxes.get(id) as Box;
  const nodes = layoutNodes.map(({ id }) => getBox(id));
  const routes = new Map<LayoutEdge, RoutedEdge>();
  const forwardEdges = new Map<LayoutEdge, ForwardEdge>();
  for (const [edge, { waypoints, label }] of edgePaths) {
    const [from, to] = [getBox(edge.from), getBox(edge.to)];
    const intermediatePoints = waypoints.filter(({ y }) => y > getBottom(from) && y < getTop(to));
    if (from === to) routes.set(edge, { ...routeSelfLoop(from, label), isBackEdge: true });
    else
      forwardEdges.set(edge, {
        from,
        to,
        label,
        waypoints: intermediatePoints,
        isBidirectional: edge.isBidirectional,
        startsAtDiamond: edge.startsAtDiamond,
      });
  }
  const labels = [...edgePaths.values()].map(({ label }) => label).filter(({ width }) => width);
  for (const [edge, forwardEdge] of forwardEdges) {
    const points = routeForwardEdge(forwardEdge, [...forwardEdges.values()], nodes, labels);
    routes.set(edge, { points, label: forwardEdge.label, isBackEdge: false });
  }

  const segmentBoxes = [...routes.values()].flatMap(({ points }) =>
    pairwise(points.map(toPointBox)).map(getBoundingBox),
  );
  const router = new BackEdgeRouter([...nodes, ...labels], [...boxes.values(), ...segmentBoxes]);
  // Route short back edges first, so that they get the inner channels.
  const getVerticalSpan = ({ from, to }: LayoutEdge) => Math.abs(getBox(from).y - getBox(to).y);
  for (const edge of edges
    .filter((edge) => !edgePaths.has(edge))
    .sort((a, b) => getVerticalSpan(a) - getVerticalSpan(b))) {
    routes.set(edge, { ...router.route(getBox(edge.from), getBox(edge.to), edge.label), isBackEdge: true });
  }
  return routes;
}
