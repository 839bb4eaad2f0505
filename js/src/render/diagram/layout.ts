/** Compute a chart's layout from top to bottom, then transform it to the chart's direction. */

import {
  type Chart,
  type ChartNode,
  createAncestorLookup,
  DiagramError,
  type Direction,
  type Edge,
  type Group,
} from "./chart";
import { GROUP_PADDING } from "./clusters";
import { type Box, getBoundingBox, intersects, type Point, type Size, toPointBox } from "./geometry";
import type { Cluster, LayoutNode } from "./layout-graph";
import { runDagreLayout } from "./ranks";
import { type RoutedEdge, routeEdges } from "./routes";
import { getShapeSize, getWrapWidth } from "./shapes";
import { type MeasureText, type TextBlock, wrapText } from "./text";

export type Positioned<T> = T & { box: Box; text: TextBlock };
export type PositionedEdge = Positioned<Edge> & {
  points: Point[];
  isBackEdge: boolean;
  isHorizontal: boolean;
};

export interface ChartLayout {
  nodes: Positioned<ChartNode>[];
  groups: Positioned<Group>[];
  edges: PositionedEdge[];
}

/** The wrapped text of each label, by `getLabelKey`. */
export type WrappedLabels = Map<string, TextBlock>;

const getLabelKey = (label: string, width: number) => `${width} ${label}`;

const EDGE_LABEL_WRAP_WIDTH = 110;
const TITLE_WRAP_WIDTH = 220;

const isHorizontalDirection = (direction: Direction) => direction === "LR" || direction === "RL";

export function getLayoutBounds({ nodes, groups, edges }: ChartLayout): Box {
  const labelled = [...nodes, ...groups, ...edges.filter(({ label }) => label)];
  const boxes = [
    ...labelled.map(({ box }) => box),
    ...edges.map(({ points }) => getBoundingBox(points.map(toPointBox))),
  ];
  return getBoundingBox(boxes.length ? boxes : [toPointBox({ x: 0, y: 0 })]);
}

function translateLayout({ nodes, groups, edges }: ChartLayout, offset: Point): ChartLayout {
  const translatePoint = <Position extends Point>(position: Position) => ({
    ...position,
    x: position.x + offset.x,
    y: position.y + offset.y,
  });
  const translateElement = <T extends { box: Box }>(element: T) => ({
    ...element,
    box: translatePoint(element.box),
  });
  return {
    nodes: nodes.map(translateElement),
    groups: groups.map(translateElement),
    edges: edges.map((edge) => ({ ...translateElement(edge), points: edge.points.map(translatePoint) })),
  };
}

/** Extract each outermost group that no edge crosses as a separate chart with its own direction. */
function splitIsolatedGroups(chart: Chart): { outerChart: Chart; innerCharts: Map<string, Chart> } {
  const getAncestors = createAncestorLookup(chart);
  const isolatedGroupIds = chart.groups
    .map(({ id }) => id)
    .filter((id) =>
      chart.edges.every(({ from, to }) => getAncestors(from).includes(id) === getAncestors(to).includes(id)),
    );
  const getIsolatedAncestor = (id: string) =>
    getAncestors(id).findLast((group) => isolatedGroupIds.includes(group));
  const extractChart = (group: Group | undefined): Chart => {
    const filterMembers = <T extends Group>(elements: T[]) =>
      elements
        .filter(({ id }) => getIsolatedAncestor(id) === group?.id)
        .map((member) => (member.parent === group?.id ? { ...member, parent: undefined } : member));
    const edges = chart.edges.filter(({ from }) => getIsolatedAncestor(from) === group?.id);
    // Unconnected nodes share one rank; direction LR stacks them vertically, which fits a narrow panel.
    const isList = group && !edges.length && filterMembers(chart.nodes).length > 2;
    return {
      direction: group?.direction ?? (isList ? "LR" : chart.direction),
      nodes: filterMembers(chart.nodes),
      groups: filterMembers(chart.groups),
      edges,
    };
  };
  const outerChart = extractChart(undefined);
  return {
    outerChart,
    innerCharts: new Map(
      outerChart.groups
        .filter(({ id }) => isolatedGroupIds.includes(id))
        .map((group) => [group.id, extractChart(group)]),
    ),
  };
}

