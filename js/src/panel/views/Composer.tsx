import { useLayoutEffect, useRef } from "preact/hooks";
import type { Thread } from "../threads/thread";
import { useEnvironment } from "./environment";
import { Icon } from "./Icon";

interface Props {
  thread: Thread;
  placeholder: string;
  suggestions?: { label: string; question: string }[];
}

/** The question input. Typing causes no rerender, because the draft is stored in `thread`. */
export function Composer({ thread, placeholder, suggestions = [] }: Props) {
  const { messages } = useEnvironment();
  const { isRunning } = thread;
  const inputRef = useRef<HTMLTextAreaElement>(null);
  const setDraft = (draft: string) => {
    thread.draft = draft;
    if (inputRef.current) inputRef.current.value = draft;
  };
  useLayoutEffect(() => setDraft(thread.draft), [thread]);

  const submitDraft = (event: Event) => {
    event.preventDefault();
    const question = thread.draft.trim();
    if (!question || thread.isRunning) return;
    setDraft("");
    thread.ask(question);
  };

  return (
    <div class="eli5-composer">
      {suggestions.length > 0 && (
        <fieldset class="eli5-chips" aria-label={messages.suggestions}>
          {suggestions.map(({ label, question }) => (
            <button key={label} type="button" onClick={() => thread.ask(question)}>
              {label}
            </button>
          ))}
        </fieldset>
      )}
      <form onSubmit={submitDraft}>
        <textarea
          ref={inputRef}
          class="eli5-input"
          rows={1}
          dir="auto"
          placeholder={placeholder}
          aria-label={placeholder}
          onInput={({ currentTarget }) => {
            thread.draft = currentTarget.value;
          }}
        />
        {/* Send and Stop are one element, so that it keeps the focus when an answer ends. */}
        <button
          type="button"
          class={isRunning ? "eli5-link" : "eli5-tool"}
          aria-label={isRunning ? messages.stop : messages.send}
          onClick={isRunning ? () => thread.stop() : submitDraft}
        >
          <Icon name={isRunning ? "stop" : "send"} />
          {isRunning && messages.stop}
        </button>
      </form>
    </div>
  );
}
