import type { Highlight, PanelHost, Source } from "../../host";
import type { CheckResult, Fact, RequestContext } from "../../protocol";
import { toRouteError } from "../failure";
import { Observable } from "../observable";

const MAX_PRECEDING_CHARS = 200;

/** One run of "Check the notebook". It calls no model. */
export class NotebookCheck extends Observable {
  findings?: Fact[];
  /** The context that `findings` were computed from. */
  context: RequestContext = {};
  error?: string;

  constructor(
    readonly source: Source,
    host: PanelHost,
  ) {
    super();
    void this.#fetchFindings(host);
  }

  /** Create a highlight of the first location of `finding`, or return undefined if that is not a cell. */
  createHighlight({ locations }: Fact): Highlight | undefined {
    const { source, context } = this;
    const { cell: number, line } = locations[0] ?? {};
    if (!number) return undefined;
    const cell = context.cells?.[number - 1];
    const lines = cell?.source.split("\n") ?? [];
    const lineText = line ? lines[line - 1]?.trim() : undefined;
    const text = lineText ?? "";
    const before = lines.slice(0, (line ?? 1) - 1).join("\n");
    const focusOn = (notebook: RequestContext): RequestContext => {
      const index = notebook.cells?.findIndex(({ id }) => id === cell?.id) ?? -1;
      const extent = text ? { before: `${before}\n`.slice(-MAX_PRECEDING_CHARS) } : { whole: true };
      return { ...notebook, text, focus: { cell: index < 0 ? number : index + 1, ...extent } };
    };
    const count = cell?.execution_count ?? null;
    return {
      text,
      source,
      cell: { number, id: cell?.id ?? "", count, source: cell?.source ?? "", inOutput: false },
      collectContext: async () => focusOn(context),
      refreshContext: async () => focusOn(await source.collectContext({ live: true })),
    };
  }

  async #fetchFindings(host: PanelHost): Promise<void> {
    try {
      this.context = await this.source.collectContext({ live: true });
      const body = { ...this.context, ...host.getPreferences() };
      this.findings = (await this.source.transport.call<CheckResult>("check", body)).findings;
    } catch (error) {
      this.error = toRouteError(error).message;
    }
    this.notifyListeners();
  }
}
