import type { AskBody, RequestContext } from "../../protocol";
import { toRouteError } from "../failure";

const STATUS_CONTEXT_EXPIRED = 410;
/** Below this size, a second upload is faster than waiting for the response of `look`. */
const MAX_DUPLICATE_UPLOAD_CHARS = 20_000;

export const isContextExpired = (error: unknown) => toRouteError(error).status === STATUS_CONTEXT_EXPIRED;

function isLarge({ cells = [] }: RequestContext): boolean {
  let charCount = 0;
  return cells.some((cell) => {
    charCount += JSON.stringify(cell).length;
    return charCount > MAX_DUPLICATE_UPLOAD_CHARS;
  });
}

/** The context of one highlight, and the id under which the core has cached it. */
export class ContextUpload {
  contextId?: string;
  /** Settles when the request that uploads the context does. */
  pendingRequest?: Promise<unknown>;

  constructor(readonly context: Promise<RequestContext>) {}

  /** Return the fields of a request about the context, with `contextId` instead of the cached ones. */
  async buildReference(): Promise<Omit<AskBody, "action">> {
    const context = await this.context;
    if (!this.contextId && isLarge(context)) await Promise.allSettled([this.pendingRequest]);
    const { contextId } = this;
    if (!contextId) return context;
    return { ...context, cells: undefined, live: undefined, context: undefined, contextId };
  }
}
