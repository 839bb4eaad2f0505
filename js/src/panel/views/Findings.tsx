import { useEffect } from "preact/hooks";
import type { Highlight } from "../../host";
import { useObservable } from "../observable";
import type { NotebookCheck } from "../threads/notebook-check";
import type { StoredThread } from "../threads/stored-thread";
import { useEnvironment } from "./environment";
import { FactView } from "./FactView";
import { IconButton } from "./Icon";
import { Notice } from "./Notice";

/** The result of "Check the notebook". */
export function Findings({ thread, check }: { thread: StoredThread; check: NotebookCheck }) {
  const { state, messages, announcer } = useEnvironment();
  useObservable(check);
  const { findings, context, error } = check;
  const summary = findings && messages.findingCount(findings.length);
  useEffect(() => announcer.announce(summary ?? error ?? ""), [summary, error]);

  const explainFinding = (highlight: Highlight) => {
    const findingThread = state.createThread("critique", highlight, thread);
    findingThread.ask("");
    state.showThread(findingThread);
  };

  return (
    <section
      class="eli5-findings eli5-card"
      aria-label={messages.checkNotebook}
      aria-busy={!findings && !error}
    >
      <header>
        <h3 class="eli5-heading">{summary ?? (error ? messages.checkNotebook : messages.checking)}</h3>
        <IconButton name="close" label={messages.hideFindings} onClick={() => thread.closeCheck()} />
      </header>
      {error && <Notice text={error} isError />}
      {findings?.length === 0 && <p class="eli5-muted">{messages.noFindings}</p>}
      {findings && findings.length > 0 && (
        <ol>
          {findings.map((finding) => {
            const highlight = check.createHighlight(finding);
            return (
              <li key={finding} class="eli5-fact-group" data-role={finding.role}>
                <FactView
                  fact={finding}
                  thread={thread}
                  cells={context.cells}
                  renderHeader={(locationLink) => (
                    <div class="eli5-actions">
                      {locationLink}
                      <span class="eli5-muted">{finding.rule}</span>
                      {highlight && (
                        <button type="button" class="eli5-link" onClick={() => explainFinding(highlight)}>
                          {messages.actions.explain}
                        </button>
                      )}
                    </div>
                  )}
                />
              </li>
            );
          })}
        </ol>
      )}
    </section>
  );
}
