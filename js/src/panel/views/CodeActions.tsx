import { getSourceMessages } from "../messages";
import type { Thread } from "../threads/thread";
import { useEnvironment } from "./environment";
import { useTextActions } from "./text-actions";

interface Props {
  thread: Thread;
  code: string;
  /** The id of the cell to insert below, if it is not the thread's. */
  anchorCellId?: string;
}

/** The "Insert as cell" and "Copy" buttons for `code`. */
export function CodeActions({ thread, code, anchorCellId }: Props) {
  const { messages } = useEnvironment();
  const { copyText, isCopied, insertCell, isInserted, notice } = useTextActions(thread);
  return (
    <>
      <div class="eli5-actions">
        {thread.canInsert && (
          <button
            type="button"
            class="eli5-link"
            disabled={isInserted}
            onClick={() => insertCell("code", code, anchorCellId)}
          >
            {isInserted ? messages.inserted : getSourceMessages(thread.source, messages).insert}
          </button>
        )}
        <button type="button" class="eli5-link" onClick={() => copyText(code)}>
          {isCopied ? messages.copied : messages.copy}
        </button>
      </div>
      {notice}
    </>
  );
}
