import { useState } from "preact/hooks";
import { writeClipboard } from "../clipboard";
import { getSourceMessages } from "../messages";
import type { Thread } from "../threads/thread";
import { useEnvironment } from "./environment";

export const FEEDBACK_DURATION_MS = 2000;

/** Return a flag, and a function that sets it for `FEEDBACK_DURATION_MS`. */
function useTemporaryFlag(): [boolean, () => void] {
  const [isSet, setFlag] = useState(false);
  const setTemporarily = () => {
    setFlag(true);
    setTimeout(() => setFlag(false), FEEDBACK_DURATION_MS);
  };
  return [isSet, setTemporarily];
}

/** Return the copy and insert operations for `thread`, and the state that reports their results. */
export function useTextActions(thread: Thread) {
  const { messages, announcer } = useEnvironment();
  const [isCopied, markCopied] = useTemporaryFlag();
  const [isInserted, markInserted] = useTemporaryFlag();
  const [noticeText, setNoticeText] = useState("");

  const showNotice = (text: string) => {
    setNoticeText(text);
    announcer.announce(text);
  };
  const reportSuccess = (setFlag: () => void, text: string) => {
    setNoticeText("");
    setFlag();
    announcer.announce(text);
  };
  const copyText = async (text: string) => {
    if (await writeClipboard(text)) reportSuccess(markCopied, messages.copied);
    else showNotice(messages.copyFailed);
  };
  /** Resolve to whether a cell was inserted. If the source is not writable, copy `text` instead. */
  const insertCell = async (kind: "markdown" | "code", text: string, anchorCellId = thread.anchorCellId) => {
    const { source } = thread;
    if (source.insert?.(kind, text, anchorCellId)) {
      reportSuccess(markInserted, messages.inserted);
      return true;
    }
    const isOnClipboard = await writeClipboard(text);
    showNotice(isOnClipboard ? getSourceMessages(source, messages).onClipboard : messages.copyFailed);
    return false;
  };
  const notice = noticeText && <p class="eli5-notice">{noticeText}</p>;
  return { copyText, isCopied, insertCell, isInserted, showNotice, notice };
}
