/** The DSH services that the Python process may call. None writes to a session. */

function toMessage({ data }) {
  const { role, content, source, toolCallId, isError } = data.message ?? data;
  return { role, content, source: source?.kind ?? null, toolCallId, isError };
}

export function createServices(ctx) {
  return {
    async *session({ id, withMessages }, signal) {
      const observed = await ctx.sessionQuery.observeSession(id, { signal });
      try {
        const { modelSelection, todos, goal, tokenUsage } = observed.projections?.values ?? {};
        yield {
          cwd: observed.header.cwd,
          agent: ctx.agents.get(id)?.status ?? "stored",
          views: { modelSelection, todos, goal, tokenUsage },
          compactions: observed.events.filter(({ type }) => type === "compaction/summary").length,
          messages: withMessages ? (await ctx.sessionQuery.readSurface(id)).events.map(toMessage) : [],
        };
      } finally {
        observed[Symbol.dispose]();
      }
    },
    async *defaultRoute() {
      yield ctx.agentDefaultModel.currentSelection();
    },
    async *modelInfo({ provider, model }, signal) {
      yield await ctx.llm.resolveModelInfo(provider, model, signal);
    },
    generate: (options, signal) => ctx.llm.stream({ ...options, signal }),
  };
}

/** Return the request body, or null if it exceeds `limit` bytes. At most `limit` bytes are buffered. */
export async function readBody(request, limit) {
  const chunks = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= limit) chunks.push(chunk);
  }
  return size > limit ? null : Buffer.concat(chunks).toString();
}
