import { useMemo } from "preact/hooks";
import type * as Diff from "../diff";
import { useObservable } from "../observable";
import { HighlightThread } from "../threads/highlight-thread";
import type { Thread } from "../threads/thread";
import type { Turn } from "../threads/turn";
import { CodeActions } from "./CodeActions";
import { DiffView } from "./DiffView";
import { useEnvironment } from "./environment";
import { Notice } from "./Notice";
import { useBundle } from "./use-bundle";

interface Props {
  thread: Thread;
  turn: Turn;
  attempt: string;
  code: string;
  blockIndex: number;
}

/** The notices, diff and buttons below a code block in an answer. */
export function CodeToolbar({ thread, turn, attempt, code, blockIndex }: Props) {
  const { messages } = useEnvironment();
  useObservable(turn);
  const cell = useMemo(() => (thread instanceof HighlightThread ? thread.cell : undefined), []);
  const { module } = useBundle<typeof Diff>("diff", cell !== undefined);
  const diff = useMemo(() => (cell && module ? module.diffSnippet(cell.source, code) : []), [code, module]);
  const record = turn.record.attempt === attempt ? turn.record : turn.record.previous;
  return (
    <>
      {record?.codeNotices?.map(
        ({ text, block }) => block === blockIndex && <Notice key={text} text={text} />,
      )}
      {cell && diff.length > 0 && <DiffView title={messages.diffTitle(cell.number)} lines={diff} />}
      <CodeActions thread={thread} code={code} />
    </>
  );
}
