/** Parse the link between two nodes, with a label in the form `-->|text|` or `-- text -->`. */

import { DiagramError, type Link, type Marker } from "./chart";
import { readLabel } from "./nodes";
import type { Scanner } from "./scanner";

const EDGE_ID = /\s*([\w-]+)@(?=[-=.~<xo])/y;
const COMPLETE_LINK = /\s*([xo<]?)(--+[-xo>]|==+[=xo>]|-?\.+-[xo>]?|~~~+)\s*/y;
const OPENING = /\s*([xo<]?)(--|==|-\.) */y;
/** Patterns for the remainder of `-- text -->`, keyed by the opening token. */
const TEXT_AND_END: Record<string, RegExp> = {
  "--": /("[^"]*"[^\n-]*|(?:(?!--).)+?)(--+[-xo>])\s*/y,
  "==": /("[^"]*"[^\n=]*|(?:(?!==).)+?)(==+[=xo>])\s*/y,
  "-.": /("[^"]*" *|(?:(?!--).)+?)(-?\.+-[xo>]?)\s*/y,
};
const MARKERS: Record<string, Marker> = { "<": "arrow", ">": "arrow", x: "cross", o: "circle" };

function toLink(start: string, line: string, label: string): Link {
  const head = MARKERS[line.slice(-1)] ?? "none";
  const stroke = line.includes(".")
    ? "dotted"
    : line[0] === "="
      ? "thick"
      : line[0] === "~"
        ? "invisible"
        : "normal";
  // As in Mermaid, the start marker applies only if it equals the end marker.
  return { label, stroke, head, tail: MARKERS[start] === head ? head : "none" };
}

/** Return the link at the cursor, if any, with its id (`e1` in `e1@-->`). */
export function readLink(scanner: Scanner): { link: Link; edgeId?: string } | undefined {
  const edgeId = scanner.consume(EDGE_ID)?.[1];
  const completeMatch = scanner.consume(COMPLETE_LINK);
  if (completeMatch) {
    const [label] = scanner.consume(/\|/y) ? readLabel(scanner, /\|\s*/y) : [""];
    return { link: toLink(completeMatch[1] ?? "", completeMatch[2] ?? "", label), edgeId };
  }
  const [, start = "", opening = ""] = scanner.consume(OPENING) ?? [];
  const remainderPattern = TEXT_AND_END[opening];
  if (!remainderPattern) {
    if (edgeId) throw new DiagramError("syntaxError");
    return;
  }
  const [, text = "", end = ""] = scanner.expect(remainderPattern);
  const link = toLink(start, end, scanner.toPlainText(text));
  if (start && link.tail === "none") throw new DiagramError("syntaxError");
  return { link, edgeId };
}
