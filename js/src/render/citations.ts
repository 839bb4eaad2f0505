/** Find `cell N` and `path:line` citations in text, and link those that a `CitationResolver` resolves. */

import type { Citation, CitationResolver } from "./options";

const CHINESE_DIGITS = "一二三四五六七八九";
const CITATION = new RegExp(
  [
    // A cell number after a notebook's file name may refer to that notebook.
    String.raw`(?<!\.ipynb[\s,:]{0,2})(?:`,
    String.raw`(?:\bcells?|单元格?|單元格?)[ \u00a0]?#?(?<cell>\d+)(?!\w|[.,]\d)(?: \[\d+\])?`,
    String.raw`|第 ?(?<ordinal>\d+|[${CHINESE_DIGITS}十]{1,3}) ?[个個]?(?:代码)? ?(?:单元格?|單元格?|格|cell)`,
    String.raw`)(?:,? line (?<cellLine>\d+)|[，,的]? ?第 ?(?<cellRow>\d+) ?行)?`,
    String.raw`|(?<=\bcells (?:\d+(?:, ?|,? and |[-–])){1,9})(?<listed>\d+)\b`,
    String.raw`|(?<![\p{L}\p{N}_./\\-])(?<path>[\p{L}\p{N}_./\\-]{1,200}?)`,
    String.raw`(?:[:：]L?(?<line>\d+)(?:[-–]L?\d+)?`,
    String.raw`|(?<=\.[a-z]{1,5}) ?的?第 ?(?<row>\d+)(?:[-–至到]\d+)? ?行)`,
  ].join(""),
  "giu",
);
/** A path with spaces is recognized only as an entire code span. */
const QUOTED_PATH = /^(?<path>.+):(?<line>\d+)(?:[-–]\d+)?$/;

interface Link {
  start: number;
  end: number;
  openLocation(): void;
}

function parseNumber(text: string): number {
  if (/^\d/.test(text)) return Number(text);
  const parseDigit = (numeral = "") => (numeral ? CHINESE_DIGITS.indexOf(numeral) + 1 : 0);
  const [tens, units] = text.split("十");
  return units === undefined ? parseDigit(tens) : (parseDigit(tens) || 1) * 10 + parseDigit(units);
}

/** Yield each possible citation with its offset in the match; in Chinese, no space precedes a path. */
function* generateCandidates(groups: Record<string, string | undefined>): Generator<[Citation, number]> {
  const cell = groups.cell ?? groups.ordinal ?? groups.listed;
  const line = groups.cellLine ?? groups.cellRow ?? groups.line ?? groups.row;
  if (cell) yield [{ cell: parseNumber(cell), ...(line && { line: Number(line) }) }, 0];
  const { path } = groups;
  if (!path || !/\p{L}/u.test(path)) return;
  for (const { index } of path.matchAll(/^|(?<=^[^/\\]*\p{sc=Han})(?![./\\]|$)/gu)) {
    yield [{ path: path.slice(index), line: Number(line) }, index];
  }
}

function resolveMatch(match: RegExpExecArray, resolveCitation: CitationResolver): Link[] {
  for (const [citation, offset] of generateCandidates(match.groups ?? {})) {
    const openLocation = resolveCitation(citation);
    if (openLocation)
      return [{ start: match.index + offset, end: match.index + match[0].length, openLocation }];
  }
  return [];
}

export function findLinks(text: string, resolveCitation: CitationResolver): Link[] {
  return [...text.matchAll(CITATION)].flatMap((match) => resolveMatch(match, resolveCitation));
}

/** Create a link that calls `openLocation`. Its `href` only makes it focusable and keyboard-operable. */
function createLink(text: string, openLocation: () => void): HTMLElement {
  const link = Object.assign(document.createElement("a"), {
    className: "eli5-cite",
    href: "#",
    textContent: text,
  });
  link.draggable = false;
  link.addEventListener("auxclick", (event) => event.preventDefault());
  link.addEventListener("click", (event) => {
    event.preventDefault();
    openLocation();
  });
  return link;
}

function linkText(node: Text, resolveCitation: CitationResolver): void {
  for (const { start, end, openLocation } of findLinks(node.data, resolveCitation).reverse()) {
    const citationNode = node.splitText(start);
    citationNode.splitText(end - start);
    citationNode.replaceWith(createLink(citationNode.data, openLocation));
  }
}

/** Replace `code` with a link if its entire text is a citation. */
function linkCode(code: Element, resolveCitation: CitationResolver): void {
  const text = code.textContent;
  const quotedPath = QUOTED_PATH.exec(text);
  const links = [
    ...findLinks(text, resolveCitation),
    ...(quotedPath ? resolveMatch(quotedPath, resolveCitation) : []),
  ];
  const fullMatch = links.find(({ start, end }) => end - start === text.length);
  if (fullMatch) code.replaceWith(createLink(text, fullMatch.openLocation));
}

export function linkCitations(parent: ParentNode, resolveCitation: CitationResolver): void {
  for (const node of [...parent.childNodes]) {
    if (node instanceof Text) linkText(node, resolveCitation);
    else if (!(node instanceof Element) || node.matches("a, .eli5-maths, .eli5-code, .eli5-figure")) continue;
    else if (node.matches("code")) linkCode(node, resolveCitation);
    else linkCitations(node, resolveCitation);
  }
}
