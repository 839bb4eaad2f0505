import type { Highlight } from "../../host";
import type { AnswerEvent, AskBody, RequestContext, WheelAction } from "../../protocol";
import type { Analysis } from "./analysis";
import { isContextExpired } from "./context-upload";
import { type Session, Thread } from "./thread";
import type { Turn } from "./turn";

/** A thread about a highlight. It is not persisted. */
export class HighlightThread extends Thread {
  /** The highlight's cell as of the latest question. */
  cell: Highlight["cell"];

  constructor(
    action: WheelAction,
    readonly highlight: Highlight,
    readonly analysis: Analysis,
    session: Session,
    /** The thread whose answer or finding contains the highlight. */
    readonly parent?: Thread,
  ) {
    super(action, highlight.source, session);
    this.cell = highlight.cell;
  }

  override get quote(): string {
    return this.highlight.text;
  }

  override get anchorCellId(): string | undefined {
    return this.highlight.cell?.id ?? this.parent?.anchorCellId;
  }

  translateTo(language: string): void {
    this.session.targetLanguage = language;
    this.stop();
    this.ask("");
  }

  /** Sets `quick`: `analysis` fetches library docs, so the answer does not wait for them. */
  override buildBody(context: RequestContext): AskBody {
    return { ...super.buildBody(context), quick: true };
  }

  protected override async collectContext({ record }: Turn): Promise<RequestContext> {
    if (!record.question || !this.highlight.refreshContext) return this.analysis.upload.buildReference();
    const context = await this.highlight.refreshContext();
    const { cell } = this;
    const index = context.cells?.findIndex(({ id }) => id === cell?.id) ?? -1;
    const currentCell = context.cells?.[index];
    if (cell && currentCell) this.cell = { ...cell, number: index + 1, source: currentCell.source };
    return context;
  }

  protected override async *streamAnswer(
    body: AskBody,
    turn: Turn,
    signal: AbortSignal,
  ): AsyncIterable<AnswerEvent> {
    try {
      yield* super.streamAnswer(body, turn, signal);
    } catch (error) {
      if (!body.contextId || !isContextExpired(error)) throw error;
      const { upload } = this.analysis;
      upload.contextId = undefined;
      yield* super.streamAnswer({ ...body, ...(await upload.context), contextId: undefined }, turn, signal);
    }
  }
}
