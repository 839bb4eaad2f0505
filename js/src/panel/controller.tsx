import { render } from "preact";
import type { Dock, Highlight, Panel, PanelHost, Source } from "../host";
import type { WheelAction } from "../protocol";
import { suppressKeysDuring } from "../selection/keys";
import { Announcer } from "./announcer";
import { getCapabilities } from "./capabilities";
import { ignoreDoubleClicks } from "./double-activation";
import { createFloatingDock } from "./floating-dock";
import { captureKeys } from "./keys";
import { getMessages, getTitle, loadMessages } from "./messages";
import { Overlay } from "./overlay";
import { PanelState } from "./state";
import { HighlightThread } from "./threads/highlight-thread";
import { createNestedHighlight } from "./threads/nested-highlight";
import { StoredThread } from "./threads/stored-thread";
import type { Thread } from "./threads/thread";
import { createEnvironment, Environment } from "./views/environment";
import { PanelView } from "./views/PanelView";
import { prerenderThread } from "./views/prerender";

/** Most selections lead to no question, so a longer notebook is serialized only when the wheel opens. */
const MAX_PREFETCHED_CELLS = 300;

/** Connects the panel's state and views to a host's dock, and manages the focus and keyboard events. */
export class PanelController implements Panel {
  readonly #host: PanelHost;
  readonly #state: PanelState;
  readonly #dock: Dock;
  readonly #overlay: Overlay;
  readonly #root = document.createElement("section");
  readonly #announcer = new Announcer();
  readonly #abortController = new AbortController();
  readonly #nestedHighlights = new WeakMap<Highlight, Highlight>();
  #previousFocus?: HTMLElement;
  /** The thread to display in the next task, unless another call supersedes it. */
  #pendingThread?: Thread;

