/** Assign nodes to ranks and positions with dagre. The layout direction is top to bottom. */

import { Graph, layout } from "@dagrejs/dagre";
import { DiagramError } from "./chart";
import { fitClusters } from "./clusters";
import type { Box, Point, Size } from "./geometry";
import {
  type Cluster,
  type GraphLayout,
  getAllPoints,
  type LayoutEdge,
  type LayoutNode,
} from "./layout-graph";
import { findBackEdges, SELF_LOOP_WIDTH } from "./loops";

const SPACING = { nodesep: 18, edgesep: 14, ranksep: 38 };
/** Above this count, crossing reduction blocks the main thread and is skipped, unless clusters need it. */
const MAX_EDGES_FOR_CROSSING_REDUCTION = 80;

/** Mirror the layout horizontally if that puts more branches in source order. */
function preserveBranchOrder({ boxes, edgePaths }: GraphLayout): void {
  const branches = [...edgePaths]
    .filter(([{ from, to }]) => from !== to)
    .map(([{ from }, { label, waypoints }]) => ({ from, x: (waypoints[0] ?? label).x }));
  const order = branches.flatMap((branch, index) => {
    const next = branches.slice(index + 1).find(({ from }) => from === branch.from);
    return next ? Math.sign(next.x - branch.x) : [];
  });
  if (order.reduce((sum, sign) => sum + sign, 0) >= 0) return;
  for (const point of getAllPoints({ boxes, edgePaths })) point.x = -point.x;
}

export function runDagreLayout(nodes: LayoutNode[], clusters: Cluster[], edges: LayoutEdge[]): GraphLayout {
  // dagre uses node names as keys of plain objects, so ids such as `__proto__` must not reach it.
  const allNodes = [...nodes, ...clusters];
  const getKey = (id: string) => `n${allNodes.findIndex((node) => node.id === id)}`;
  const graph = new Graph({ multigraph: true, compound: true }).setGraph({ ...SPACING });
  for (const { id, width, height } of nodes) graph.setNode(getKey(id), { width, height });
  for (const { id } of clusters) graph.setNode(getKey(id), {});
  for (const { id, parent } of allNodes)
    if (parent !== undefined) graph.setParent(getKey(id), getKey(parent));

  // dagre cannot attach an edge to a cluster, so use an anchor node above or below all its members.
  const anchorArcs: [string, string][] = [];
  const getEndpointKey = (id: string, side: "in" | "out"): string => {
    if (!clusters.some((cluster) => cluster.id === id)) return getKey(id);
    const anchor = `${getKey(id)}${side}`;
    if (graph.hasNode(anchor)) return anchor;
    graph.setNode(anchor, { width: 1, height: 1 }).setParent(anchor, getKey(id));
    for (const member of allNodes.filter(({ parent }) => parent === id)) {
      anchorArcs.push(
        side === "in" ? [anchor, getEndpointKey(member.id, side)] : [getEndpointKey(member.id, side), anchor],
      );
    }
    return anchor;
  };
  const arcs = edges.map(({ from, to }): [string, string] => [
    getEndpointKey(from, "out"),
    getEndpointKey(to, "in"),
  ]);
  const backEdges = findBackEdges(graph.nodes(), arcs, anchorArcs);
  // Omit anchor arcs that the cluster's own edges imply, because they would misalign its nodes.
  const siblingArcs = arcs.filter(
    (arc) => !backEdges.has(arc) && graph.parent(arc[0]) === graph.parent(arc[1]),
  );
  for (const [v, w] of anchorArcs) {
    const isImplied = siblingArcs.some(([from, to]) => (v.endsWith("in") ? to === w : from === v));
    if (!isImplied) graph.setEdge({ v, w, name: "anchor" }, {});
  }
  const graphEdges = edges.flatMap((edge, index) => {
    const arc = arcs[index] as [string, string];
    const [v, w] = arc;
    if (v !== w && backEdges.has(arc)) return [];
    const edgeLabel = {
      ...edge.label,
      width: edge.label.width + (v === w ? SELF_LOOP_WIDTH : 0),
      labelpos: "c",
    };
    graph.setEdge({ v, w, name: `e${index}` }, edgeLabel);
    return [{ edge, edgeLabel: edgeLabel as Partial<Point> & Size & { points?: Point[] } }];
  });

  try {
    layout(graph, {
      useDynamic: false,
      disableOptimalOrderHeuristic: edges.length > MAX_EDGES_FOR_CROSSING_REDUCTION && !clusters.length,
    });
  } catch {
    // dagre throws an untyped error for some combinations of clusters and parallel edges.
    throw new DiagramError("layoutFailed");
  }

  const toBox = ({ x = 0, y = 0, width, height }: Partial<Point> & Size): Box => ({ x, y, width, height });
  const graphLayout: GraphLayout = {
    boxes: new Map(allNodes.map(({ id }) => [id, toBox(graph.node(getKey(id)))])),
    edgePaths: new Map(
      graphEdges.map(({ edge, edgeLabel }) => [
        edge,
        { waypoints: edgeLabel.points?.slice(1, -1) ?? [], label: toBox(edgeLabel) },
      ]),
    ),
  };
  preserveBranchOrder(graphLayout);
  fitClusters(graphLayout, clusters, nodes);
  return graphLayout;
}
