import type { PanelHost, Source } from "../../host";
import type { Action, AnswerEvent, AskBody, RequestContext } from "../../protocol";
import { getCapabilities } from "../capabilities";
import { Observable } from "../observable";
import { createRecord, Turn } from "./turn";

/** The user's choices, which last until the page unloads. */
export interface Session {
  readonly host: PanelHost;
  /** The keys of the sources for which `read_data_rows` is enabled. */
  readonly dataRowKeys: Set<string>;
  targetLanguage?: string;
}

/** A sequence of turns with one action. It notifies when a turn starts or ends; turns notify about text. */
export abstract class Thread extends Observable {
  turns: Turn[] = [];
  /** The unsent content of the input. */
  draft = "";

  constructor(
    readonly action: Action,
    public source: Source,
    protected readonly session: Session,
  ) {
    super();
  }

  get isRunning(): boolean {
    return this.turns.some((turn) => turn.isRunning);
  }

  /** The highlighted text, or "" if the thread has no highlight. */
  get quote(): string {
    return "";
  }

  /** The id of the cell below which new cells are inserted. */
  get anchorCellId(): string | undefined {
    return undefined;
  }

  /** Whether to offer "Merge back" and "Insert as cell". */
  get canInsert(): boolean {
    return this.action !== "btw" && getCapabilities(this.source).canInsert;
  }

  get canChooseModel(): boolean {
    return !this.session.host.isVisitor && getCapabilities(this.source).canChooseModel;
  }

  ask(question: string): void {
    const turn = new Turn(createRecord(question));
    this.addTurn(turn);
    this.startTurn(turn, {});
  }

  retry(turn: Turn): void {
    turn.beginRetry();
    this.startTurn(turn, { retry: true });
  }

  stop(): void {
    for (const turn of this.turns) turn.stop();
  }

  /** Build the request fields that `ask` and `snapshot` share. */
  buildBody(context: RequestContext): AskBody {
    const { host, dataRowKeys, targetLanguage } = this.session;
    const { locale, language, level } = host.getPreferences();
    const translate_to = this.action === "translate" ? targetLanguage : undefined;
    const read_data_rows = dataRowKeys.has(this.source.key) || undefined;
    return { ...context, action: this.action, locale, language, level, translate_to, read_data_rows };
  }

  protected collectContext(_turn: Turn): Promise<RequestContext> {
    return this.source.collectContext({ live: true });
  }

  protected streamAnswer(body: AskBody, _turn: Turn, signal: AbortSignal): AsyncIterable<AnswerEvent> {
    return this.source.transport.stream("ask", body, signal);
  }

  protected addTurn(turn: Turn): void {
    let { status } = turn.record;
    turn.subscribe(() => {
      if (status === turn.record.status) return;
      ({ status } = turn.record);
      this.handleStatusChange(turn);
    });
    this.turns = [...this.turns, turn];
    this.notifyListeners();
  }

  protected handleStatusChange({ record }: Turn): void {
    this.notifyListeners();
    if (record.status !== "done" || record.failedRetry) return;
    const { question, text: markdown } = record;
    this.session.host.onAnswer?.({ action: this.action, text: this.quote, question, markdown });
  }

  protected startTurn(turn: Turn, options: Partial<AskBody>): void {
    turn.isLocal = true;
    void turn.consumeEvents((signal) => this.#requestAnswer(turn, options, signal));
  }

  async *#requestAnswer(turn: Turn, options: Partial<AskBody>, signal: AbortSignal) {
    const context = await this.collectContext(turn);
    signal.throwIfAborted();
    const body = {
      ...this.buildBody(context),
      question: turn.record.question || undefined,
      history: this.#buildHistory(turn),
      details: true,
      ...options,
    };
    yield* this.streamAnswer(body, turn, signal);
  }

  #buildHistory(turn: Turn): AskBody["history"] {
    if (!turn.record.question) return [];
    const answeredTurns = this.turns.slice(0, this.turns.indexOf(turn)).filter(({ record }) => record.text);
    return answeredTurns.flatMap(({ record }) => [
      ...(record.question ? [{ role: "user" as const, content: record.question }] : []),
      { role: "assistant" as const, content: record.text },
    ]);
  }
}
