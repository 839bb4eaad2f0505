import type { PanelHost, Source } from "../../host";
import { isChinese } from "../../locale";
import { getCapabilities } from "../capabilities";
import type { Thread } from "../threads/thread";
import type { AttemptState } from "../threads/turn";
import { ENGLISH, type Messages } from "./en";
import type * as ChineseBundle from "./zh";

export type { Messages };

let chineseMessages: Messages | undefined;

/** Load the catalogue for the locale of `host`, and return whether `getMessages` has a new result. */
export async function loadMessages(host: PanelHost): Promise<boolean> {
  if (chineseMessages || !isChinese(host.getPreferences().locale)) return false;
  chineseMessages = (await host.load<typeof ChineseBundle>("messages-zh")).CHINESE;
  return true;
}

/** Return the catalogue for `locale`, or the English one until `loadMessages` has loaded it. */
export function getMessages(locale: string): Messages {
  return (isChinese(locale) && chineseMessages) || ENGLISH;
}

/** Return the messages whose wording depends on the kind of `source`. */
export function getSourceMessages(source: Source, messages: Messages): Messages["inNotebook"] {
  return messages[getCapabilities(source).messageGroup];
}

export function getTitle(thread: Thread | undefined, messages: Messages): string {
  if (!thread) return messages.actions.explain;
  return thread.action === "ask" ? messages.askSource[thread.source.kind] : messages.actions[thread.action];
}

/** Return why an attempt is incomplete, or undefined if it is running or done. */
export function describeOutcome(attempt: AttemptState, messages: Messages): string | undefined {
  const { status, error, httpStatus } = attempt;
  if (status === "stopped" || status === "interrupted") return messages[status];
  const summary = messages.httpErrorSummaries[httpStatus ?? 200];
  return error && summary ? `${summary} (${error})` : error;
}

export function describeFailedRetry(attempt: AttemptState, messages: Messages): string {
  if (attempt.status === "stopped") return messages.retryStopped;
  return messages.retryFailed(describeOutcome(attempt, messages) ?? "");
}
