import type { Source } from "../../host";
import type { AnswerEvent, AskBody, SentRequest, Transport } from "../../protocol";
import { getCapabilities } from "../capabilities";
import { toRouteError } from "../failure";
import { NotebookCheck } from "./notebook-check";
import { STATUS_JOB_NOT_FOUND, streamWithReconnect } from "./resume";
import { renameThreads, type StorageError, ThreadStore } from "./store";
import { type Session, Thread } from "./thread";
import { Turn, type TurnRecord } from "./turn";

/** A stored thread that may belong to another notebook of the same name. It is offered, never sent. */
export interface OrphanThread {
  reason: "legacy" | "deleted";
  store: ThreadStore;
  questions: string[];
}

/** The thread of "Ask the notebook", which persists across reloads and is shared between tabs. */
export class StoredThread extends Thread {
  readonly storageErrors = new Set<StorageError>();
  /** The error of the last stop request; the core may still be generating that answer. */
  stopError?: string;
  orphans: OrphanThread[] = [];
  /** The latest "Check the notebook", until the user closes it. */
  check?: NotebookCheck;
  readonly #store?: ThreadStore;
  readonly #dismissedOrphanKeys = new Set<string>();
  readonly #abortController = new AbortController();

  constructor(source: Source, session: Session) {
    super("ask", source, session);
    if (!getCapabilities(source).isThreadPersistent) return;
    this.#store = new ThreadStore(source.key, (error) => this.#reportStorageError(error));
    this.#loadTurns();
    const { signal } = this.#abortController;
    this.#store.watchChanges((turnId, record) => this.#applyStorageChange(turnId, record), signal);
    window.addEventListener("pagehide", () => this.#saveProgress(), { signal });
  }

  override stop(): void {
    const jobIds = this.turns.filter((turn) => turn.isRunning).map(({ record }) => record.attempt);
    super.stop();
    for (const jobId of jobIds)
      this.#jobs?.stop(jobId).catch((error) => {
        const { status, message } = toRouteError(error);
        if (status !== STATUS_JOB_NOT_FOUND) this.stopError = message;
        this.notifyListeners();
      });
  }

  clear(): void {
    this.stop();
    this.turns = [];
    this.storageErrors.clear();
    this.#store?.clear();
    this.notifyListeners();
  }

  startCheck(): void {
    this.check = new NotebookCheck(this.source, this.session.host);
    this.notifyListeners();
  }

  closeCheck(): void {
    this.check = undefined;
    this.notifyListeners();
  }

  /** Use `key` after a rename. `isComplete` is whether every stored turn was moved to it. */
  setKey(key: string, isComplete: boolean): void {
    if (this.#store) this.#store.key = key;
    this.#reloadAfterMove(isComplete);
  }

  /** Drop the turns after they were archived. `isComplete` is whether every stored turn was moved. */
  reset(isComplete: boolean): void {
    this.turns = [];
    this.check = undefined;
    if (!isComplete) this.#reportMoveFailure();
    this.findOrphans();
  }

  /** Update `orphans` from the storage. */
  findOrphans(): void {
    if (!this.#store) return;
    const { legacyKey } = this.source;
    const legacyKeys = legacyKey && legacyKey !== this.#store.key ? [legacyKey] : [];
    this.orphans = [...legacyKeys, ...this.#store.listArchiveKeys()].flatMap((key) => {
      if (this.#dismissedOrphanKeys.has(key)) return [];
      const store = new ThreadStore(key, (error) => this.storageErrors.add(error));
      const questions = store.loadRecords().map(({ question }) => question);
      return questions.length ? { reason: key === legacyKey ? "legacy" : "deleted", store, questions } : [];
    });
    this.notifyListeners();
  }

  /** Move the turns of `orphan` into this thread. */
  adoptOrphan(orphan: OrphanThread): void {
    if (this.#store) this.#reloadAfterMove(renameThreads(orphan.store.key, this.#store.key));
  }

  /** Hide `orphan` until the page reloads. */
  dismissOrphan(orphan: OrphanThread): void {
    this.#dismissedOrphanKeys.add(orphan.store.key);
    this.findOrphans();
  }

  deleteOrphan(orphan: OrphanThread): void {
    orphan.store.clear();
    this.findOrphans();
  }

  /** Fetch the requests of `turn` from the core's job; they are too large to store in the browser. */
  async fetchSentRequests({ record }: Turn): Promise<SentRequest[]> {
    const jobs = this.#jobs;
    if (!jobs) return [];
    const requests: SentRequest[] = [];
    for await (const { event, data } of streamWithReconnect(
      jobs,
      record.attempt,
      this.#abortController.signal,
    ))
      if (event === "sent") requests.push(data.request);
    return requests;
  }

  /** Disconnect without stopping running jobs, which the next page resumes. */
  dispose(): void {
    this.#saveProgress();
    this.#abortController.abort();
    for (const turn of this.turns) turn.disconnect();
  }

  protected override startTurn(turn: Turn, options: Partial<AskBody>): void {
    this.stopError = undefined;
    this.#store?.saveRecord(turn.record);
    super.startTurn(turn, options);
  }

  protected override async *streamAnswer(
    body: AskBody,
    { record }: Turn,
    signal: AbortSignal,
  ): AsyncIterable<AnswerEvent> {
    const { transport } = this.source;
    const jobs = this.#jobs;
    if (!jobs) return yield* transport.stream("ask", body, signal);
    const stream = transport.stream("ask", { ...body, keep: true, keep_id: record.attempt }, signal);
    let isFirstEvent = true;
    for await (const event of streamWithReconnect(jobs, record.attempt, signal, stream)) {
      yield event;
      // Other tabs subscribe to the job once the stored record has `meta`.
      if (isFirstEvent) this.#store?.updateRecord(record);
      isFirstEvent = false;
    }
  }

  protected override handleStatusChange(turn: Turn): void {
    if (!turn.isRunning) this.#store?.updateRecord(turn.record);
    super.handleStatusChange(turn);
  }

  get #jobs(): Transport["kept"] {
    return this.#store && this.source.transport.kept;
  }

  #reportStorageError(error: StorageError): void {
    this.storageErrors.add(error);
    this.notifyListeners();
  }

  #reportMoveFailure(): void {
    if (!this.storageErrors.has("disabled")) this.#reportStorageError("full");
  }

  #reloadAfterMove(isComplete: boolean): void {
    if (!isComplete) this.#reportMoveFailure();
    this.#loadTurns();
    this.findOrphans();
  }

  #loadTurns(): void {
    const loadedIds = new Set(this.turns.map(({ record }) => record.id));
    for (const record of this.#store?.loadRecords() ?? [])
      if (!loadedIds.has(record.id)) this.#resumeTurn(this.#insertTurn(record));
  }

  #insertTurn(record: TurnRecord): Turn {
    const turn = new Turn(record);
    this.addTurn(turn);
    this.turns.sort((a, b) => a.record.at - b.record.at);
    return turn;
  }

  #resumeTurn(turn: Turn): void {
    const jobs = this.#jobs;
    if (!turn.isRunning) return;
    if (jobs) void turn.consumeEvents((signal) => streamWithReconnect(jobs, turn.record.attempt, signal));
    else turn.finish("interrupted");
  }

  #applyStorageChange(turnId: string, record?: TurnRecord): void {
    let turn = this.turns.find((candidate) => candidate.record.id === turnId);
    if (!record) {
      turn?.disconnect();
      this.turns = this.turns.filter((candidate) => candidate !== turn);
      this.notifyListeners();
      return;
    }
    const isSameAttempt = turn?.record.attempt === record.attempt;
    // This tab receives the same events from the core, except for a stop.
    if (isSameAttempt && (turn?.isConnected || turn?.record.done) && record.status !== "stopped") return;
    if (turn) turn.replaceRecord(record);
    else turn = this.#insertTurn(record);
    if (record.meta) this.#resumeTurn(turn);
  }

  #saveProgress(): void {
    for (const turn of this.turns) if (turn.isConnected) this.#store?.updateRecord(turn.record);
  }
}
