import type { Action } from "../../protocol";
import type { Messages } from "../messages";
import { useObservable } from "../observable";
import type { HighlightThread } from "../threads/highlight-thread";
import { Composer } from "./Composer";
import { useEnvironment } from "./environment";
import { FactsCard } from "./FactsCard";
import { Icon } from "./Icon";
import { LanguagePicker } from "./LanguagePicker";
import { Turns } from "./Turns";

const MAX_QUOTE_CHARS = 600;

function getFollowUps(action: Action, { followUps: { plainer, example, draw, why, context } }: Messages) {
  if (action === "translate") return [plainer, why, context];
  return action === "critique" ? [plainer, example, why, context] : [plainer, example, draw, why, context];
}

export function HighlightView({ thread }: { thread: HighlightThread }) {
  const { state, messages } = useEnvironment();
  useObservable(thread);
  const { parent, action } = thread;
  const hasAnswer = thread.turns.some(({ record }) => record.text);
  return (
    <>
      <Turns key={thread} thread={thread}>
        {parent && (
          <button type="button" class="eli5-link eli5-back" onClick={() => state.showThread(parent)}>
            <Icon name="back" />
            {thread.highlight.inAnswer ? messages.backToAnswer : messages.backToFindings}
          </button>
        )}
        <Quote thread={thread} />
        <FactsCard thread={thread} />
        {action === "translate" && <LanguagePicker thread={thread} />}
      </Turns>
      <Composer
        thread={thread}
        placeholder={messages.followUpPlaceholder}
        suggestions={hasAnswer && !thread.isRunning ? getFollowUps(action, messages) : []}
      />
    </>
  );
}

function Quote({ thread }: { thread: HighlightThread }) {
  const { messages } = useEnvironment();
  const { text, cell, source, inAnswer, reveal } = thread.highlight;
  const executionCount = cell?.count ? ` [${cell.count}]` : "";
  const cellLabel =
    cell && `${messages.cell(cell.number)}${executionCount}${cell.inOutput ? messages.outputSuffix : ""}`;
  const originLabel = cellLabel ?? (inAnswer ? messages.answerLocation : source.name);
  const openLocation =
    cell && source.open
      ? () => source.open?.({ cell: cell.number, id: cell.id })
      : reveal?.bind(thread.highlight);
  return (
    <div class="eli5-quote">
      {text && (
        <blockquote>{text.length > MAX_QUOTE_CHARS ? `${text.slice(0, MAX_QUOTE_CHARS)}…` : text}</blockquote>
      )}
      {originLabel && (
        <div class="eli5-muted">
          {messages.locationPrefix}{" "}
          {openLocation ? (
            <button type="button" class="eli5-link" onClick={openLocation}>
              {originLabel}
            </button>
          ) : (
            originLabel
          )}
        </div>
      )}
    </div>
  );
}
