import { useState } from "preact/hooks";
import type { Thread } from "../threads/thread";
import type { Turn } from "../threads/turn";
import { useEnvironment } from "./environment";
import { MergeButton } from "./MergeButton";
import { ModelName } from "./ModelName";
import { TurnRequests } from "./SentRequests";
import { useTextActions } from "./text-actions";

interface Props {
  thread: Thread;
  turn: Turn;
}

/** The buttons and the metadata of a turn that has ended. */
export function TurnFooter({ thread, turn }: Props) {
  const { messages } = useEnvironment();
  const actions = useTextActions(thread);
  const [areRequestsOpen, setRequestsOpen] = useState(false);
  const { text } = turn.record;
  return (
    <div class="eli5-footer">
      <div class="eli5-actions">
        {text && thread.canInsert && <MergeButton thread={thread} turn={turn} actions={actions} />}
        {text && (
          <button type="button" class="eli5-link" onClick={() => actions.copyText(text)}>
            {actions.isCopied ? messages.copied : messages.copy}
          </button>
        )}
        <button
          type="button"
          class="eli5-link"
          disabled={thread.isRunning}
          onClick={() => thread.retry(turn)}
        >
          {messages.retry}
        </button>
        <button
          type="button"
          class="eli5-link"
          aria-expanded={areRequestsOpen}
          onClick={() => setRequestsOpen(!areRequestsOpen)}
        >
          {messages.sentRequestsTitle}
        </button>
      </div>
      <AnswerMetadata thread={thread} turn={turn} />
      {actions.notice}
      {areRequestsOpen && <TurnRequests thread={thread} turn={turn} />}
    </div>
  );
}

function AnswerMetadata({ thread, turn }: Props) {
  const { messages } = useEnvironment();
  const { meta, done, status } = turn.record;
  const model = done?.model ?? meta?.model;
  const labels = [
    meta?.builtin && messages.builtinModel,
    meta?.cached ? messages.cachedAnswer : done && messages.seconds(Math.max(0.1, done.ms / 1000).toFixed(1)),
    !meta?.cached && done?.usage.output && messages.tokenUsage(done.usage.input, done.usage.output),
    meta?.small && messages.smallModel,
  ].filter(Boolean);
  const failedTurn = status === "failed" ? turn : undefined;
  const isInOverlay = thread.action === "btw";
  return (
    <p class="eli5-muted">
      {isInOverlay
        ? model
        : (model || failedTurn) && <ModelName thread={thread} name={model} failedTurn={failedTurn} />}
      {labels.map((label) => ` · ${label}`)}
    </p>
  );
}
