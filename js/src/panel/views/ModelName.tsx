import type { Thread } from "../threads/thread";
import type { Turn } from "../threads/turn";
import { useEnvironment } from "./environment";

interface Props {
  thread: Thread;
  name?: string;
  /** The turn to retry after a model is saved. */
  failedTurn?: Turn;
}

/** A button that opens the set-up card, labelled `name` or "Choose a model". Text if there is no choice. */
export function ModelName({ thread, name, failedTurn }: Props) {
  const { state, messages } = useEnvironment();
  if (!thread.canChooseModel) return <span>{name}</span>;
  return (
    <button
      type="button"
      class={name ? "eli5-text-button" : "eli5-link"}
      title={messages.chooseModel}
      onClick={() => state.setSubview({ kind: "model", source: thread.source, failedTurn })}
    >
      {name ?? messages.chooseModel}
    </button>
  );
}
