import { useEffect, useState } from "preact/hooks";
import type { Source } from "../../host";
import { toRouteError } from "../failure";
import { HighlightThread } from "../threads/highlight-thread";
import type { Thread } from "../threads/thread";
import type { Turn } from "../threads/turn";
import { useEnvironment } from "./environment";
import { FEEDBACK_DURATION_MS, type useTextActions } from "./text-actions";

const DEBOUNCE_MS = 400;
/** The host may truncate a long source, so cells are compared by a prefix. */
const COMPARED_CHARS = 1000;

interface Props {
  thread: Thread;
  turn: Turn;
  actions: ReturnType<typeof useTextActions>;
}

async function countCells(source: Source, markdown: string): Promise<number> {
  const { cells = [] } = await source.collectContext({ live: false });
  const prefix = markdown.slice(0, COMPARED_CHARS);
  return cells.filter((cell) => cell.source.startsWith(prefix)).length;
}

/** Clear `turn.mergedCell` when that cell is removed, or after a delay if `source` cannot report that. */
function useMergedCellTracking(source: Source, turn: Turn): void {
  const { mergedCell } = turn;
  useEffect(() => {
    if (!mergedCell) return undefined;
    const abortController = new AbortController();
    let timerId: number | undefined;
    const checkCell = async () => {
      const isRemoved = (await countCells(source, mergedCell.markdown)) < mergedCell.count;
      if (isRemoved && !abortController.signal.aborted) turn.setMergedCell(undefined);
    };
    const scheduleCheck = () => {
      clearTimeout(timerId);
      timerId = setTimeout(checkCell, DEBOUNCE_MS);
    };
    if (source.watch && mergedCell.count) {
      source.watch(scheduleCheck, abortController.signal);
      scheduleCheck();
    } else timerId = setTimeout(() => turn.setMergedCell(undefined), FEEDBACK_DURATION_MS);
    return () => {
      abortController.abort();
      clearTimeout(timerId);
    };
  }, [source, mergedCell]);
}

/** "Merge back". It is disabled while the cell that it inserted exists. */
export function MergeButton({ thread, turn, actions }: Props) {
  const { messages } = useEnvironment();
  const [isPending, setPending] = useState(false);
  const { source, action } = thread;
  useMergedCellTracking(source, turn);

  const mergeAnswer = async () => {
    const isAboutSource = thread instanceof HighlightThread && !thread.highlight.inAnswer;
    const origin = isAboutSource ? { quote: thread.quote || undefined, source: thread.cell?.source } : {};
    setPending(true);
    try {
      const body = { ...origin, action, answer: turn.record.text };
      const { markdown } = await source.transport.call<{ markdown: string }>("merge", body);
      if (await actions.insertCell("markdown", markdown))
        turn.setMergedCell({ markdown, count: await countCells(source, markdown) });
    } catch (error) {
      actions.showNotice(toRouteError(error).message);
    }
    setPending(false);
  };

  const isMerged = turn.mergedCell !== undefined;
  return (
    <button type="button" class="eli5-link eli5-merge" disabled={isPending || isMerged} onClick={mergeAnswer}>
      {isMerged ? messages.merged : messages.merge}
    </button>
  );
}
