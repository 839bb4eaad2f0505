import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { listFencedBlocks } from "../../render";
import { createCitationResolver } from "../citations";
import { describeFailedRetry, describeOutcome } from "../messages";
import { useObservable } from "../observable";
import type { Thread } from "../threads/thread";
import type { Turn } from "../threads/turn";
import { Answer } from "./Answer";
import { useEnvironment } from "./environment";
import { ModelSetup } from "./ModelSetup";
import { Notice } from "./Notice";
import { Traces } from "./Traces";
import { TurnFooter } from "./TurnFooter";

/** Return the text of the answer in `article` for a screen reader, without diagrams and toolbars. */
function getSpokenText(article: HTMLElement | null): string | undefined {
  const clone = article?.querySelector(".eli5-answer")?.cloneNode(true) as HTMLElement | undefined;
  for (const element of clone?.querySelectorAll(".eli5-figure, .eli5-code-bar") ?? []) element.remove();
  for (const block of clone?.querySelectorAll("p, li, pre, td, th") ?? []) block.append(" ");
  return clone?.textContent.trim();
}

export function TurnView({ thread, turn }: { thread: Thread; turn: Turn }) {
  const { messages, announcer } = useEnvironment();
  useObservable(turn);
  const articleRef = useRef<HTMLElement>(null);
  const { record, isRunning, progress } = turn;
  const { previous, failedRetry, codeNotices } = record;
  const needsModel = turn.needsModel && thread.canChooseModel;
  const resolveCitation = useMemo(() => {
    const getTargets = () =>
      thread.turns
        .slice(0, thread.turns.indexOf(turn) + 1)
        .reverse()
        .flatMap(({ record: { places, previous } }) => (previous ? [places, previous.places] : places));
    return createCitationResolver(thread.source, getTargets);
  }, [thread, thread.source, turn]);
  const outcome = describeOutcome(record, messages);
  const retryOutcome = failedRetry && describeFailedRetry(failedRetry, messages);

  const wasRunningRef = useRef(isRunning);
  useLayoutEffect(() => {
    if (wasRunningRef.current && !isRunning) {
      const lines = [getSpokenText(articleRef.current), ...record.notices, outcome];
      announcer.announce(retryOutcome ?? lines.filter(Boolean).join("\n"));
    }
    wasRunningRef.current = isRunning;
  }, [isRunning]);

  // A notice that a code block's toolbar displays is not repeated below the answer.
  const [toolbarNotices, setToolbarNotices] = useState<string[]>();
  useLayoutEffect(() => {
    const answer = [...(articleRef.current?.querySelectorAll(".eli5-answer") ?? [])].at(-1);
    const blocks = codeNotices && answer ? listFencedBlocks(answer) : [];
    const displayed = codeNotices?.filter(({ block }) => blocks[block]?.querySelector(".eli5-code-bar"));
    setToolbarNotices(displayed?.map(({ text }) => text));
  }, [codeNotices, isRunning]);

  const answerProps = { thread, turn, resolveCitation };
  return (
    <article ref={articleRef} class="eli5-turn" data-status={record.status}>
      {record.question && (
        <p class="eli5-question" dir="auto">
          {record.question}
        </p>
      )}
      {previous && <Answer key={previous.attempt} record={previous} {...answerProps} />}
      {previous && <p class="eli5-heading eli5-retrying">{messages.retryTitle}</p>}
      {record.traces.length > 0 && <Traces thread={thread} turn={turn} resolveCitation={resolveCitation} />}
      <Answer key={record.attempt} record={record} {...answerProps} />
      {isRunning && !record.text.trim() && (
        <div class="eli5-waiting eli5-muted">
          <p>{progress?.text ?? messages.waitingForModel}</p>
          {progress?.fraction != null && (
            <progress class="eli5-meter" value={progress.fraction} aria-label={progress.text} />
          )}
        </div>
      )}
      {record.notices.map((text) => !toolbarNotices?.includes(text) && <Notice key={text} text={text} />)}
      {needsModel ? (
        <ModelSetup thread={thread} turn={turn} reason={retryOutcome ?? outcome} />
      ) : (
        <>
          {outcome && <Notice text={outcome} isError={record.status !== "stopped"} />}
          {retryOutcome && <Notice text={retryOutcome} isError={failedRetry?.status !== "stopped"} />}
        </>
      )}
      {!isRunning && (!needsModel || failedRetry) && <TurnFooter thread={thread} turn={turn} />}
    </article>
  );
}
