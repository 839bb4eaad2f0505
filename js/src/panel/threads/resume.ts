import type { AnswerEvent, Transport } from "../../protocol";
import { toRouteError } from "../failure";

const RETRY_DELAYS_MS = [500, 1500, 3000];
export const STATUS_JOB_NOT_FOUND = 404;

/**
 * Yield each event of the job `jobId` once, reconnecting when the connection drops. Start with
 * `initialStream`, or else replay the job. End early if the job has expired or the core stays unreachable.
 */
export async function* streamWithReconnect(
  jobs: NonNullable<Transport["kept"]>,
  jobId: string,
  signal: AbortSignal,
  initialStream?: AsyncIterable<AnswerEvent>,
): AsyncIterable<AnswerEvent> {
  let stream = initialStream ?? jobs.resume(jobId, 0, signal);
  let eventCount = 0;
  let retryCount = 0;
  while (!signal.aborted) {
    try {
      for await (const event of stream) {
        eventCount += 1;
        retryCount = 0;
        yield event;
        if (event.event === "done" || event.event === "error") return;
      }
    } catch (error) {
      const { status } = toRouteError(error);
      if (status === STATUS_JOB_NOT_FOUND && stream !== initialStream) return;
      if (status && !eventCount) throw error;
    }
    const delayMs = RETRY_DELAYS_MS[retryCount++];
    if (delayMs === undefined) return;
    // The delay also prevents an unloading page from recording its own disconnection as an interruption.
    await new Promise((resolve) => setTimeout(resolve, delayMs));
    stream = jobs.resume(jobId, eventCount, signal);
  }
}