function computeLayout(fullChart: Chart, labels: WrappedLabels): ChartLayout {
  const getText = (label: string, width: number) => labels.get(getLabelKey(label, width)) as TextBlock;
  if (!fullChart.nodes.length && !fullChart.groups.length) return { nodes: [], groups: [], edges: [] };
  const { outerChart, innerCharts } = splitIsolatedGroups(fullChart);
  const { direction } = outerChart;
  const isHorizontal = isHorizontalDirection(direction);
  const orientSize = ({ width, height }: Size) =>
    isHorizontal ? { width: height, height: width } : { width, height };
  const orientPoint = ({ x, y }: Point) => {
    const rankPosition = direction === "BT" || direction === "RL" ? -y : y;
    return isHorizontal ? { x: rankPosition, y: x } : { x, y: rankPosition };
  };
  const orientBox = (box: Box) => ({ ...orientPoint(box), ...orientSize(box) });

  const nodes = outerChart.nodes.map((node) => ({
    ...node,
    text: getText(node.label, getWrapWidth(node.shape)),
  }));
  const groups = outerChart.groups.map((group) => {
    const chart = innerCharts.get(group.id);
    return {
      ...group,
      text: getText(group.label, TITLE_WRAP_WIDTH),
      innerLayout: chart && computeLayout(chart, labels),
    };
  });
  const layoutNodes: LayoutNode[] = nodes.map(({ id, parent, shape, text }) => ({
    id,
    parent,
    ...orientSize(getShapeSize(shape, text)),
  }));
  const clusters: Cluster[] = [];
  for (const { id, parent, text, innerLayout } of groups) {
    const { width, height } = innerLayout ? getLayoutBounds(innerLayout) : text;
    const size = {
      width: Math.max(width, text.width) + 2 * GROUP_PADDING,
      height: height + text.height + 2 * GROUP_PADDING,
    };
    const titleInsets = {
      top: 0,
      bottom: 0,
      left: 0,
      [isHorizontal ? "left" : direction === "BT" ? "bottom" : "top"]: text.height,
    };
    if (innerLayout) layoutNodes.push({ id, parent, ...orientSize(size) });
    else clusters.push({ id, parent, titleInsets, ...orientSize(size) });
  }
  const layoutEdges = outerChart.edges.map((edge) => {
    const text = getText(edge.label, EDGE_LABEL_WRAP_WIDTH);
    const label = orientSize({ width: text.width && text.width + 8, height: text.height });
    const startsAtDiamond = nodes.some(({ id, shape }) => id === edge.from && shape === "diamond");
    return {
      startsAtDiamond,
      from: edge.from,
      to: edge.to,
      isBidirectional: edge.tail !== "none",
      label,
      edge,
      text,
    };
  });

  const graphLayout = runDagreLayout(layoutNodes, clusters, layoutEdges);
  const routes = routeEdges(graphLayout, layoutNodes, layoutEdges);
  const attachBox = <T extends Group>(element: T) => ({
    ...element,
    box: orientBox(graphLayout.boxes.get(element.id) as Box),
  });
  const positionedGroups = groups.map(attachBox);
  const innerLayouts = positionedGroups.flatMap(({ innerLayout, box, text }) => {
    if (!innerLayout) return [];
    const { x, y } = getLayoutBounds(innerLayout);
    return translateLayout(innerLayout, { x: box.x - x, y: box.y + text.height / 2 - y });
  });
  const edges = layoutEdges.map((layoutEdge) => {
    const { points, label, isBackEdge } = routes.get(layoutEdge) as RoutedEdge;
    return {
      ...layoutEdge.edge,
      text: layoutEdge.text,
      box: orientBox(label),
      points: points.map(orientPoint),
      isBackEdge,
      isHorizontal,
    };
  });
  return {
    nodes: [...nodes.map(attachBox), ...innerLayouts.flatMap((innerLayout) => innerLayout.nodes)],
    groups: [...positionedGroups, ...innerLayouts.flatMap((innerLayout) => innerLayout.groups)],
    edges: [...edges, ...innerLayouts.flatMap((innerLayout) => innerLayout.edges)],
  };
}

/** Return whether no two nodes overlap and each node intersects exactly its ancestor groups. */
function isValidLayout(chart: Chart, layout: ChartLayout): boolean {
  const { nodes, groups } = layout;
  const getAncestors = createAncestorLookup(chart);
  const { width, height } = getLayoutBounds(layout);
  return (
    Number.isFinite(width + height) &&
    nodes.every(
      (node) =>
        nodes.every((other) => other === node || !intersects(node.box, other.box)) &&
        groups.every((group) => intersects(node.box, group.box) === getAncestors(node.id).includes(group.id)),
    )
  );
}

/** Wrap every label of `chart`. This is the only step of a layout that needs the page's fonts. */
export function wrapLabels({ nodes, groups, edges }: Chart, measureText: MeasureText): WrappedLabels {
  const createEntry = (label: string, width: number) =>
    [getLabelKey(label, width), wrapText(label, width, measureText)] as const;
  return new Map([
    ...nodes.map(({ label, shape }) => createEntry(label, getWrapWidth(shape))),
    ...groups.map(({ label }) => createEntry(label, TITLE_WRAP_WIDTH)),
    ...edges.map(({ label }) => createEntry(label, EDGE_LABEL_WRAP_WIDTH)),
  ]);
}

/** Return the layout of `chart`. Throw a `DiagramError` if it would misrepresent the chart. */
export function layOutChart(chart: Chart, labels: WrappedLabels): ChartLayout {
  const layout = computeLayout(chart, labels);
  if (!isValidLayout(chart, layout)) throw new DiagramError("layoutFailed");
  return layout;
}
