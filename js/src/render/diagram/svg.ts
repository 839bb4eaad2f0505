/** Render a layout as SVG elements. Labels are inserted only as text nodes. */

import type { ChartNode, Group, Marker, Shape } from "./chart";
import { GROUP_PADDING } from "./clusters";
import {
  type Box,
  buildCornerPath,
  formatPoint,
  getLeft,
  getTop,
  interpolate,
  moveTowards,
  type Point,
  pairwise,
} from "./geometry";
import { type ChartLayout, getLayoutBounds, type Positioned, type PositionedEdge } from "./layout";
import { buildInnerPath, buildOutlinePath, containsPoint, getTextOffset } from "./shapes";
import { LINE_HEIGHT, type TextBlock } from "./text";

const MARGIN = 4;
const ARROWHEAD_LENGTH = 7;
const BACK_EDGE_RADIUS = 18;

type Endpoint = { box: Box; shape?: Shape };

function createSvgElement(
  name: string,
  attributes: Record<string, string | number>,
  ...children: (Node | string)[]
): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  element.append(...children);
  return element;
}

function drawText({ lines, height }: TextBlock, { x, y }: Point): SVGElement[] {
  return lines.map((line, index) =>
    createSvgElement("text", { x, y: y - height / 2 + (index + 0.5) * LINE_HEIGHT }, line),
  );
}

function drawRectangle(box: Box, className: string, rx: number): SVGElement {
  return createSvgElement("rect", {
    class: className,
    x: getLeft(box),
    y: getTop(box),
    width: box.width,
    height: box.height,
    rx,
  });
}

function drawNode({ id, shape, box, text }: Positioned<ChartNode>): SVGElement {
  const innerPath = buildInnerPath(shape, box);
  return createSvgElement(
    "g",
    { "data-node": id, "data-shape": shape, transform: `translate(${formatPoint(box)})` },
    createSvgElement("path", { class: "eli5-shape", d: buildOutlinePath(shape, box) }),
    ...(innerPath ? [createSvgElement("path", { class: "eli5-shape-detail", d: innerPath })] : []),
    ...drawText(text, { x: 0, y: getTextOffset(shape) }),
  );
}

/** Draw the group's title at the first candidate position along its top that no edge crosses. */
function drawGroup({ id, box, text }: Positioned<Group>, edges: PositionedEdge[]): SVGElement {
  const y = getTop(box) + text.height / 2 + GROUP_PADDING / 2;
  const crossings = edges
    .flatMap(({ points }) => pairwise(points))
    .filter(([a, b]) => Math.min(a.y, b.y) < y + text.height / 2 && Math.max(a.y, b.y) > y - text.height / 2);
  const spareWidth = box.width - text.width - 2 * GROUP_PADDING;
  const candidateXs = [0, 1, 0.5, 0.25, 0.75].map(
    (fraction) => getLeft(box) + GROUP_PADDING + text.width / 2 + fraction * spareWidth,
  );
  const avoidsEdges = (x: number) =>
    crossings.every(([a, b]) => Math.abs((a.x + b.x) / 2 - x) > (text.width + Math.abs(a.x - b.x)) / 2 + 4);
  return createSvgElement(
    "g",
    { "data-group": id },
    ...drawText(text, { x: candidateXs.find(avoidsEdges) ?? candidateXs[0] ?? box.x, y }),
  );
}

/** Find by bisection where the segment from `inside` to `outside` crosses the outline. */
function findOutlineIntersection({ box, shape = "box" }: Endpoint, inside: Point, outside: Point): Point {
  let [innerPoint, outerPoint] = [inside, outside];
  for (let step = 0; step < 14; step++) {
    const middle = interpolate(innerPoint, outerPoint, 0.5);
    if (containsPoint(shape, box, { x: middle.x - box.x, y: middle.y - box.y })) innerPoint = middle;
    else outerPoint = middle;
  }
  return outerPoint;
}

