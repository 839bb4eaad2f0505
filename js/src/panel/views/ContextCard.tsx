import { useState } from "preact/hooks";
import type { Snapshot } from "../../protocol";
import { getCapabilities } from "../capabilities";
import type { StoredThread } from "../threads/stored-thread";
import { Diagram } from "./Diagram";
import { Disclosure } from "./Disclosure";
import { useEnvironment } from "./environment";
import { ModelName } from "./ModelName";
import { SentRequests } from "./SentRequests";
import { useSnapshot } from "./snapshot";

const joinLabels = (...labels: unknown[]) => labels.filter(Boolean).join(" · ");

/** A summary of what a question about the entire source would send. It calls no model. */
export function ContextCard({ thread }: { thread: StoredThread }) {
  const { messages } = useEnvironment();
  const [isPreviewOpen, setPreviewOpen] = useState(false);
  const { elementRef, snapshot, kernel, error } = useSnapshot(thread, isPreviewOpen);
  const { source } = thread;
  const kernelStatus =
    kernel?.status && (kernel.status === "none" ? messages.noKernel : messages.kernelStatus(kernel.status));
  const model = snapshot?.model;
  const modelLabel = model && joinLabels(model.name, model.window && messages.contextWindow(model.window));
  return (
    <section ref={elementRef} class="eli5-context-card eli5-card" aria-label={messages.contextTitle}>
      <h3 class="eli5-heading">{joinLabels(source.name, kernelStatus)}</h3>
      {snapshot ? (
        <>
          <ContentSummary snapshot={snapshot} />
          <BudgetMeter snapshot={snapshot} />
          <p class="eli5-muted">
            <ModelName thread={thread} name={modelLabel ?? undefined} />
          </p>
          <div class="eli5-actions">
            {getCapabilities(source).canCheck && (
              <button type="button" class="eli5-link" onClick={() => thread.startCheck()}>
                {messages.checkNotebook}
              </button>
            )}
            <button
              type="button"
              class="eli5-link"
              aria-expanded={isPreviewOpen}
              onClick={() => setPreviewOpen(!isPreviewOpen)}
            >
              {messages.requestPreviewTitle}
            </button>
          </div>
          {isPreviewOpen && snapshot.sent && (
            <SentRequests requests={[snapshot.sent]} label={messages.requestPreviewTitle} />
          )}
          {snapshot.diagram && (
            <Disclosure summary={messages.notebookMap}>
              <Diagram source={snapshot.diagram} />
            </Disclosure>
          )}
        </>
      ) : (
        <p class={error ? "eli5-problem" : "eli5-muted"}>{error ?? messages.loadingContext}</p>
      )}
    </section>
  );
}

function ContentSummary({ snapshot }: { snapshot: Snapshot }) {
  const { messages } = useEnvironment();
  const { cells, errors, edited, outOfOrder, isHistoryComplete, details } = snapshot;
  if (details)
    return (
      <dl>
        {details.map(({ label, value }) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    );
  const cellCount = cells.code + cells.markdown + cells.raw;
  if (!cellCount) return null;
  const warnings = joinLabels(
    edited && messages.editedCellCount(edited),
    outOfOrder && messages.outOfOrderCellCount(outOfOrder),
  );
  return (
    <>
      <p>
        {messages.cellCount(cellCount)}{" "}
        <span class="eli5-muted">({messages.cellTypes(cells.code, cells.markdown)})</span>
        {errors > 0 && ` · ${messages.errorCount(errors)}`}
        {warnings && " · "}
        <span class="eli5-stale">{warnings}</span>
      </p>
      {!isHistoryComplete && cells.code > 0 && <p class="eli5-muted">{messages.historyIncomplete}</p>}
    </>
  );
}

function BudgetMeter({ snapshot: { chars, budget, omitted, masked, details } }: { snapshot: Snapshot }) {
  const { messages } = useEnvironment();
  const fraction = budget ? chars / budget : 0;
  const usage = messages.budgetUsage(Math.ceil(fraction * 100));
  const omissions = joinLabels(
    omitted.cells && messages.omittedCells(omitted.cells),
    omitted.clipped && messages.truncatedOutputs(omitted.clipped),
    omitted.images && messages.omittedImages(omitted.images),
  );
  return (
    <>
      <progress class="eli5-meter" value={fraction} aria-label={usage} />
      <p class="eli5-muted">
        {joinLabels(
          usage,
          !details && (omissions || messages.nothingOmitted),
          masked && messages.maskedSecretCount(masked),
        )}
      </p>
    </>
  );
}
