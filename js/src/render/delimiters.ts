/** Distinguish formulas from prices, shell variables and R's `df$column`. Keep core/formulas.py in sync. */

export interface Formula {
  raw: string;
  tex: string;
  display: boolean;
}

// The length limits keep matching linear for text with many unclosed delimiters.
const DISPLAY_FORMULA = /^(?:\$\$([^`]{1,4000}?)\$\$|\\\[([^`]{1,4000}?)\\\])/;
const PARENTHESIS_FORMULA = /^\\\(([^`]{1,1000}?)\\\)/;
const DOLLAR_FORMULA = /^\$((?:\\.|[^\\$`\n]){1,1000})\$(?=th\b|s\b|[^A-Za-z\d]|$)/;
const BLOCK_FORMULA =
  /^ {0,3}(?:\$\$((?:(?!\$\$|\n *\n)[^`])*)(\$\$|$)|\\\[((?:(?!\\\]|\n *\n)[^`])*)(\\\]|$)) *(?:\n|$)/;
const TEX_SYNTAX = /[\\^_={]/;

function isLikelyFormula(tex: string): boolean {
  const [hasLeadingSpace, hasTrailingSpace] = [/^\s/.test(tex), /\s$/.test(tex)];
  if (hasLeadingSpace || hasTrailingSpace)
    return hasLeadingSpace && hasTrailingSpace && (TEX_SYNTAX.test(tex) || /^ [a-z] $/i.test(tex));
  const isPriceWithText = /^\d/.test(tex) && /\b[a-z]{2,}|\p{sc=Han}|[-–/(]$/u.test(tex);
  return !isPriceWithText || TEX_SYNTAX.test(tex);
}

/** Match a formula at the start of `source`, which follows `precedingText`. */
export function matchFormula(source: string, precedingText = ""): Formula | undefined {
  const display = DISPLAY_FORMULA.exec(source);
  const match = display ?? PARENTHESIS_FORMULA.exec(source) ?? DOLLAR_FORMULA.exec(source);
  const tex = match?.[1] ?? match?.[2];
  if (!match || !tex?.trim()) return;
  const isDollarDelimited = !display && source.startsWith("$");
  if (isDollarDelimited && (/[A-Za-z\d$]/.test(precedingText.slice(-1)) || !isLikelyFormula(tex))) return;
  return { raw: match[0], tex: tex.trim(), display: display !== null };
}

/**
 * Match a display formula on its own lines, inside which `=` and `-` do not start a heading or a list.
 * If it is unclosed at the end of `source`, its `tex` is empty.
 */
export function matchFormulaBlock(source: string): Formula | undefined {
  const match = BLOCK_FORMULA.exec(source);
  if (!match) return;
  const isClosed = match[2] || match[4];
  return { raw: match[0], tex: isClosed ? (match[1] ?? match[3] ?? "").trim() : "", display: true };
}
