import type { Source } from "../host";
import type { CitationTargets, FactLocation, SerializedCell } from "../protocol";
import type { CitationResolver } from "../render";

/** Create a resolver that links a citation only if one of the results of `getTargets` contains it. */
export function createCitationResolver(
  source: Source,
  getTargets: () => CitationTargets[],
): CitationResolver {
  return (citation) => {
    if (!source.open) return undefined;
    for (const { cells, files } of getTargets()) {
      if ("cell" in citation) {
        const id = cells[citation.cell];
        if (id !== undefined) return () => source.open?.({ ...citation, id });
      } else {
        const path = citation.path.replace(/^\.\//, "");
        const { line } = citation;
        const ranges = Object.hasOwn(files, path) ? files[path] : [];
        if (ranges?.some(([first, last]) => first <= line && line <= last))
          return () => source.open?.({ path, line });
      }
    }
    return undefined;
  };
}

/** Convert the `locations` of facts to citation targets, with the ids of `cells` where they are known. */
export function toCitationTargets(locations: FactLocation[], cells: SerializedCell[] = []): CitationTargets {
  const cellIds = new Map<number, string>();
  const lineRanges = new Map<string, [number, number][]>();
  for (const { cell, path, line = 1 } of locations) {
    if (cell) cellIds.set(cell, cells[cell - 1]?.id ?? "");
    else if (path) lineRanges.set(path, [...(lineRanges.get(path) ?? []), [line, line]]);
  }
  return { cells: Object.fromEntries(cellIds), files: Object.fromEntries(lineRanges) };
}
