/** Remove a `/btw` line from a cell and from its undo history. */

import type { YCodeCell } from "@jupyter/ydoc";
import { findBtwLine } from "./btw-syntax";

/** Undo the edits that only changed the command line, so that undo cannot restore its deleted typos. */
function revertCommandEdits(cell: YCodeCell, prefix: string, suffix: string): void {
  const expected = prefix + suffix;
  while (cell.source !== expected) {
    const previous = cell.source;
    if (!cell.undo()) return;
    const { source } = cell;
    const line = source.slice(prefix.length, source.length - suffix.length);
    const isCommandEdit =
      source !== previous && source === prefix + line + suffix && /^\s*(\/.*\s*)?$/.test(line);
    if (!isCommandEdit) return void cell.redo();
  }
}

/** Remove the command line of `cell`. The other text keeps its undo history. */
export function removeBtwLine(cell: YCodeCell): void {
  const line = findBtwLine(cell.source);
  if (!line) return;
  const [prefix, suffix] = [cell.source.slice(0, line.start), cell.source.slice(line.end)];
  revertCommandEdits(cell, prefix, suffix);
  // The remainder shares an undo step with other edits. Undo skips text that an untracked change deleted.
  cell.transact(() => cell.updateSource(prefix.length, cell.source.length - suffix.length), false);
  cell.undoManager?.clear(false, true);
}
