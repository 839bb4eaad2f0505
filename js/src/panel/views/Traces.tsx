import type { Trace } from "../../protocol";
import type { CitationResolver } from "../../render";
import { getSourceMessages } from "../messages";
import type { Thread } from "../threads/thread";
import type { Turn } from "../threads/turn";
import { useEnvironment } from "./environment";
import { Icon } from "./Icon";

/** `path`, `path:first-last` or `path:first+`. */
const READ_FILE_TARGET = /^(.*?)(?::(\d+)(?:-\d+|\+)?)?$/s;

interface Props {
  thread: Thread;
  turn: Turn;
  resolveCitation: CitationResolver;
}

export function Traces({ thread, turn, resolveCitation }: Props) {
  const { state, messages, host } = useEnvironment();
  const { traces } = turn.record;
  const areRowsAllowed = state.session.dataRowKeys.has(thread.source.key);
  const allowRowsAndRetry = () => {
    state.setDataRowsAllowed(thread.source, true);
    thread.stop();
    thread.retry(turn);
  };
  return (
    <details class="eli5-trace" open>
      <summary>
        {messages.toolCallsTitle} · {traces.length}
      </summary>
      <ul>
        {traces.map((trace) => (
          <TraceRow key={trace} trace={trace} resolveCitation={resolveCitation} />
        ))}
      </ul>
      {areRowsAllowed ? (
        <p class="eli5-muted">
          {getSourceMessages(thread.source, messages).rowsAllowed}{" "}
          <button
            type="button"
            class="eli5-link"
            onClick={() => state.setDataRowsAllowed(thread.source, false)}
          >
            {messages.undo}
          </button>
        </p>
      ) : (
        !host.isVisitor &&
        traces.some(({ reason }) => reason === "DATA_ROWS") && (
          <button type="button" class="eli5-link" onClick={allowRowsAndRetry}>
            {getSourceMessages(thread.source, messages).allowRows}
          </button>
        )
      )}
    </details>
  );
}

function TraceRow({ trace, resolveCitation }: { trace: Trace; resolveCitation: CitationResolver }) {
  const { messages } = useEnvironment();
  const { tool, target, ok, detail, reason } = trace;
  const [, path = "", line = 1] = READ_FILE_TARGET.exec(target) ?? [];
  const openLocation = ok && tool === "read_file" ? resolveCitation({ path, line: Number(line) }) : undefined;
  const summary = messages.toolErrorSummaries[reason ?? ""];
  const explanation = summary && detail ? `${summary} (${detail})` : (detail ?? summary ?? reason);
  return (
    <li class={ok ? undefined : "eli5-problem"}>
      <Icon name={ok ? "ok" : "close"} />
      <span>
        {messages.toolLabels[tool] ?? tool}{" "}
        {openLocation ? (
          <button type="button" class="eli5-link" onClick={openLocation}>
            {target}
          </button>
        ) : (
          target
        )}
        {!ok && <span class="eli5-unseen"> {messages.toolCallFailed}</span>}
        {explanation && `: ${explanation}`}
      </span>
    </li>
  );
}
