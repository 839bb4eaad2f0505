import { useLayoutEffect } from "preact/hooks";
import { useObservable } from "../observable";
import type { Thread } from "../threads/thread";
import { Composer } from "./Composer";
import { useEnvironment } from "./environment";
import { Header } from "./Header";
import { Turns } from "./Turns";

interface Props {
  thread: Thread;
  dialog: HTMLDialogElement;
  onClose(): void;
}

export function OverlayView({ thread, dialog, onClose }: Props) {
  const { messages } = useEnvironment();
  useObservable(thread);
  const [turn] = thread.turns;
  // The question was removed from its cell, so after a failure it returns to the input, where Space is text.
  const hasFailed = turn?.record.status === "failed" && !(turn.needsModel && thread.canChooseModel);
  const hasInput = !turn || hasFailed;
  if (hasFailed) thread.draft ||= turn.record.question;
  useLayoutEffect(
    () => (dialog.querySelector("textarea") ?? dialog).focus(),
    [hasInput, turn?.record.attempt],
  );
  return (
    <>
      <Header title={messages.actions.btw} onClose={onClose} />
      {turn && <Turns thread={thread} />}
      {hasInput && <Composer thread={thread} placeholder={messages.singleQuestionPlaceholder} />}
      <p class="eli5-hint eli5-muted">{hasInput ? messages.btwInputHint : messages.btwHint}</p>
    </>
  );
}
