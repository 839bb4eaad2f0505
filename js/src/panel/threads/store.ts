/**
 * Thread persistence in `localStorage`. Each turn is a separate entry, so that no tab overwrites a turn that
 * another tab added. docs/using.md describes the format.
 */

import { TURN_STATUSES, type TurnRecord } from "./turn";

const FORMAT_VERSION = 1;
const ENTRY_NAME = /^eli5\.turn\.(\w+)\.(.*)$/s;
const ARCHIVE_PREFIX = /^deleted:\d+:/;

export type StorageError = "full" | "disabled" | "damaged" | "newer";

const formatEntryName = (turnId: string, key: string) => `eli5.turn.${turnId}.${key}`;
const isObject = (value: unknown) => typeof value === "object" && value !== null;

/** Return whether `record` has the fields that rendering reads. May throw a TypeError if it does not. */
function isValidRecord(record: TurnRecord): boolean {
  const { id, at, question, attempt, text, status, traces, notices, places, done, previous } = record;
  const objects = [places.cells, places.files, ...traces, ...(record.codeNotices ?? [])];
  return (
    [id, question, attempt, text, ...notices].every((value) => typeof value === "string") &&
    typeof at === "number" &&
    TURN_STATUSES.includes(status) &&
    [...objects, ...(done ? [done.usage] : [])].every(isObject) &&
    (!previous || isValidRecord(previous))
  );
}

function parseRecord(json: string): TurnRecord | "damaged" | "newer" {
  try {
    const { version, ...record } = JSON.parse(json);
    if (version > FORMAT_VERSION) return "newer";
    return version === FORMAT_VERSION && isValidRecord(record) ? record : "damaged";
  } catch {
    return "damaged";
  }
}

/** Drop the citation targets that `record` does not mention; a large notebook's would fill the quota. */
function pruneCitationTargets(record: TurnRecord): TurnRecord {
  const { text, places, previous } = record;
  const numbers = new Set(text.match(/\d+/g));
  const cells = Object.fromEntries(Object.entries(places.cells).filter(([cell]) => numbers.has(cell)));
  return { ...record, places: { ...places, cells }, previous: previous && pruneCitationTargets(previous) };
}

/** The turns stored under one key. Methods report failures to `onError` instead of throwing. */
export class ThreadStore {
  constructor(
    public key: string,
    private readonly onError: (error: StorageError) => void,
  ) {}

  loadRecords(): TurnRecord[] {
    const records: TurnRecord[] = [];
    this.#catchErrors(() => {
      for (const { turnId, key } of listEntries()) {
        const record = key === this.key && this.#readRecord(turnId);
        if (record) records.push(record);
      }
    });
    return records.sort((a, b) => a.at - b.at);
  }

  saveRecord(record: TurnRecord): void {
    const json = JSON.stringify({ version: FORMAT_VERSION, ...pruneCitationTargets(record) });
    this.#catchErrors(() => localStorage.setItem(formatEntryName(record.id, this.key), json));
  }

  /** Save `record`, unless another tab has since finished, retried or cleared the turn. */
  updateRecord(record: TurnRecord): void {
    this.#catchErrors(() => {
      const stored = this.#readRecord(record.id);
      const isUnfinished = stored?.status === "running" || stored?.status === "interrupted";
      if (isUnfinished && stored.attempt === (record.failedRetry ?? record).attempt) this.saveRecord(record);
    });
  }

  clear(): void {
    this.#catchErrors(() => {
      for (const { id } of this.loadRecords()) localStorage.removeItem(formatEntryName(id, this.key));
    });
  }

  /** Return the keys under which the threads of deleted files with this store's key are archived. */
  listArchiveKeys(): string[] {
    const archiveKeys = new Set<string>();
    this.#catchErrors(() => {
      for (const { key } of listEntries())
        if (key !== this.key && key.replace(ARCHIVE_PREFIX, "") === this.key) archiveKeys.add(key);
    });
    return [...archiveKeys].sort();
  }

  /** Call `onChange` for each turn that another tab writes, or removes (then without a record). */
  watchChanges(onChange: (turnId: string, record?: TurnRecord) => void, signal: AbortSignal): void {
    const listener = ({ key: entryName }: StorageEvent) => {
      const [, turnId, key] = ENTRY_NAME.exec(entryName ?? "") ?? [];
      if (turnId && key === this.key) this.#catchErrors(() => onChange(turnId, this.#readRecord(turnId)));
    };
    window.addEventListener("storage", listener, { signal });
  }

  #readRecord(turnId: string): TurnRecord | undefined {
    const entryName = formatEntryName(turnId, this.key);
    const json = localStorage.getItem(entryName);
    if (json === null) return undefined;
    const record = parseRecord(json);
    if (typeof record !== "string") return record;
    if (record === "damaged")
      this.#catchErrors(() => moveEntry(entryName, `eli5.damaged.${Date.now()}.${turnId}.${this.key}`));
    this.onError(record);
    return undefined;
  }

  #catchErrors(accessStorage: () => void): void {
    try {
      accessStorage();
    } catch (error) {
      this.onError((error as Error).name === "QuotaExceededError" ? "full" : "disabled");
    }
  }
}

/** Return whether `key` is `parentKey`, or the key of a file below that directory. */
export const isKeyWithin = (key: string, parentKey: string) =>
  key === parentKey || key.startsWith(`${parentKey}/`);

/** Return what `key` becomes when the file or directory `oldKey` is renamed to `newKey`. */
export function renameKey(key: string, oldKey: string, newKey: string): string {
  return isKeyWithin(key, oldKey) ? newKey + key.slice(oldKey.length) : key;
}

/** Move the threads of the file or directory `oldKey` to `newKey`. Return whether every turn was moved. */
export function renameThreads(oldKey: string, newKey: string): boolean {
  return moveThreads((key) => renameKey(key, oldKey, newKey));
}

/** Move the threads whose key satisfies `matchesKey` to archive keys. Return whether every turn was moved. */
export function archiveThreads(matchesKey: (key: string) => boolean): boolean {
  const prefix = `deleted:${Date.now()}:`;
  return moveThreads((key) => (matchesKey(key) ? prefix + key : key));
}

function moveThreads(mapKey: (key: string) => string): boolean {
  try {
    for (const { turnId, key } of listEntries()) {
      const newKey = mapKey(key);
      if (newKey !== key) moveEntry(formatEntryName(turnId, key), formatEntryName(turnId, newKey));
    }
    return true;
  } catch {
    return false;
  }
}

function listEntries(): { turnId: string; key: string }[] {
  return Object.keys(localStorage).flatMap((entryName) => {
    const [, turnId, key = ""] = ENTRY_NAME.exec(entryName) ?? [];
    return turnId ? { turnId, key } : [];
  });
}

/** Remove the old entry first, so that a move succeeds at the quota; restore it if the write fails. */
function moveEntry(oldName: string, newName: string): void {
  const json = localStorage.getItem(oldName) ?? "";
  localStorage.removeItem(oldName);
  try {
    localStorage.setItem(newName, json);
  } catch (error) {
    localStorage.setItem(oldName, json);
    throw error;
  }
}
