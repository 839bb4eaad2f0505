import type { Source } from "../../host";
import { type Session, Thread } from "./thread";

/** The thread of /btw. Each question replaces the only turn, so no history is sent. */
export class SingleTurnThread extends Thread {
  constructor(source: Source, session: Session) {
    super("btw", source, session);
  }

  override ask(question: string): void {
    this.turns = [];
    super.ask(question);
  }
}
