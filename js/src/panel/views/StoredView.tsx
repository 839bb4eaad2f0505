import { describeOutcome, type Messages } from "../messages";
import { useObservable } from "../observable";
import type { StoredThread } from "../threads/stored-thread";
import { Composer } from "./Composer";
import { ConfirmButton } from "./ConfirmButton";
import { ContextCard } from "./ContextCard";
import { useEnvironment } from "./environment";
import { Findings } from "./Findings";
import { IconButton } from "./Icon";
import { Notice } from "./Notice";
import { OrphanOffer } from "./OrphanOffer";
import { Turns } from "./Turns";
import { useTextActions } from "./text-actions";

/** The view of "Ask the notebook". */
export function StoredView({ thread }: { thread: StoredThread }) {
  const { messages } = useEnvironment();
  useObservable(thread);
  const { storageErrors, stopError, source, orphans, check } = thread;
  const isEmpty = thread.turns.length === 0;
  return (
    <>
      <ContextCard key={source} thread={thread} />
      {check && <Findings key={check} thread={thread} check={check} />}
      {orphans.map((orphan) => (
        <OrphanOffer key={orphan.store.key} thread={thread} orphan={orphan} />
      ))}
      <Turns key={thread} thread={thread}>
        {isEmpty && !check && <p class="eli5-empty">{messages.emptyStoredThread}</p>}
      </Turns>
      {[...storageErrors].sort().map((error) => (
        <Notice key={error} text={messages.storageErrors[error]} />
      ))}
      {stopError && <Notice text={messages.stopFailed(stopError)} />}
      <Composer
        thread={thread}
        placeholder={messages.questionPlaceholder(source.name)}
        suggestions={isEmpty ? messages.initialQuestions.map((label) => ({ label, question: label })) : []}
      />
    </>
  );
}

function formatThreadMarkdown({ source, turns }: StoredThread, messages: Messages): string {
  const blocks = turns.flatMap((turn) => {
    const record = turn.record.previous ?? turn.record;
    const notices = [...record.notices, describeOutcome(record, messages)].map((text) => text && `*${text}*`);
    return [record.question.replace(/^/gm, "> "), record.text.trim(), ...notices].filter(Boolean);
  });
  return `${[`# ${source.name}`, ...blocks].join("\n\n")}\n`;
}

/** The header's buttons for a stored thread. */
export function StoredThreadButtons({ thread }: { thread: StoredThread }) {
  const { messages } = useEnvironment();
  useObservable(thread);
  const { copyText, isCopied, notice } = useTextActions(thread);
  if (!thread.turns.length) return null;
  return (
    <>
      <ConfirmButton
        class="eli5-tool"
        label={messages.clear}
        confirmLabel={messages.confirmClear}
        onConfirm={() => thread.clear()}
      />
      <IconButton
        name={isCopied ? "ok" : "copy"}
        label={messages.copyThread}
        onClick={() => copyText(formatThreadMarkdown(thread, messages))}
      />
      {notice}
    </>
  );
}
