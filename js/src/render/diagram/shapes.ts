/** Sizes, outline paths and hit testing for node shapes. All shapes are centred on the origin. */

import type { Shape } from "./chart";
import { buildCornerPath, interpolate, type Point, pairwise, type Size } from "./geometry";

const SLANT = 11;
const CYLINDER_CAP_RADIUS = 6;

export function getWrapWidth(shape: Shape): number {
  return shape === "diamond" || shape === "circle" || shape === "doubleCircle" ? 96 : 140;
}

export function getShapeSize(shape: Shape, text: Size): Size {
  const [width, height] = [Math.max(text.width + 24, 44), Math.max(text.height + 16, 33)];
  switch (shape) {
    case "diamond": {
      // The text fits if text.width / width + text.height / height <= 1.
      const diamondHeight = Math.max(text.height * 2 + 14, 52);
      return {
        width: Math.max((text.width + 12) / (1 - text.height / diamondHeight), 64),
        height: diamondHeight,
      };
    }
    case "circle":
    case "doubleCircle": {
      const diameter = Math.max(Math.hypot(text.width, text.height) + (shape === "circle" ? 14 : 22), 36);
      return { width: diameter, height: diameter };
    }
    case "stadium":
      return { width: width + Math.min(height / 3, 20), height };
    case "cylinder":
      return { width, height: height + 3 * CYLINDER_CAP_RADIUS };
    case "box":
    case "round":
    case "text":
      return { width, height };
    default:
      return { width: width + 1.5 * SLANT, height };
  }
}

/** Return the vertical offset of the text from the shape's centre. */
export const getTextOffset = (shape: Shape) => (shape === "cylinder" ? CYLINDER_CAP_RADIUS - 1 : 0);

function getPolygonVertices(shape: Shape, { width, height }: Size): Point[] | undefined {
  const [x, y] = [width / 2, height / 2];
  const inner = x - SLANT;
  const corners: Partial<Record<Shape, { xs: number[]; ys?: number[] }>> = {
    diamond: { xs: [0, x, 0, -x], ys: [-y, 0, y, 0] },
    hexagon: { xs: [-inner, inner, x, inner, -inner, -x], ys: [-y, -y, 0, y, y, 0] },
    flag: { xs: [-x, x, x, -x, -inner], ys: [-y, -y, y, y, 0] },
    leanRight: { xs: [-inner, x, inner, -x] },
    leanLeft: { xs: [-x, inner, x, -inner] },
    trapezoid: { xs: [-inner, inner, x, -x] },
    invertedTrapezoid: { xs: [-x, x, inner, -inner] },
  };
  const { xs, ys = [-y, -y, y, y] } = corners[shape] ?? {};
  return xs?.map((vertexX, index) => ({ x: vertexX, y: ys[index] ?? 0 }));
}

/** Return the horizontal and vertical corner radii of a non-polygonal shape. */
function getCornerRadii(shape: Shape, { width, height }: Size): Point {
  if (shape === "cylinder") return { x: width / 2, y: CYLINDER_CAP_RADIUS };
  const maxRadii: Partial<Record<Shape, number>> = {
    circle: width,
    doubleCircle: width,
    stadium: 34,
    round: 11,
  };
  const radius = Math.min(maxRadii[shape] ?? 5, width / 2, height / 2);
  return { x: radius, y: radius };
}

function buildRoundedBoxPath({ width, height }: Size, radius: Point): string {
  const [x, y] = [width / 2, height / 2];
  const [flatX, flatY] = [x - radius.x, y - radius.y];
  const arc = `A${radius.x} ${radius.y} 0 0 1`;
  return `M${flatX} ${-y}${arc} ${x} ${-flatY}V${flatY}${arc} ${flatX} ${y}H${-flatX}${arc} ${-x} ${flatY}V${-flatY}${arc} ${-flatX} ${-y}Z`;
}

export function buildOutlinePath(shape: Shape, size: Size): string {
  const points = getPolygonVertices(shape, size);
  if (!points) return buildRoundedBoxPath(size, getCornerRadii(shape, size));
  const getVertex = (index: number) => points.at(index % points.length) as Point;
  return `M${points.map((point, index) => buildCornerPath(getVertex(index - 1), point, getVertex(index + 1), 3)).join("L")}Z`;
}

/** Return the SVG path of the lines inside the outline, if `shape` has any. */
export function buildInnerPath(shape: Shape, { width, height }: Size): string | undefined {
  const [x, y] = [width / 2, height / 2];
  if (shape === "cylinder")
    return `M${-x} ${CYLINDER_CAP_RADIUS - y}A${x} ${CYLINDER_CAP_RADIUS} 0 0 0 ${x} ${CYLINDER_CAP_RADIUS - y}`;
  if (shape === "subroutine") return `M${8 - x} ${-y}V${y}M${x - 8} ${-y}V${y}`;
  return shape === "doubleCircle"
    ? buildOutlinePath("circle", { width: width - 8, height: height - 8 })
    : undefined;
}

export function containsPoint(shape: Shape, size: Size, { x, y }: Point): boolean {
  const points = getPolygonVertices(shape, size);
  if (points) {
    const crossedEdges = pairwise([...points, ...points.slice(0, 1)]).filter(
      ([a, b]) => a.y > y !== b.y > y && x < interpolate(a, b, (y - a.y) / (b.y - a.y)).x,
    );
    return crossedEdges.length % 2 === 1;
  }
  const radius = getCornerRadii(shape, size);
  const getNormalizedExcess = (offset: number, length: number, cornerRadius: number) =>
    Math.max(Math.abs(offset) - length / 2 + cornerRadius, 0) / cornerRadius;
  return (
    Math.hypot(getNormalizedExcess(x, size.width, radius.x), getNormalizedExcess(y, size.height, radius.y)) <=
    1
  );
}
