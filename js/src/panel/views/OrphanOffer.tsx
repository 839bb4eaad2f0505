import type { OrphanThread, StoredThread } from "../threads/stored-thread";
import { ConfirmButton } from "./ConfirmButton";
import { Disclosure } from "./Disclosure";
import { useEnvironment } from "./environment";

/** Offer a stored thread that may belong to another notebook of the same name. */
export function OrphanOffer({ thread, orphan }: { thread: StoredThread; orphan: OrphanThread }) {
  const { messages } = useEnvironment();
  const { reason, questions } = orphan;
  return (
    <div class="eli5-notice eli5-orphan">
      <p>{messages.orphan[reason]}</p>
      <Disclosure summary={messages.questionCount(questions.length)}>
        <ul>
          {questions.map((question, index) => (
            <li key={index}>{question}</li>
          ))}
        </ul>
      </Disclosure>
      <div class="eli5-actions">
        <button type="button" class="eli5-link" onClick={() => thread.adoptOrphan(orphan)}>
          {messages.adoptOrphan}
        </button>
        <button type="button" class="eli5-link" onClick={() => thread.dismissOrphan(orphan)}>
          {messages.dismissOrphan}
        </button>
        <ConfirmButton
          class="eli5-link"
          label={messages.deleteOrphan}
          confirmLabel={messages.confirmDeleteOrphan}
          onConfirm={() => thread.deleteOrphan(orphan)}
        />
      </div>
    </div>
  );
}
