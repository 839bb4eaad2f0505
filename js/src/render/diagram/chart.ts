/** The parsed representation of a flowchart, without geometry. */

export type Direction = "TB" | "BT" | "LR" | "RL";

export type Shape =
  | "box"
  | "round"
  | "stadium"
  | "subroutine"
  | "cylinder"
  | "circle"
  | "doubleCircle"
  | "diamond"
  | "hexagon"
  | "flag"
  | "leanRight"
  | "leanLeft"
  | "trapezoid"
  | "invertedTrapezoid"
  | "text";

export type Marker = "none" | "arrow" | "circle" | "cross";

/** A subgraph. Every `label` is plain text, with `\n` for a line break. */
export interface Group {
  id: string;
  label: string;
  parent?: string;
  direction?: Direction;
}

export interface ChartNode {
  id: string;
  label: string;
  shape: Shape;
  parent?: string;
}

export interface Link {
  label: string;
  stroke: "normal" | "thick" | "dotted" | "invisible";
  tail: Marker;
  head: Marker;
}

/** `from` and `to` are ids of nodes or groups. */
export interface Edge extends Link {
  from: string;
  to: string;
}

export interface Chart {
  direction: Direction;
  title?: string;
  nodes: ChartNode[];
  groups: Group[];
  edges: Edge[];
}

export const LIMITS = { nodes: 60, groups: 30, edges: 150, chars: 20_000 };

/** Thrown when a chart cannot be rendered. The caller displays the source instead. */
export class DiagramError extends Error {
  constructor(readonly reason: "unsupportedType" | "sizeLimitExceeded" | "syntaxError" | "layoutFailed") {
    super(reason);
  }
}

/** Return a function that maps an id to the ids of its enclosing groups, innermost first. */
export function createAncestorLookup({ nodes, groups }: Chart): (id: string) => string[] {
  const parents = new Map([...nodes, ...groups].map(({ id, parent }) => [id, parent]));
  return (id) => {
    const ancestors: string[] = [];
    for (let parent = parents.get(id); parent !== undefined; parent = parents.get(parent)) {
      if (ancestors.includes(parent)) throw new DiagramError("syntaxError");
      ancestors.push(parent);
    }
    return ancestors;
  };
}
