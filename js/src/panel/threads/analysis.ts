import type { Highlight, PanelHost } from "../../host";
import type { AnalysisResult, FactRole, RequestContext, WheelAction } from "../../protocol";
import { toRouteError } from "../failure";
import { Observable } from "../observable";
import { ContextUpload, isContextExpired } from "./context-upload";

const ANSWERING_ROLES: FactRole[] = ["cause", "mistake", "meaning"];

/** The facts about one highlight. A first request returns the cached ones; a second adds library docs. */
export class Analysis extends Observable {
  result?: AnalysisResult;
  /** The context that `result` was computed from. */
  context?: RequestContext;
  error?: string;
  upload: ContextUpload;
  readonly #highlight: Highlight;
  readonly #host: PanelHost;

  /** `upload` is that of an earlier analysis of `highlight`, if there is one. */
  constructor(
    highlight: Highlight,
    readonly action: WheelAction,
    host: PanelHost,
    upload = new ContextUpload(highlight.collectContext()),
  ) {
    super();
    this.#highlight = highlight;
    this.#host = host;
    this.upload = upload;
    void this.#fetchFacts(upload);
  }

  get isLoading(): boolean {
    return !this.result && !this.error;
  }

  /** Whether an unfolded fact answers the question without a model. */
  get hasAnswer(): boolean {
    const facts = this.result?.facts ?? [];
    // The origin of a value neither explains an error nor finds a mistake.
    const canOriginAnswer = this.action === "explain" && !facts.some(({ rule }) => rule === "failing-line");
    return facts.some(
      ({ role, folded }) => !folded && (role === "origin" ? canOriginAnswer : ANSWERING_ROLES.includes(role)),
    );
  }

  /** Collect the context again and recompute the facts. */
  refresh(): Promise<void> {
    const highlight = this.#highlight;
    this.upload = new ContextUpload(highlight.refreshContext?.() ?? highlight.collectContext());
    return this.#fetchFacts(this.upload);
  }

  async #fetchFacts(upload: ContextUpload): Promise<void> {
    try {
      for (const quick of [true, false]) {
        const request = this.#requestFacts(upload, quick);
        const [context, result] = await Promise.all([upload.context, request]);
        if (upload !== this.upload) return;
        Object.assign(this, { context, result, error: undefined });
        this.notifyListeners();
        if (!result.pending) return;
      }
    } catch (error) {
      if (upload !== this.upload) return;
      this.error = toRouteError(error).message;
      this.notifyListeners();
    }
  }

  #requestFacts(upload: ContextUpload, quick: boolean): Promise<AnalysisResult> {
    const sendRequest = async (fields: Promise<RequestContext>) => {
      // Facts do not depend on the image, so only `ask` uploads it.
      const body = { ...(await fields), image: undefined, ...this.#host.getPreferences(), quick };
      const { transport } = this.#highlight.source;
      const result = await transport.call<AnalysisResult>("look", { ...body, action: this.action });
      upload.contextId = result.contextId;
      return result;
    };
    if (upload.pendingRequest)
      return sendRequest(upload.buildReference()).catch((error) => {
        if (!isContextExpired(error)) throw error;
        return sendRequest(upload.context);
      });
    const request = sendRequest(upload.context);
    upload.pendingRequest = request;
    return request;
  }
}
