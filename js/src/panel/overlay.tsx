import { render } from "preact";
import type { Source } from "../host";
import { Announcer } from "./announcer";
import { ignoreDoubleClicks } from "./double-activation";
import { captureKeys } from "./keys";
import type { PanelState } from "./state";
import { SingleTurnThread } from "./threads/single-turn-thread";
import { createEnvironment, Environment } from "./views/environment";
import { OverlayView } from "./views/OverlayView";

const INTERACTIVE_ELEMENTS = "a, button, input, select, summary, textarea";

/** The /btw overlay: one question and one answer, both discarded when it closes. */
export class Overlay {
  readonly #state: PanelState;
  readonly #handleFocusOut: () => void;
  #current?: { dialog: HTMLDialogElement; content: HTMLElement; thread: SingleTurnThread };

  constructor(state: PanelState, signal: AbortSignal) {
    this.#state = state;
    this.#handleFocusOut = captureKeys(
      () => this.#current !== undefined,
      (event, target) => this.#handleKeyDown(event, target),
      signal,
    );
  }

  open(source: Source, question?: string): void {
    this.close();
    const thread = new SingleTurnThread(source, this.#state.session);
    if (question?.trim()) thread.ask(question.trim());

    const announcer = new Announcer();
    const environment = createEnvironment(this.#state, announcer);
    const dialog = document.createElement("dialog");
    const content = document.createElement("div");
    Object.assign(dialog, { className: "eli5-overlay", lang: environment.messages.lang, tabIndex: -1 });
    dialog.dataset.lmSuppressShortcuts = "true";
    dialog.setAttribute("aria-label", environment.messages.actions.btw);
    ignoreDoubleClicks(dialog);
    dialog.append(content, announcer.node);
    // The content fills the dialog, so the dialog is the target only of events on the backdrop.
    dialog.addEventListener("mousedown", (event) => {
      if (event.target !== dialog) return;
      event.preventDefault();
      this.close();
    });
    dialog.addEventListener("cancel", () => this.close());
    document.body.append(dialog);
    dialog.showModal();
    this.#current = { dialog, content, thread };
    render(
      <Environment.Provider value={environment}>
        <OverlayView thread={thread} dialog={dialog} onClose={() => this.close()} />
      </Environment.Provider>,
      content,
    );
  }

  close(): void {
    if (!this.#current) return;
    const { dialog, content, thread } = this.#current;
    this.#current = undefined;
    render(null, content);
    thread.stop();
    dialog.close();
    dialog.remove();
    this.#handleFocusOut();
  }

  #handleKeyDown(event: KeyboardEvent, target: HTMLElement): void {
    const isInDiagram = target.closest("dialog:not(.eli5-overlay)");
    const isDismissKey =
      (event.key === " " || event.key === "Enter") && !target.closest(INTERACTIVE_ELEMENTS);
    if (isInDiagram || !(event.key === "Escape" || isDismissKey)) return;
    event.preventDefault();
    // Ignore an auto-repeat or a second press of the shortcut that executed the cell.
    if (!(event.repeat || event.shiftKey || event.ctrlKey || event.metaKey || event.altKey)) this.close();
  }
}
