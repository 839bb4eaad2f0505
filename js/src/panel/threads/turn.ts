import { createId } from "../../ids";
import type { AnswerEvent, CitationTargets, Done, Meta, Progress, SentRequest, Trace } from "../../protocol";
import { toRouteError } from "../failure";
import { Observable } from "../observable";

export const TURN_STATUSES = ["running", "done", "stopped", "failed", "interrupted"] as const;
type TurnStatus = (typeof TURN_STATUSES)[number];
const STATUS_NO_MODEL = 503;

/** The state of one request for an answer. */
export interface AttemptState {
  /** The id of the attempt, and of its job in the core. */
  attempt: string;
  status: TurnStatus;
  error?: string;
  /** The status of a request that failed before its first event. */
  httpStatus?: number;
}

/** The serializable state of a turn. The field names are part of the storage format. */
export interface TurnRecord extends AttemptState {
  id: string;
  /** The Unix time of the first attempt, in milliseconds. */
  at: number;
  /** Empty for the first answer about a highlight. */
  question: string;
  text: string;
  traces: Trace[];
  notices: string[];
  /** The `notices` that are about a code block, with its 0-based index among the fenced blocks of `text`. */
  codeNotices?: { text: string; block: number }[];
  places: CitationTargets;
  meta?: Meta;
  done?: Done;
  /** During a retry: the answer that is restored unless the retry completes. */
  previous?: TurnRecord;
  /** The latest retry, if it did not complete and this answer was restored. */
  failedRetry?: AttemptState;
}

export function createRecord(question: string, id = createId(), at = Date.now()): TurnRecord {
  const emptyAnswer = { text: "", traces: [], notices: [], places: { cells: {}, files: {} } };
  return { id, at, question, attempt: createId(), status: "running", ...emptyAnswer };
}

/** One question and its answer. */
export class Turn extends Observable {
  sentRequests: SentRequest[] = [];
  progress?: Progress;
  /** Whether this page made the request. If not, `sentRequests` may be incomplete. */
  isLocal = false;
  needsModel = false;
  /** The Markdown that "Merge back" inserted, and how many cells had that source after the insertion. */
  mergedCell?: { markdown: string; count: number };
  #previousSentRequests: SentRequest[] = [];
  #abortController?: AbortController;
  #animationFrameId = 0;

  constructor(public record: TurnRecord) {
    super();
  }

  get isRunning(): boolean {
    return this.record.status === "running";
  }

  /** Whether this tab receives the turn's events. */
  get isConnected(): boolean {
    return this.#abortController !== undefined;
  }

  replaceRecord(record: TurnRecord): void {
    this.disconnect();
    this.record = record;
    this.sentRequests = [];
    this.isLocal = this.needsModel = false;
    this.notifyListeners();
  }

  /** Start a new attempt, and keep the current answer in `record.previous`. */
  beginRetry(): void {
    const { question, id, at, text } = this.record;
    const previous = text.trim() ? { ...this.record, failedRetry: undefined } : undefined;
    this.#previousSentRequests = this.sentRequests;
    this.replaceRecord({ ...createRecord(question, id, at), previous });
  }

  /** Apply the events of `openStream`. A stream that ends without `done` or `error` interrupts the turn. */
  async consumeEvents(openStream: (signal: AbortSignal) => AsyncIterable<AnswerEvent>): Promise<void> {
    this.#abortController = new AbortController();
    const { signal } = this.#abortController;
    // A stream may close after its last event, when a retry has already started.
    const isStale = () => this.#abortController?.signal !== signal;
    try {
      for await (const event of openStream(signal)) {
        if (isStale()) return;
        this.#applyEvent(event);
      }
      if (!isStale()) this.finish("interrupted");
    } catch (error) {
      if (isStale()) return;
      const { message, status, sent } = toRouteError(error);
      this.sentRequests.push(...sent);
      this.record.httpStatus = status;
      this.needsModel = status === STATUS_NO_MODEL;
      this.finish("failed", message);
    }
  }

  stop(): void {
    this.disconnect();
    this.finish("stopped");
  }

  /** Abort the stream without changing `record`. */
  disconnect(): void {
    this.#abortController?.abort();
    this.#abortController = this.progress = undefined;
  }

  setMergedCell(mergedCell: Turn["mergedCell"]): void {
    this.mergedCell = mergedCell;
    this.notifyListeners();
  }

  /** End the running attempt with `status`. An incomplete retry restores the previous answer. */
  finish(status: TurnStatus, error?: string): void {
    if (!this.isRunning) return;
    this.#abortController = this.progress = undefined;
    const { previous, attempt, httpStatus, text } = this.record;
    // Of two incomplete answers, the longer one is kept.
    if (previous && status !== "done" && (previous.status === "done" || previous.text.length > text.length)) {
      this.record = { ...previous, failedRetry: { attempt, status, error, httpStatus } };
      this.sentRequests = [...this.#previousSentRequests, ...this.sentRequests];
    } else {
      Object.assign(this.record, { status, error, previous: undefined });
      this.mergedCell = undefined;
    }
    this.#previousSentRequests = [];
    this.notifyListeners();
  }

  #applyEvent({ event, data }: AnswerEvent): void {
    const { record } = this;
    switch (event) {
      case "meta":
        // A resumed answer is replayed from its first event.
        Object.assign(record, { meta: data, text: "", traces: [], notices: [], codeNotices: undefined });
        break;
      case "text":
        this.#appendText(data.text);
        return;
      case "reset":
        record.text = "";
        break;
      case "trace":
        record.traces.push(data);
        record.text = "";
        break;
      case "notice":
        record.notices.push(data.text);
        if (data.block !== undefined)
          record.codeNotices = [...(record.codeNotices ?? []), { text: data.text, block: data.block }];
        break;
      case "sent":
        this.sentRequests.push(data.request);
        record.places = data.places;
        break;
      case "progress":
        this.progress = data;
        break;
      case "done":
        record.done = data;
        this.finish("done");
        return;
      case "error":
        this.finish("failed", data.message);
        return;
    }
    this.notifyListeners();
  }

  /** Notify immediately for the first chunk, and then at most once per animation frame. */
  #appendText(text: string): void {
    const isFirstChunk = !this.record.text.trim();
    this.record.text += text;
    this.progress = undefined;
    if (isFirstChunk) this.notifyListeners();
    else
      this.#animationFrameId ||= requestAnimationFrame(() => {
        this.#animationFrameId = 0;
        this.notifyListeners();
      });
  }
}
