export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

/** A rectangle whose centre is at `x`, `y`. */
export interface Box extends Point, Size {}

export const getLeft = (box: Box) => box.x - box.width / 2;
export const getRight = (box: Box) => box.x + box.width / 2;
export const getTop = (box: Box) => box.y - box.height / 2;
export const getBottom = (box: Box) => box.y + box.height / 2;

export const toPointBox = ({ x, y }: Point): Box => ({ x, y, width: 0, height: 0 });

export function intersects(a: Box, b: Box, margin = 0): boolean {
  const [minDistanceX, minDistanceY] = [(a.width + b.width) / 2 + margin, (a.height + b.height) / 2 + margin];
  return Math.abs(a.x - b.x) < minDistanceX && Math.abs(a.y - b.y) < minDistanceY;
}

export function getBoundingBox(boxes: Box[]): Box {
  const [x0, x1] = [Math.min(...boxes.map(getLeft)), Math.max(...boxes.map(getRight))];
  const [y0, y1] = [Math.min(...boxes.map(getTop)), Math.max(...boxes.map(getBottom))];
  return { x: (x0 + x1) / 2, y: (y0 + y1) / 2, width: x1 - x0, height: y1 - y0 };
}

export const distance = (a: Point, b: Point) => Math.hypot(b.x - a.x, b.y - a.y);

export function interpolate(a: Point, b: Point, fraction: number): Point {
  return { x: a.x + (b.x - a.x) * fraction, y: a.y + (b.y - a.y) * fraction };
}

/** Return the point at distance `length` from `a` in the direction of `b`. */
export const moveTowards = (a: Point, b: Point, length: number) =>
  interpolate(a, b, length / (distance(a, b) || 1));

/** Return all pairs of consecutive elements of `items`. */
export function pairwise<T>(items: T[]): [T, T][] {
  return items.slice(1).map((item, index) => [items[index] as T, item]);
}

export const formatPoint = ({ x, y }: Point) => `${x.toFixed(1)} ${y.toFixed(1)}`;

/** Return SVG path commands for a rounded corner at `vertex` on the polyline from `from` to `to`. */
export function buildCornerPath(from: Point, vertex: Point, to: Point, radius: number): string {
  const offset = Math.min(radius, distance(from, vertex) / 2, distance(vertex, to) / 2);
  return `${formatPoint(moveTowards(vertex, from, offset))}Q${formatPoint(vertex)} ${formatPoint(moveTowards(vertex, to, offset))}`;
}
