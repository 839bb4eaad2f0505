/** Parse a node reference: an id with an optional shape and label. */

import { DiagramError, type Shape } from "./chart";
import type { Scanner } from "./scanner";

export interface NodeReference {
  id: string;
  shape?: Shape;
  label?: string;
}

const ID = /(?:[\p{L}\p{M}\p{N}!#$%&'*+.`?\\_/,]|-(?![->.])|:(?!::))+/uy;
const CLASS = /:::(?:[\p{L}\p{N}_,]|-(?![->.]))+/uy;

/** Ordered so that longer opening tokens match first. */
const BRACKETS: [open: RegExp, close: RegExp, shapes: Record<string, Shape>][] = [
  [/\(\(\(/y, /\)\)\)/y, { ")))": "doubleCircle" }],
  [/\(\(/y, /\)\)/y, { "))": "circle" }],
  [/\(\[/y, /\]\)/y, { "])": "stadium" }],
  [/\(/y, /\)/y, { ")": "round" }],
  [/\[\[/y, /\]\]/y, { "]]": "subroutine" }],
  [/\[\(/y, /\)\]/y, { ")]": "cylinder" }],
  // `[/api/users]` is a box around a path, not the start of a slanted shape.
  [/\[(?=[/\\][^\]\n"]*[^/\\\]\n"]\])/y, /\]/y, { "]": "box" }],
  [/\[\//y, /[/\\]\]/y, { "/]": "leanRight", "\\]": "trapezoid" }],
  [/\[\\/y, /[/\\]\]/y, { "\\]": "leanLeft", "/]": "invertedTrapezoid" }],
  [/\[/y, /\]/y, { "]": "box" }],
  [/\{\{/y, /\}\}/y, { "}}": "hexagon" }],
  [/\{/y, /\}/y, { "}": "diamond" }],
  [/>/y, /\]/y, { "]": "flag" }],
];

/** The values of `shape` in `id@{ shape: … }`. Any other value, such as `document`, renders as a box. */
const SHAPE_ALIASES: Partial<Record<Shape, string>> = {
  round: "rounded event",
  stadium: "stadium pill terminal",
  subroutine: "fr-rect framed-rectangle subproc subprocess subroutine",
  cylinder: "cyl cylinder database db lin-cyl lined-cylinder disk h-cyl horizontal-cylinder das",
  circle: "circle circ sm-circ small-circle start f-circ filled-circle junction",
  doubleCircle: "dbl-circ double-circle fr-circ framed-circle stop",
  diamond: "diam diamond decision question",
  hexagon: "hex hexagon prepare",
  flag: "odd",
  leanRight: "lean-r lean-right in-out",
  leanLeft: "lean-l lean-left out-in",
  trapezoid: "trap-b trapezoid trapezoid-bottom priority",
  invertedTrapezoid: "trap-t inv-trapezoid trapezoid-top manual",
  text: "text",
};

/**
 * Parse a label and its closing token. Balanced brackets on one line are allowed: Mermaid rejects
 * `A[call f(x)]`, but models generate it and it is unambiguous.
 */
export function readLabel(scanner: Scanner, close: RegExp): [label: string, closingToken: string] {
  let rawText = scanner.peek(/\s*"/y) ? scanner.expect(/\s*"[^"]*"/y)[0] : "";
  let depth = 0;
  for (;;) {
    const closingToken = depth === 0 && scanner.consume(close);
    if (closingToken) return [scanner.toPlainText(rawText), closingToken[0]];
    const [character] = scanner.expect(depth ? /(?!--|==|-\.)./y : /./sy);
    // An unclosed bracket must not consume the following statements.
    if ("([{".includes(character) && ++depth === 1 && /\n|-->|==>|\.->/.test(rawText))
      throw new DiagramError("syntaxError");
    if (")]}".includes(character) && --depth < 0) throw new DiagramError("syntaxError");
    rawText += character;
  }
}

function readProperties(scanner: Scanner): Omit<NodeReference, "id"> {
  const properties = new Map<string, string>();
  while (!scanner.consume(/[\s,]*\}/y)) {
    const [, key = ""] = scanner.expect(/[\s,]*"?(\w+)"? *: */y);
    const [, doubleQuoted, singleQuoted, unquoted] = scanner.expect(
      /"([^"]*)"|'((?:[^']|'')*)'|(?![|>])([^,}\n]+)/y,
    );
    properties.set(key, doubleQuoted ?? singleQuoted?.replaceAll("''", "'") ?? unquoted?.trim() ?? "");
  }
  const [name, label] = [properties.get("shape"), properties.get("label")];
  // The `label` property is Markdown, with or without backticks.
  const knownShape = (Object.keys(SHAPE_ALIASES) as Shape[]).find((shape) =>
    SHAPE_ALIASES[shape]?.split(" ").includes(name ?? ""),
  );
  return {
    ...(name && { shape: knownShape ?? "box" }),
    ...(label && { label: scanner.toPlainText(`\`${label.replace(/^`(.*)`$/s, "$1")}\``) }),
  };
}

function readShape(scanner: Scanner): Omit<NodeReference, "id"> {
  scanner.consume(/ +(?=[[({])/y);
  for (const [open, close, shapes] of BRACKETS) {
    if (!scanner.consume(open)) continue;
    const [label, closingToken] = readLabel(scanner, close);
    return { label, shape: shapes[closingToken] };
  }
  return {};
}

export function readNodeReference(scanner: Scanner): NodeReference {
  const [id] = scanner.expect(ID);
  scanner.consume(CLASS);
  const shape = readShape(scanner);
  scanner.consume(CLASS);
  return { id, ...shape, ...(scanner.consume(/@\{/y) && readProperties(scanner)) };
}
