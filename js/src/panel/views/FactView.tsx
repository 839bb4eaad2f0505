import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { CitationTargets, Fact, FactLocation, Fix, SerializedCell } from "../../protocol";
import { type CitationResolver, findLinks } from "../../render";
import { createCitationResolver, toCitationTargets } from "../citations";
import type * as Diff from "../diff";
import type { Thread } from "../threads/thread";
import { CodeActions } from "./CodeActions";
import { DiffView } from "./DiffView";
import { useEnvironment } from "./environment";
import { InlineText } from "./InlineText";
import { useBundle } from "./use-bundle";

export interface FactScope {
  thread: Thread;
  /** The cells that the facts were computed from; undefined if the core read the saved file. */
  cells?: SerializedCell[];
  /** Linkable in addition to each fact's own `locations`. */
  citationTargets?: CitationTargets;
}

interface Props extends FactScope {
  fact: Fact;
  /** Render a header with the link to the first location. By default the link follows a text without one. */
  renderHeader?(locationLink: ComponentChildren): ComponentChildren;
}

const hasLine = (source: string, line: string) => source.split("\n").some((other) => other.trim() === line);

/** The text, code and fix of one fact. */
export function FactView({ fact, thread, cells, citationTargets, renderHeader }: Props) {
  // A server that has not been restarted since an upgrade sends no `locations`.
  const { text, code, fix, locations = [], role } = fact;
  const resolveCitation = useMemo(() => {
    const targets = [...(citationTargets ? [citationTargets] : []), toCitationTargets(locations, cells)];
    return createCitationResolver(thread.source, () => targets);
  }, [fact]);
  const locationLink = <LocationLink location={locations[0]} resolveCitation={resolveCitation} />;
  const fixedCell = fix && cells?.[fix.cell - 1];
  // The diff of the fix already displays a line that it replaces.
  const isCodeInDiff = fix && code && hasLine(fixedCell?.source ?? "", code) && !hasLine(fix.source, code);
  const needsLink = !renderHeader && role !== "context" && !findLinks(text, resolveCitation).length;
  return (
    <div class="eli5-fact" data-role={role} data-rule={fact.rule}>
      {renderHeader?.(locationLink)}
      <InlineText text={text} resolveCitation={resolveCitation} /> {needsLink && locationLink}
      {code && !isCodeInDiff && <pre>{code}</pre>}
      {fix && <FixView fix={fix} thread={thread} cell={fixedCell} />}
    </div>
  );
}

function LocationLink({
  location,
  resolveCitation,
}: {
  location?: FactLocation;
  resolveCitation: CitationResolver;
}) {
  const { messages } = useEnvironment();
  const { cell, path = "", line } = location ?? {};
  if (!cell && !path) return null;
  const label = cell ? messages.cell(cell) + (line ? messages.line(line) : "") : `${path}:${line ?? 1}`;
  const openLocation = resolveCitation(cell ? { cell, line } : { path, line: line ?? 1 });
  if (!openLocation) return <span class="eli5-muted">{label}</span>;
  return (
    <button type="button" class="eli5-link eli5-location" onClick={openLocation}>
      {label}
    </button>
  );
}

function FixView({ fix, thread, cell }: { fix: Fix; thread: Thread; cell?: SerializedCell }) {
  const { messages } = useEnvironment();
  const { module, isLoading } = useBundle<typeof Diff>("diff", cell !== undefined);
  const diff = useMemo(
    () => (cell && module ? module.diffCell(cell.source, fix.source) : []),
    [cell, fix, module],
  );
  const title = messages.fixTitle(fix.cell);
  return (
    <section class="eli5-fix">
      {diff.length > 0 ? (
        <DiffView title={title} lines={diff} />
      ) : (
        <>
          <p class="eli5-muted">{title}</p>
          {!isLoading && <pre>{fix.source}</pre>}
        </>
      )}
      <CodeActions thread={thread} code={fix.source} anchorCellId={cell?.id} />
    </section>
  );
}