function drawMarker(marker: Marker, point: Point, from: Point): SVGElement[] {
  if (marker === "none") return [];
  const d = {
    arrow: `M-1 0L${-ARROWHEAD_LENGTH} -3V3Z`,
    circle: "M-1 0a3 3 0 1 0 0 .1Z",
    cross: "M-8 -3l6 6m0 -6l-6 6",
  }[marker];
  const angle = (Math.atan2(point.y - from.y, point.x - from.x) * 180) / Math.PI;
  return [
    createSvgElement("path", {
      class: "eli5-marker",
      d,
      transform: `translate(${formatPoint(point)}) rotate(${angle.toFixed()})`,
    }),
  ];
}

function buildCurveCommands(points: Point[], isHorizontal: boolean): string[] {
  return pairwise(points).map(([a, b]) => {
    const middle = interpolate(a, b, 0.5);
    const controlPoints = [a, b].map(({ x, y }) => (isHorizontal ? { x: middle.x, y } : { x, y: middle.y }));
    return `C${[...controlPoints, b].map(formatPoint).join(" ")}`;
  });
}

function buildPolylineCommands(points: Point[]): string[] {
  return pairwise(points).map(([from, point], index) => {
    const to = points[index + 2];
    return `L${to ? buildCornerPath(from, point, to, BACK_EDGE_RADIUS) : formatPoint(point)}`;
  });
}

function drawEdge(edge: PositionedEdge, endpoints: Map<string, Endpoint>): SVGElement {
  const clipToEndpoint = (id: string, marker: Marker, points: Point[]) => {
    const [inside, next] = points as [Point, Point];
    const point = findOutlineIntersection(endpoints.get(id) as Endpoint, inside, next);
    // End the line before the marker, so that its stroke does not cover the marker's point.
    return {
      lineEnd: moveTowards(point, next, marker === "none" ? 0 : 3),
      markers: drawMarker(marker, point, next),
    };
  };
  const [start, end] = [
    clipToEndpoint(edge.from, edge.tail, edge.points),
    clipToEndpoint(edge.to, edge.head, edge.points.toReversed()),
  ];
  const points = [start.lineEnd, ...edge.points.slice(1, -1), end.lineEnd];
  const d = `M${formatPoint(start.lineEnd)}${(edge.isBackEdge ? buildPolylineCommands(points) : buildCurveCommands(points, edge.isHorizontal)).join("")}`;
  return createSvgElement(
    "g",
    { "data-from": edge.from, "data-to": edge.to, "data-stroke": edge.stroke },
    createSvgElement("path", { class: edge.isBackEdge ? "eli5-line eli5-loop" : "eli5-line", d }),
    ...start.markers,
    ...end.markers,
    ...(edge.label
      ? [drawRectangle(edge.box, "eli5-label-background", 4), ...drawText(edge.text, edge.box)]
      : []),
  );
}

export function renderSvg(layout: ChartLayout): SVGElement {
  const { nodes, groups, edges } = layout;
  const endpoints = new Map<string, Endpoint>([...nodes, ...groups].map((end) => [end.id, end]));
  const layoutBounds = getLayoutBounds(layout);
  const [width, height] = [
    Math.ceil(layoutBounds.width + 2 * MARGIN),
    Math.ceil(layoutBounds.height + 2 * MARGIN),
  ];
  // Draw labelled edges last, so that no line covers a label.
  const sortedEdges = edges.toSorted((a, b) => Number(Boolean(a.label)) - Number(Boolean(b.label)));
  const svgElement = createSvgElement(
    "svg",
    { viewBox: `${getLeft(layoutBounds) - MARGIN} ${getTop(layoutBounds) - MARGIN} ${width} ${height}` },
    ...groups.map(({ box }) => drawRectangle(box, "eli5-frame", 8)),
    ...sortedEdges.map((edge) => drawEdge(edge, endpoints)),
    ...groups.map((group) => drawGroup(group, edges)),
    ...nodes.map(drawNode),
  );
  svgElement.style.setProperty("--eli5-width", `${width}px`);
  return svgElement;
}
