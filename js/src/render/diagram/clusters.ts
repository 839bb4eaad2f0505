/** Resize clusters to fit their members and titles. dagre ignores titles and leaves empty ranks. */

import { type Box, getBottom, getLeft, getRight, getTop } from "./geometry";
import { type Cluster, type GraphLayout, getAllPoints, type LayoutNode } from "./layout-graph";

export const GROUP_PADDING = 10;
/** The offset that keeps a gap's position strictly inside a cluster's border. */
const BORDER_INSET = 0.5;

/**
 * Insert `gap` pixels at `position` on `axis`; a negative `gap` removes them.
 * The order of all points is preserved, so no overlap is introduced.
 */
function insertGap(
  graphLayout: GraphLayout,
  clusters: Box[],
  axis: "x" | "y",
  position: number,
  gap: number,
): void {
  const dimension = axis === "x" ? "width" : "height";
  const splitClusters = clusters.filter(
    (cluster) => Math.abs(cluster[axis] - position) < cluster[dimension] / 2,
  );
  for (const point of getAllPoints(graphLayout)) {
    if (!splitClusters.includes(point as Box) && point[axis] > position)
      point[axis] = Math.max(position, point[axis] + gap);
  }
  for (const cluster of splitClusters) {
    cluster[axis] += gap / 2;
    cluster[dimension] += gap;
  }
}

export function fitClusters(graphLayout: GraphLayout, clusters: Cluster[], nodes: LayoutNode[]): void {
  const getBox = ({ id }: LayoutNode) => graphLayout.boxes.get(id) as Box;
  const clusterBoxes = clusters.map(getBox);
  const labels = [...graphLayout.edgePaths.values()].map(({ label }) => label).filter(({ width }) => width);
  const obstacles = [...nodes.map(getBox), ...labels];
  const expandAt = (axis: "x" | "y", position: number, gap: number) =>
    insertGap(graphLayout, clusterBoxes, axis, position, Math.max(gap, 0));
  const collapseIfEmpty = (from: number, to: number) => {
    const hasObstacle = obstacles.some(
      (box) => getTop(box) - GROUP_PADDING < to && getBottom(box) + GROUP_PADDING > from,
    );
    const hasBorder = clusterBoxes.some((box) =>
      [getTop(box), getBottom(box)].some((y) => y >= from && y <= to),
    );
    if (to > from && !hasObstacle && !hasBorder) insertGap(graphLayout, clusterBoxes, "y", from, from - to);
  };

  const getMemberBoxes = (cluster: Cluster) =>
    [...nodes, ...clusters].filter(({ parent }) => parent === cluster.id).map(getBox);
  for (const cluster of clusters) {
    const box = getBox(cluster);
    collapseIfEmpty(
      getTop(box) + GROUP_PADDING,
      Math.min(...getMemberBoxes(cluster).map(getTop)) - GROUP_PADDING - BORDER_INSET,
    );
    collapseIfEmpty(
      Math.max(...getMemberBoxes(cluster).map(getBottom)) + GROUP_PADDING + BORDER_INSET,
      getBottom(box) - BORDER_INSET,
    );
  }
  for (const cluster of clusters) {
    const [box, { titleInsets }] = [getBox(cluster), cluster];
    const getMargin = (getSide: (box: Box) => number) =>
      Math.min(...getMemberBoxes(cluster).map((member) => Math.abs(getSide(member) - getSide(box)))) -
      GROUP_PADDING;
    expandAt("y", getTop(box) + BORDER_INSET, titleInsets.top - getMargin(getTop));
    expandAt("y", getBottom(box) - BORDER_INSET, titleInsets.bottom - getMargin(getBottom));
    expandAt("x", getLeft(box) + BORDER_INSET, titleInsets.left - getMargin(getLeft));
    const [extraWidth, extraHeight] = [(cluster.width - box.width) / 2, (cluster.height - box.height) / 2];
    expandAt("x", getLeft(box) + BORDER_INSET, extraWidth);
    expandAt("x", getRight(box) - BORDER_INSET, extraWidth);
    expandAt("y", getTop(box) + BORDER_INSET, extraHeight);
    expandAt("y", getBottom(box) - BORDER_INSET, extraHeight);
  }
}
