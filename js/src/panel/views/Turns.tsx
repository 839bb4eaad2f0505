import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Thread } from "../threads/thread";
import { useAutoScroll } from "./auto-scroll";
import { useEnvironment } from "./environment";
import { TurnView } from "./TurnView";

const TURNS_PER_TASK = 5;

/** Return false while the facts are all that `thread` has, so that the first of them stays in view. */
function hasContentToScrollTo({ turns }: Thread): boolean {
  return turns.some(
    ({ record, needsModel }) => record.question || record.text || (record.error && !needsModel),
  );
}

/** The scrollable region of the panel: `children`, then the turns. */
export function Turns({ thread, children }: { thread: Thread; children?: ComponentChildren }) {
  const { messages } = useEnvironment();
  const { turns } = thread;
  const scrollerRef = useAutoScroll(turns.at(-1), () => hasContentToScrollTo(thread));
  // Render a long thread in batches from its end, to avoid blocking the main thread.
  const [startIndex, setStartIndex] = useState(Math.max(0, turns.length - TURNS_PER_TASK));
  useEffect(() => setStartIndex(Math.max(0, startIndex - TURNS_PER_TASK)), [startIndex]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrollable region must be focusable
    <section ref={scrollerRef} class="eli5-scroll" tabIndex={0} aria-label={messages.threadLabel}>
      <div class="eli5-content">
        {children}
        {turns.slice(startIndex).map((turn) => (
          <TurnView key={turn} thread={thread} turn={turn} />
        ))}
      </div>
    </section>
  );
}
