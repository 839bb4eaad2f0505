/** The graph that is passed to dagre, and the resulting positions. */

import type { Box, Point, Size } from "./geometry";

export interface LayoutNode extends Size {
  id: string;
  parent?: string;
}

/** A box that encloses other nodes. `width` and `height` are minimums. */
export interface Cluster extends LayoutNode {
  /** The space reserved for the title inside each border. */
  titleInsets: { top: number; bottom: number; left: number };
}

export interface LayoutEdge {
  from: string;
  to: string;
  label: Size;
  isBidirectional: boolean;
  startsAtDiamond: boolean;
}

export interface GraphLayout {
  boxes: Map<string, Box>;
  /** Has an entry for every forward edge and self-loop, and none for other back edges. */
  edgePaths: Map<LayoutEdge, { waypoints: Point[]; label: Box }>;
}

/** Return every node centre, waypoint and label centre, by reference. */
export function getAllPoints({ boxes, edgePaths }: GraphLayout): Point[] {
  return [
    ...boxes.values(),
    ...[...edgePaths.values()].flatMap(({ waypoints, label }) => [...waypoints, label]),
  ];
}
