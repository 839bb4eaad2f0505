/** The `Source` of each DSH conversation. A request has only the session ID; the host reads the messages. */

import type { Source, SourceLocation } from "../../host";
import { createHttpTransport } from "../../transport/http";
import { type Composer, type Context, type React, registerSlotComponent, type SlotProps } from "./api";
import { getDshMessages } from "./messages";

export const CONVERSATION_SELECTOR = "[data-conversation-session]";

export class ConversationRegistry {
  readonly #ctx: Context;
  readonly #transport = createHttpTransport({
    baseUrl: new URL(".", document.baseURI).href,
    missingRoutesMessage: getDshMessages().missingRoutes,
  });
  readonly #sources = new Map<string, Source>();
  /** The composers of the rendered conversations, by session ID. */
  readonly #composers = new Map<string, Composer>();

  constructor(ctx: Context, { useLayoutEffect }: React) {
    this.#ctx = ctx;
    const ComposerHandle = ({ sessionId, inputActions }: SlotProps) => {
      useLayoutEffect(() => {
        this.#composers.set(sessionId, inputActions);
        return () => void this.#composers.delete(sessionId);
      }, [sessionId, inputActions]);
      return null;
    };
    ctx.inject(["slots"], (injected) =>
      registerSlotComponent(injected, "conversation.input.dock", ComposerHandle),
    );
  }

  /** Return the conversation that contains `element`; by default, the first rendered one. */
  findByElement(element: Element | null = document.querySelector(CONVERSATION_SELECTOR)): Source | undefined {
    const id = element?.closest<HTMLElement>(CONVERSATION_SELECTOR)?.dataset.conversationSession;
    return id ? this.getById(id) : undefined;
  }

  getById(id: string): Source {
    const source = this.#sources.get(id) ?? this.#createSource(id);
    this.#sources.set(id, source);
    return source;
  }

  #createSource(id: string): Source {
    const ctx = this.#ctx;
    return {
      kind: "conversation",
      get name() {
        return ctx.get("sessions")?.list.getSnapshot().byId[id]?.title || getDshMessages().conversation;
      },
      key: `dsh:${id}`,
      transport: this.#transport,
      collectContext: async () => ({ session: id }),
      watch: (onChange, signal) => watchConversation(id, onChange, signal),
      open: (location) => this.#openLocation(id, location),
      insert: (kind, text) => this.#appendDraft(id, kind === "code" ? formatCodeBlock(text) : text),
    };
  }

  #openLocation(id: string, location: SourceLocation): void {
    if (!("path" in location)) return;
    const resourcePath = [id, ...location.path.split("/")].map(encodeURIComponent).join("/");
    const options = location.line ? { params: { line: location.line } } : {};
    this.#ctx.get("sidebarRight")?.openResource(`dsh-resource://file/session/${resourcePath}`, options);
  }

  /** Append `text` to the composer's draft without sending it. */
  #appendDraft(id: string, text: string): boolean {
    const composer = this.#composers.get(id);
    const hasDraft = findConversationElement(id)?.querySelector("[data-composer-input]")?.textContent;
    return composer?.insertText(`${hasDraft ? "\n\n" : ""}${text}\n\n`, composer.captureInsertion()) ?? false;
  }
}

const findConversationElement = (id: string) =>
  document.querySelector(`[data-conversation-session="${CSS.escape(id)}"]`);

function formatCodeBlock(code: string): string {
  const fence = "`".repeat(Math.max(2, ...(code.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence}\n${code}\n${fence}`;
}

/** Observe the DOM, which reflects every change to the messages, the agent's state and the model. */
function watchConversation(id: string, onChange: () => void, signal: AbortSignal): void {
  const isTyping = ({ target }: MutationRecord) => target.parentElement?.closest("[data-input-scroll]");
  const observer = new MutationObserver((records) => records.every(isTyping) || onChange());
  const element = findConversationElement(id);
  if (element) observer.observe(element, { subtree: true, childList: true, characterData: true });
  signal.addEventListener("abort", () => observer.disconnect());
}
