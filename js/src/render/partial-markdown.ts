/** Handle incomplete Markdown while it streams. */

import type { Token } from "marked";

/** A last line that could still become a fence, list item, heading or table delimiter row. */
const AMBIGUOUS_LINE = /(?<=^|\n)(?:[-=*_#>|:`~$\\ ]*| *(?:```|~~~).*)$/;

export const stripAmbiguousLine = (text: string) => text.replace(AMBIGUOUS_LINE, "");

/** Close the code span and bold text left open on the last line of `text`, to hide their delimiters. */
export function closeOpenDelimiters(text: string): string {
  const line = text.slice(text.lastIndexOf("\n") + 1);
  const outsideCode = line.replace(/`[^`]*`/g, "x");
  const [prose = "", openCode] = outsideCode.split("`");
  const hasOpenBold = prose.split("**").length % 2 === 0 && /(?:^|[^\w)\]])\*\*(?!\s)[^*]*\*?$/.test(prose);
  if (openCode === undefined && !hasOpenBold) return text;
  const closedText = openCode ? `${text}\`` : text.replace(/[\s*`]{1,8}$/, "");
  const hasBoldText = openCode || !/\*\*$/.test(prose);
  return hasOpenBold && hasBoldText ? `${closedText}**` : closedText;
}

/** Return the prefix of `tokens` that appended text cannot change: those before the last started block. */
export function getStableTokens(tokens: Token[], source: string): Token[] {
  const lastBlockIndex = tokens.findLastIndex(
    ({ type, raw }, index) => type !== "space" && (index < tokens.length - 1 || raw.includes("\n")),
  );
  const stableTokens = tokens.slice(0, Math.max(lastBlockIndex, 0));
  // marked sometimes adds characters to a token's `raw`; the offset of the remainder is then unknown.
  return source.startsWith(stableTokens.map(({ raw }) => raw).join("")) ? stableTokens : [];
}
