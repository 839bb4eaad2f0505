import { useEffect, useState } from "preact/hooks";
import type { SentRequest } from "../../protocol";
import { StoredThread } from "../threads/stored-thread";
import type { Thread } from "../threads/thread";
import type { Turn } from "../threads/turn";
import { useEnvironment } from "./environment";

const MASK_PLACEHOLDER = "[MASKED]";

export function TurnRequests({ thread, turn }: { thread: Thread; turn: Turn }) {
  const { messages } = useEnvironment();
  const { meta, status } = turn.record;
  const shouldFetch = thread instanceof StoredThread && !turn.sentRequests.length && !turn.isLocal;
  const [requests, setRequests] = useState(shouldFetch ? undefined : turn.sentRequests);
  useEffect(() => {
    if (shouldFetch) thread.fetchSentRequests(turn).then(setRequests, () => setRequests([]));
  }, []);

  if (!requests) return <p class="eli5-muted">{messages.loadingContext}</p>;
  const wasRejected = turn.isLocal && status === "failed";
  const emptyMessage = wasRejected ? messages.nothingSent : messages.unknownRequestNotice;
  return (
    <>
      {meta?.cached && <p class="eli5-muted">{messages.cachedRequestNotice}</p>}
      {requests.length > 0 && <SentRequests requests={requests} label={messages.sentRequestsTitle} />}
      {!requests.length && !meta?.cached && <p class="eli5-muted">{emptyMessage}</p>}
    </>
  );
}

export function SentRequests({ requests, label }: { requests: SentRequest[]; label: string }) {
  const { messages } = useEnvironment();
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrollable region must be focusable
    <section class="eli5-sent" tabIndex={0} aria-label={label}>
      {requests.map((request, index) => (
        <div key={request}>
          {requests.length > 1 && <h3>{messages.requestTitle(index + 1, requests.length)}</h3>}
          <details>
            <summary class="eli5-heading">{messages.messageRoles.system}</summary>
            <pre>{request.system}</pre>
          </details>
          {request.tools.length > 0 && (
            <MaskedText title={messages.toolDefinitionsTitle} text={request.tools.join(", ")} />
          )}
          {request.messages.map((message) => {
            const { role, text, images, calls = [] } = message;
            const lines = [text, ...calls.map((call) => `${call.name}(${call.arguments})`)].filter(Boolean);
            const title = [
              messages.messageRoles[role] ?? role,
              images && messages.unmaskedImageCount(images),
            ].filter(Boolean);
            return <MaskedText key={message} title={title.join(" + ")} text={lines.join("\n")} />;
          })}
        </div>
      ))}
    </section>
  );
}

function MaskedText({ title, text }: { title?: string; text: string }) {
  const [firstSegment, ...otherSegments] = text.split(MASK_PLACEHOLDER);
  return (
    <>
      <p class="eli5-heading">{title}</p>
      <pre>
        {firstSegment}
        {otherSegments.map((segment) => (
          <>
            <mark>{MASK_PLACEHOLDER}</mark>
            {segment}
          </>
        ))}
      </pre>
    </>
  );
}
