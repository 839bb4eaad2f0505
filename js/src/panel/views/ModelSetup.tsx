import { useState } from "preact/hooks";
import { useObservable } from "../observable";
import { HighlightThread } from "../threads/highlight-thread";
import type { Thread } from "../threads/thread";
import type { Turn } from "../threads/turn";
import { useEnvironment } from "./environment";
import { LazySetupCard } from "./LazySetupCard";
import { Notice } from "./Notice";

interface Props {
  thread: Thread;
  turn: Turn;
  /** The core's message about the missing model. */
  reason?: string;
}

/** The set-up card for a turn that needs a model. It is one line if the facts answer the question. */
export function ModelSetup({ thread, turn, reason }: Props) {
  const { messages } = useEnvironment();
  const [isExpanded, setExpanded] = useState(false);
  const canFactsAnswer = !turn.record.question && ["explain", "critique"].includes(thread.action);
  const analysis = canFactsAnswer && thread instanceof HighlightThread ? thread.analysis : undefined;
  useObservable(analysis);

  if (analysis?.isLoading) return null;
  if (analysis?.hasAnswer && !isExpanded)
    return (
      <p class="eli5-muted eli5-setup-line">
        <button type="button" class="eli5-link" onClick={() => setExpanded(true)}>
          {messages.chooseModel}
        </button>
        {messages.chooseModelPurpose}
      </p>
    );
  return (
    <>
      {reason && !isExpanded && <Notice text={reason} />}
      <LazySetupCard transport={thread.source.transport} onSaved={() => thread.retry(turn)} />
    </>
  );
}
