/** Parse a `/btw <question>` line in a cell's source. */

/** `/btw` followed by a non-ASCII character is a command, and `/btww` or `/btw)` is code. */
const COMMAND = /^\s*\/btw(?=[^!-~]|[:?,]|$)[:：,，]?/i;

export interface BtwLine {
  /** Empty for a bare `/btw`. */
  question: string;
  /** The range of the line in the source, including one adjacent line break. */
  start: number;
  end: number;
}

/** Return the command on the first or last non-blank line of `source`, if there is one. */
export function findBtwLine(source: string): BtwLine | undefined {
  for (const offset of [source.search(/\S/), source.trimEnd().length - 1]) {
    const start = source.lastIndexOf("\n", offset) + 1;
    const line = source.slice(start).split("\n", 1)[0] ?? "";
    // After a backslash the line continues an expression, where `/btw` is a division.
    if (!COMMAND.test(line) || source[start - 2] === "\\") continue;
    const question = line.replace(COMMAND, "").trim();
    const end = start + line.length;
    return start
      ? { question, start: start - 1, end }
      : { question, start, end: Math.min(end + 1, source.length) };
  }
  return undefined;
}
