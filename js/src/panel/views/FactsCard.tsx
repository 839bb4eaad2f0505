import { render } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Fact } from "../../protocol";
import type { Messages } from "../messages";
import { useObservable } from "../observable";
import type { Analysis } from "../threads/analysis";
import type { HighlightThread } from "../threads/highlight-thread";
import { Diagram } from "./Diagram";
import { Disclosure } from "./Disclosure";
import { Environment, useEnvironment } from "./environment";
import { type FactScope, FactView } from "./FactView";
import { RuntimeValuesHint } from "./RuntimeValuesHint";

const MIN_EXPANDED_DIAGRAM_STEPS = 3;

/** Each card is a Preact root of its own, so that it can be rendered before its thread is displayed. */
const renderedCards = new WeakMap<Analysis, { container: HTMLElement; messages: Messages }>();

export function FactsCard({ thread }: { thread: HighlightThread }) {
  const environment = useEnvironment();
  const { messages } = environment;
  const slotRef = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const card = renderedCards.get(thread.analysis);
    const container = card?.container ?? document.createElement("div");
    if (card?.messages !== messages) {
      renderedCards.set(thread.analysis, { container, messages });
      render(
        <Environment.Provider value={environment}>
          <CardContent thread={thread} />
        </Environment.Provider>,
        container,
      );
    }
    slotRef.current?.replaceChildren(container);
  }, [thread, messages]);
  return <div ref={slotRef} class="eli5-facts-slot" />;
}

function CardContent({ thread }: { thread: HighlightThread }) {
  const { messages } = useEnvironment();
  const { analysis } = thread;
  useObservable(analysis);
  const { result, context, error } = analysis;
  const noLive = result?.wantsLive ? context?.noLive : undefined;
  // If the first `look` failed, `ask` fails for the same reason and displays the error.
  if (!result || !(result.facts.length || noLive || error)) return null;
  const scope = { thread, cells: context?.cells, citationTargets: result.places };
  const foldedFacts = result.facts.filter(({ folded }) => folded);
  return (
    <section class="eli5-facts eli5-card" aria-label={messages.factsTitle}>
      <h3 class="eli5-heading">{messages.factsTitle}</h3>
      <FactGroups facts={result.facts.filter(({ folded }) => !folded)} scope={scope} />
      {foldedFacts.length > 0 && (
        <details>
          <summary>{messages.foldedFacts(foldedFacts.length)}</summary>
          <FactGroups facts={foldedFacts} scope={scope} />
        </details>
      )}
      {error && <p class="eli5-muted">{messages.factsFailed(error)}</p>}
      {!error && result.pending && <p class="eli5-muted">{messages.loadingFacts}</p>}
      {noLive && <RuntimeValuesHint thread={thread} reason={noLive} />}
    </section>
  );
}

/** One section per role, in the order of `facts`. */
function FactGroups({ facts, scope }: { facts: Fact[]; scope: FactScope }) {
  const { messages } = useEnvironment();
  // Below the meaning of a term, the diagram of a short origin only pushes that meaning out of view.
  const isDiagramCollapsed =
    facts.some(({ role }) => role === "meaning") &&
    facts.filter(({ role }) => role === "origin").length < MIN_EXPANDED_DIAGRAM_STEPS;
  const renderDiagram = (source: string) =>
    isDiagramCollapsed ? (
      <Disclosure key={source} summary={messages.originDiagram}>
        <Diagram source={source} />
      </Disclosure>
    ) : (
      <Diagram key={source} source={source} />
    );
  return [...new Set(facts.map(({ role }) => role))].map((role) => {
    const group = facts.filter((fact) => fact.role === role);
    const views = group.map((fact) => <FactView key={fact.text} fact={fact} {...scope} />);
    const isOrigin = role === "origin";
    return (
      <section key={role} class={`eli5-fact-group${isOrigin ? " eli5-origin" : ""}`} data-role={role}>
        {role !== "context" && <h4>{messages.factRoles[role]}</h4>}
        {isOrigin ? (
          <ol>
            {views.map((view) => (
              <li key={view.key}>{view}</li>
            ))}
          </ol>
        ) : (
          views
        )}
        {group.map(({ diagram }) => diagram && renderDiagram(diagram))}
      </section>
    );
  });
}
