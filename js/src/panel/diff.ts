import { diffArrays, diffWordsWithSpace } from "diff";

export interface DiffLine {
  isAdded: boolean;
  segments: { text: string; isChanged: boolean }[];
}

const MAX_CHANGED_LINES = 30;
const MAX_CHANGED_WORDS = 20;

const splitNonBlankLines = (code: string) => code.split(/\r?\n/).flatMap((line) => line.trimEnd() || []);
const createDiffLine = (text: string, isAdded: boolean): DiffLine => ({
  isAdded,
  segments: [{ text, isChanged: false }],
});

/** Return both lines with the differing words marked, or undefined if at most half the tokens are common. */
function diffWords(oldLine: string, newLine: string): DiffLine[] | undefined {
  const changes = diffWordsWithSpace(oldLine, newLine, { maxEditLength: MAX_CHANGED_WORDS }) ?? [];
  const common = changes.filter(({ added, removed }) => !added && !removed);
  const commonTokenCount = common.reduce((sum, { count }) => sum + count, 0);
  const tokenCount = changes.reduce((sum, { count }) => sum + count, 0);
  if (commonTokenCount * 2 <= tokenCount) return undefined;
  return [false, true].map((isAdded) => ({
    isAdded,
    segments: changes
      .filter((change) => !(isAdded ? change.removed : change.added))
      .map((change) => ({ text: change.value, isChanged: change.added || change.removed })),
  }));
}

/** Pair each added line with a similar removed line. Return undefined if too many lines differ. */
function diffLines(oldLines: string[], newLines: string[]) {
  const hunks = diffArrays(oldLines, newLines, { maxEditLength: 10 * MAX_CHANGED_LINES });
  if (!hunks) return undefined;
  const removed = hunks.flatMap((hunk) => (hunk.removed ? hunk.value : []));
  const added = hunks.flatMap((hunk) => (hunk.added ? hunk.value : []));
  if (added.length > MAX_CHANGED_LINES) return undefined;

  let matchedLineCount = newLines.length - added.length;
  const edits = added.flatMap((newLine) => {
    for (const [index, oldLine] of removed.entries()) {
      const pair = diffWords(oldLine, newLine);
      if (!pair) continue;
      removed.splice(index, 1);
      matchedLineCount += 1;
      return pair;
    }
    return createDiffLine(newLine, true);
  });
  return { edits, deletions: removed.map((line) => createDiffLine(line, false)), matchedLineCount };
}

/** Diff `code` against `cellSource`. The result is empty unless `code` edits the cell or some of its lines. */
export function diffSnippet(cellSource: string, code: string): DiffLine[] {
  const [oldLines, newLines] = [splitNonBlankLines(cellSource), splitNonBlankLines(code)];
  const diff = diffLines(oldLines, newLines);
  if (!diff || diff.matchedLineCount * 2 < newLines.length) return [];
  // Lines that a short excerpt omits are not deletions.
  const coversCell = diff.matchedLineCount * 2 > oldLines.length;
  return coversCell ? [...diff.deletions, ...diff.edits] : diff.edits;
}

/** Diff two versions of an entire cell. The result is empty if too many lines differ. */
export function diffCell(oldSource: string, newSource: string): DiffLine[] {
  const diff = diffLines(splitNonBlankLines(oldSource), splitNonBlankLines(newSource));
  return diff ? [...diff.deletions, ...diff.edits] : [];
}
