import { getTitle } from "../messages";
import { useObservable } from "../observable";
import { HighlightThread } from "../threads/highlight-thread";
import { StoredThread } from "../threads/stored-thread";
import { useEnvironment } from "./environment";
import { Header } from "./Header";
import { HighlightView } from "./HighlightView";
import { IconButton } from "./Icon";
import { LazySetupCard } from "./LazySetupCard";
import { StoredThreadButtons, StoredView } from "./StoredView";

export function PanelView({ onClose }: { onClose?(): void }) {
  const { state, messages } = useEnvironment();
  useObservable(state);
  const { thread, subview, recentThreads } = state;
  const closeSubview = () => state.setSubview(undefined);

  if (subview)
    return (
      <>
        <Header
          title={subview.kind === "model" ? messages.chooseModel : messages.recentThreads}
          onClose={onClose}
        >
          <IconButton name="back" label={messages.back} onClick={closeSubview} />
        </Header>
        <div class="eli5-scroll eli5-content">
          {subview.kind === "model" ? (
            <LazySetupCard
              transport={subview.source.transport}
              onSaved={() => state.handleModelSaved()}
              onCancel={closeSubview}
            />
          ) : (
            <RecentThreads />
          )}
        </div>
      </>
    );

  return (
    <>
      <Header title={getTitle(thread, messages)} onClose={onClose}>
        {thread instanceof HighlightThread && (
          <button
            type="button"
            class="eli5-tool eli5-truncated"
            onClick={() => state.showThread(state.getStoredThread(thread.source))}
          >
            <span>{messages.askSource[thread.source.kind]}</span>
          </button>
        )}
        {thread instanceof StoredThread && <StoredThreadButtons key={thread} thread={thread} />}
        {recentThreads.some((other) => other !== thread) && (
          <IconButton
            name="recent"
            label={messages.recentThreads}
            onClick={() => state.setSubview({ kind: "recent" })}
          />
        )}
      </Header>
      {thread instanceof HighlightThread && <HighlightView thread={thread} />}
      {thread instanceof StoredThread && <StoredView thread={thread} />}
      {!thread && <p class="eli5-empty">{messages.emptyPanel}</p>}
    </>
  );
}

function RecentThreads() {
  const { state, messages } = useEnvironment();
  return (
    <ul class="eli5-recent">
      {state.recentThreads.map((thread) => (
        <li key={thread}>
          <button
            type="button"
            aria-current={thread === state.thread}
            onClick={() => state.showThread(thread)}
          >
            <span>{thread.quote.slice(0, 200)}</span>
            <span class="eli5-muted">
              {getTitle(thread, messages)} · {thread.source.name}
            </span>
          </button>
        </li>
      ))}
    </ul>
  );
}
