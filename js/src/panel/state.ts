import type { Highlight, PanelHost, Source } from "../host";
import type { WheelAction } from "../protocol";
import { Observable } from "./observable";
import { Analysis } from "./threads/analysis";
import { HighlightThread } from "./threads/highlight-thread";
import { archiveThreads, isKeyWithin, renameKey, renameThreads } from "./threads/store";
import { StoredThread } from "./threads/stored-thread";
import type { Session, Thread } from "./threads/thread";
import type { Turn } from "./threads/turn";

const MAX_RECENT_THREADS = 10;

/** The panel's threads, and which of them is displayed. */
export class PanelState extends Observable {
  readonly session: Session;
  thread?: Thread;
  /** Displayed instead of `thread`. */
  subview?: { kind: "recent" } | { kind: "model"; source: Source; failedTurn?: Turn };
  /** Newest first. */
  recentThreads: HighlightThread[] = [];
  /** By source key, least recently used first. */
  readonly #storedThreads = new Map<string, StoredThread>();
  readonly #analyses = new WeakMap<Highlight, Analysis>();
  /** The previous key of each renamed source. Two hosts on a page may report the same rename. */
  readonly #previousKeys = new Map<string, string>();

  constructor(host: PanelHost) {
    super();
    this.session = { host, dataRowKeys: new Set() };
  }

  /** Return the analysis of `highlight` for `action`, and request it unless it is cached. */
  getAnalysis(highlight: Highlight, action: WheelAction = "explain"): Analysis {
    const cached = this.#analyses.get(highlight);
    // Only "critique" changes the facts.
    const analysisAction = action === "critique" ? action : "explain";
    if (cached?.action === analysisAction && !cached.error) return cached;
    const analysis = new Analysis(highlight, analysisAction, this.session.host, cached?.upload);
    this.#analyses.set(highlight, analysis);
    return analysis;
  }

  /** Create a thread about `highlight`. `parent` is the thread that contains the highlight, if any. */
  createThread(action: WheelAction, highlight: Highlight, parent?: Thread): HighlightThread {
    const analysis = this.getAnalysis(highlight, action);
    const thread = new HighlightThread(action, highlight, analysis, this.session, parent);
    // The parent's answer keeps streaming, because the user can return to it.
    if (!parent) this.stopHighlightThreads();
    this.recentThreads = [thread, ...this.recentThreads].slice(0, MAX_RECENT_THREADS);
    return thread;
  }

  getStoredThread(source: Source): StoredThread {
    const thread = this.#storedThreads.get(source.key) ?? new StoredThread(source, this.session);
    thread.source = source;
    thread.findOrphans();
    this.#storedThreads.delete(source.key);
    this.#storedThreads.set(source.key, thread);
    for (const [key, staleThread] of [...this.#storedThreads].slice(0, -MAX_RECENT_THREADS))
      if (!staleThread.isRunning) this.#evictThread(key);
    return thread;
  }

  showThread(thread: Thread): void {
    this.thread = thread;
    this.setSubview(undefined);
  }

  setSubview(subview: PanelState["subview"]): void {
    this.subview = subview;
    this.notifyListeners();
  }

  /** Close the set-up card, and retry the turn that opened it or that is waiting for a model. */
  handleModelSaved(): void {
    const { thread, subview } = this;
    const failedTurn = subview?.kind === "model" ? subview.failedTurn : undefined;
    const turn = thread?.turns.findLast((turn) => turn === failedTurn || (!failedTurn && turn.needsModel));
    this.setSubview(undefined);
    if (turn && !thread?.isRunning) thread?.retry(turn);
  }

  setDataRowsAllowed({ key }: Source, isAllowed: boolean): void {
    this.session.dataRowKeys[isAllowed ? "add" : "delete"](key);
    this.notifyListeners();
  }

  /** Move the threads and permissions of the file or directory `oldKey` to `newKey`. */
  renameSource(oldKey: string, newKey: string): void {
    if (oldKey === newKey) return;
    // What is stored under `newKey` belongs to a deleted file, unless this rename already moved it there.
    this.#archiveSources((key) => isKeyWithin(key, newKey) && !this.#wasRenamed(key, oldKey, newKey));
    for (const [key, previousKey] of this.#previousKeys)
      if (isKeyWithin(key, oldKey) || previousKey === newKey) this.#previousKeys.delete(key);
    this.#previousKeys.set(newKey, oldKey);

    const isComplete = renameThreads(oldKey, newKey);
    const { dataRowKeys } = this.session;
    for (const key of [...dataRowKeys]) {
      dataRowKeys.delete(key);
      dataRowKeys.add(renameKey(key, oldKey, newKey));
    }
    for (const [key, thread] of [...this.#storedThreads]) {
      const renamedKey = renameKey(key, oldKey, newKey);
      if (renamedKey === key) continue;
      // The new name may have been displayed, with an empty thread, before the rename was reported.
      if (this.thread && this.thread === this.#storedThreads.get(renamedKey)) this.thread = thread;
      this.#evictThread(renamedKey);
      this.#storedThreads.delete(key);
      this.#storedThreads.set(renamedKey, thread);
      thread.setKey(renamedKey, isComplete);
    }
    this.notifyListeners();
  }

  /** Detach the threads and permissions of the file or directory `sourceKey`, which was deleted or replaced. */
  resetSource(sourceKey: string): void {
    for (const keys of this.#previousKeys)
      if (keys.some((key) => isKeyWithin(key, sourceKey))) this.#previousKeys.delete(keys[0]);
    this.#archiveSources((key) => isKeyWithin(key, sourceKey));
    this.notifyListeners();
  }

  stopHighlightThreads(): void {
    for (const thread of this.recentThreads) thread.stop();
  }

  dispose(): void {
    this.stopHighlightThreads();
    for (const key of this.#storedThreads.keys()) this.#evictThread(key);
  }

  #wasRenamed(key: string, oldKey: string, newKey: string): boolean {
    const previousKey = renameKey(key, newKey, oldKey);
    return [...this.#previousKeys].some(
      ([to, from]) => isKeyWithin(key, to) && renameKey(key, to, from) === previousKey,
    );
  }

  #archiveSources(matchesKey: (key: string) => boolean): void {
    const { dataRowKeys } = this.session;
    for (const key of dataRowKeys) if (matchesKey(key)) dataRowKeys.delete(key);
    const threads = [...this.#storedThreads].flatMap(([key, thread]) => (matchesKey(key) ? thread : []));
    for (const thread of threads) thread.stop();
    const isComplete = archiveThreads(matchesKey);
    for (const thread of threads) thread.reset(isComplete);
  }

  #evictThread(key: string): void {
    this.#storedThreads.get(key)?.dispose();
    this.#storedThreads.delete(key);
  }
}