  constructor(host: PanelHost) {
    this.#host = host;
    this.#state = new PanelState(host);
    this.#dock = host.dock ?? createFloatingDock();
    this.#overlay = new Overlay(this.#state, this.#abortController.signal);

    const root = this.#root;
    root.className = `eli5-panel${host.isInline ? " eli5-inline" : ""}`;
    root.tabIndex = -1;
    root.dataset.lmSuppressShortcuts = "true";
    root.addEventListener("focusin", ({ relatedTarget }) => {
      if (relatedTarget instanceof HTMLElement && !root.contains(relatedTarget))
        this.#previousFocus = relatedTarget;
    });
    ignoreDoubleClicks(root);
    root.addEventListener("click", () => setTimeout(() => this.#restoreLostFocus()));
    const handleFocusOut = captureKeys(
      (event) => event.composedPath().includes(root),
      (event, target) => this.#handleKeyDown(event, target),
      this.#abortController.signal,
    );
    root.addEventListener("focusout", ({ relatedTarget }) => {
      if (relatedTarget instanceof Node && !root.contains(relatedTarget)) handleFocusOut();
    });
    this.#dock.node.append(root);
    document.body.append(this.#announcer.node);
    this.#renderView();
  }

  prepare(highlight: Highlight): void {
    if ((highlight.source.cells?.length ?? 0) > MAX_PREFETCHED_CELLS) return;
    this.#state.getAnalysis(this.#resolveHighlight(highlight));
  }

  prerender(highlight: Highlight): void {
    const state = this.#state;
    const resolved = this.#resolveHighlight(highlight);
    const parent = highlight.inAnswer ? state.thread : undefined;
    const thread = new HighlightThread(
      "explain",
      resolved,
      state.getAnalysis(resolved),
      state.session,
      parent,
    );
    // Wait for the wheel's first frame. If the action comes first, its thread already has the card.
    requestAnimationFrame(() =>
      setTimeout(() => {
        if (state.recentThreads[0]?.highlight !== resolved)
          prerenderThread(thread, createEnvironment(state, this.#announcer));
      }),
    );
  }

  run(action: WheelAction, highlight: Highlight, previousFocus?: HTMLElement): void {
    if (previousFocus && !this.#root.contains(previousFocus)) this.#previousFocus = previousFocus;
    const parent = highlight.inAnswer ? this.#state.thread : undefined;
    const thread = this.#state.createThread(action, this.#resolveHighlight(highlight), parent);
    thread.ask("");
    // Render after the request is sent, so that model latency overlaps it, but before the next frame.
    const nextTask = new Promise((resolve) => {
      setTimeout(resolve);
      requestAnimationFrame(resolve);
    });
    this.#pendingThread = thread;
    void suppressKeysDuring(nextTask.then(() => this.#pendingThread === thread && this.#openThread(thread)));
  }

  ask(source: Source, question?: string): void {
    const thread = this.#state.getStoredThread(source);
    if (question?.trim()) thread.ask(question.trim());
    this.#openThread(thread);
  }

  followSource(source: Source): void {
    // A hidden panel is not updated; `refresh` provides the source when the dock is shown again.
    const isVisible = this.#state.thread instanceof StoredThread && this.#root.offsetParent !== null;
    if (isVisible) this.#state.showThread(this.#state.getStoredThread(source));
  }

  handleRename(oldKey: string, newKey: string): void {
    this.#state.renameSource(oldKey, newKey);
  }

  handleCreate(key: string): void {
    this.#state.resetSource(key);
  }

  handleDelete(key: string): void {
    this.#state.resetSource(key);
  }

  check(source: Source): void {
    const thread = this.#state.getStoredThread(source);
    thread.startCheck();
    this.#openThread(thread);
  }

  openBtw(source: Source, question?: string): void {
    this.#overlay.open(source, question);
  }

  chooseModel(source: Source): void {
    this.#state.setSubview({ kind: "model", source });
    this.#showDock();
  }

  getCurrentSource(): Source | undefined {
    return this.#state.thread?.source;
  }

  refresh(source?: Source): void {
    const { thread } = this.#state;
    // If each source has its own dock, another source's thread must not appear in it.
    const isFromOtherDock = source && getCapabilities(source).hasOwnDock && source !== thread?.source;
    if (source && (!thread || thread instanceof StoredThread || isFromOtherDock))
      this.#state.showThread(this.#state.getStoredThread(source));
    this.#renderView();
  }

  close(): void {
    this.#overlay.close();
    this.#state.stopHighlightThreads();
    if (this.#host.isInline) return;
    this.#pendingThread = undefined;
    if (this.#root.matches(":focus-within")) this.#previousFocus?.focus({ preventScroll: true });
    this.#state.setSubview(undefined);
    this.#dock.hide();
  }

  dispose(): void {
    this.#overlay.close();
    this.#state.dispose();
    this.#abortController.abort();
    render(null, this.#root);
    this.#root.remove();
    this.#announcer.node.remove();
    if (!this.#host.dock) this.#dock.hide();
  }

  /** Return `highlight`, or its cached extension if it is inside an answer. */
  #resolveHighlight(highlight: Highlight): Highlight {
    if (!highlight.inAnswer) return highlight;
    const nested =
      this.#nestedHighlights.get(highlight) ?? createNestedHighlight(highlight, this.#state.thread);
    this.#nestedHighlights.set(highlight, nested);
    return nested;
  }

  #openThread(thread: Thread): void {
    if (this.#abortController.signal.aborted) return;
    this.#state.showThread(thread);
    this.#showDock();
  }

  #showDock(): void {
    const { thread } = this.#state;
    this.#pendingThread = undefined;
    this.#renderView();
    this.#dock.show(getTitle(thread, getMessages(this.#host.getPreferences().locale)));
    if (!this.#host.isInline) this.#focusInput();
  }

  #renderView(): void {
    // The locale can change while the page is open.
    loadMessages(this.#host).then((isNew) => {
      if (isNew && !this.#abortController.signal.aborted) this.#renderView();
    }, console.warn);
    const environment = createEnvironment(this.#state, this.#announcer);
    this.#root.lang = environment.messages.lang;
    this.#root.setAttribute("aria-label", environment.messages.panelLabel);
    render(
      <Environment.Provider value={environment}>
        <PanelView onClose={this.#host.isInline ? undefined : () => this.close()} />
      </Environment.Provider>,
      this.#root,
    );
  }

  /** Focus the input, or the panel on a touch screen, where the virtual keyboard would cover the answer. */
  #focusInput(): void {
    const input = matchMedia("(pointer: coarse)").matches ? null : this.#root.querySelector("textarea");
    (input ?? this.#root).focus({ preventScroll: true });
  }

  /** Refocus the panel if the clicked button was removed or disabled. */
  #restoreLostFocus(): void {
    if (document.activeElement?.matches("body, :disabled")) this.#focusInput();
  }

  #handleKeyDown(event: KeyboardEvent, target: HTMLElement): void {
    // An enlarged diagram is a dialog, which handles Escape natively.
    if (event.key !== "Escape" || event.repeat || target.closest("dialog")) return;
    event.preventDefault();
    const { thread, subview } = this.#state;
    if (subview && thread) {
      this.#state.setSubview(undefined);
      this.#renderView();
      this.#focusInput();
    } else if (thread?.isRunning) thread.stop();
    else this.close();
  }
}
