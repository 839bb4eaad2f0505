/** Keep formulas such as `$P(A|B)$` inside one table cell. */

import { Tokenizer, type Tokens } from "marked";
import { matchFormula } from "./delimiters";

/** A private-use character that stands for `|` until the table is split into cells. */
const PIPE_PLACEHOLDER = "\ue000";
const UNESCAPED_PIPE = /(?<!\\)\|/g;
/** A header row, a delimiter row and the following non-blank lines. */
const TABLE = /^.*\n(?=.*\|)([ \t|:-]+)(?:\n.+)*/;

const countCells = (row: string) =>
  row
    .trim()
    .replace(/^\||\|$/g, "")
    .split(UNESCAPED_PIPE).length;

export const restorePipes = (text: string) => text.replaceAll(PIPE_PLACEHOLDER, "|");

function replaceFormulaPipes(row: string): string {
  let result = "";
  for (const { index } of row.matchAll(/\$|\\[([]/g)) {
    const formula = index >= result.length && matchFormula(row.slice(index), row[index - 1]);
    if (formula)
      result += row.slice(result.length, index) + formula.raw.replace(UNESCAPED_PIPE, PIPE_PLACEHOLDER);
  }
  return result + row.slice(result.length);
}

/** Tokenize the table at the start of `source`. Return false to defer to the default tokenizer. */
export function tokenizeTable(this: Tokenizer, source: string): Tokens.Table | undefined | false {
  const [tableSource, delimiterRow] = TABLE.exec(source) ?? [];
  if (!tableSource || !delimiterRow) return false;
  // Rows with the right cell count are unchanged: in `| Price ($) | Cost ($) |` the pipe is a separator.
  const columnCount = countCells(delimiterRow);
  const rows = tableSource
    .split("\n")
    .map((row) => (countCells(row) > columnCount ? replaceFormulaPipes(row) : row));
  const table = Tokenizer.prototype.table.call(this, rows.join("\n") + source.slice(tableSource.length));
  return table && { ...table, raw: source.slice(0, table.raw.length) };
}
