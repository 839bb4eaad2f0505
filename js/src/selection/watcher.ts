/** Show the ✦ button after a debounced selection change. Typing and dragging only reset a timer. */

import { addKeyListener, cancelEvent, isModifierKey } from "./keys";
import { getSelectedRange, isFormFieldFocused } from "./read-selection";
import type { ResolvedSelection } from "./resolve";
import { createTriggerButton } from "./trigger-button";

const DEBOUNCE_MS = 150;
const EDITOR_DEBOUNCE_MS = 400;

type PositionButton = (button: HTMLElement, range: Range | undefined) => void;

interface WatcherOptions {
  resolve(): ResolvedSelection | undefined;
  /** Return the button's label, or undefined if the user disabled the button. */
  getLabel(): string | undefined;
  /** Load the code that a click needs. The button is shown after the promise resolves to a module. */
  prepare(selection: ResolvedSelection): Promise<{ positionButton: PositionButton } | undefined>;
  onClick(selection: ResolvedSelection): void;
}

function getBoundaryPoints(): unknown[] {
  const range = getSelectedRange();
  return [range?.startContainer, range?.startOffset, range?.endContainer, range?.endOffset];
}

const isEditorFocused = () => Boolean(document.activeElement?.closest(".cm-content"));

export class SelectionWatcher {
  /** Retained when the focus moves to a form field, such as the command palette. */
  lastSelection?: ResolvedSelection;
  /** Whether to ignore selection changes; set while the wheel is open. */
  isPaused = false;
  readonly #options: WatcherOptions;
  #button?: HTMLElement;
  #buttonListeners?: AbortController;
  /** The boundary points of the last processed selection. */
  #processedPoints: unknown[] = [];
  #previousFocus?: HTMLElement;
  #timer?: number;
  #isPointerDown = false;

  constructor(options: WatcherOptions) {
    this.#options = options;
    const listenerOptions = { capture: true, passive: true };
    document.addEventListener("selectionchange", () => this.#onSelectionChange());
    addEventListener("pointerdown", (event) => this.#onPointerDown(event), listenerOptions);
    for (const type of ["pointerup", "pointercancel"] as const) {
      addEventListener(type, (event) => this.#onPointerUp(event), listenerOptions);
    }
  }

  /** The selection whose button is shown. */
  get activeSelection(): ResolvedSelection | undefined {
    return this.#button && this.#isProcessed() ? this.lastSelection : undefined;
  }

  /** Hide the button until the selection changes. */
  dismiss(): void {
    clearTimeout(this.#timer);
    this.#processedPoints = getBoundaryPoints();
    this.#hideButton();
  }

  /** Process the current selection again. */
  refresh(): void {
    this.#processedPoints = [];
    this.#scheduleUpdate(0);
  }

  #isProcessed(): boolean {
    return getBoundaryPoints().every((value, index) => value === this.#processedPoints[index]);
  }

  #onSelectionChange(): void {
    if (this.isPaused || this.#isPointerDown) return;
    if (this.#button && !this.#isProcessed()) this.#hideButton();
    this.#scheduleUpdate(isEditorFocused() ? EDITOR_DEBOUNCE_MS : DEBOUNCE_MS);
  }

  #onPointerDown({ target, button }: PointerEvent): void {
    // No `pointerup` follows a press that opens a context menu.
    this.#isPointerDown = button === 0;
    if (target === this.#button) return;
    clearTimeout(this.#timer);
    this.#hideButton();
  }

  #onPointerUp({ target, button }: PointerEvent): void {
    this.#isPointerDown = false;
    if (target === this.#button || button > 0) return;
    // The user may have selected the same range again.
    if (!(target instanceof Element && target.closest("button, a"))) this.#processedPoints = [];
    this.#scheduleUpdate(isEditorFocused() ? EDITOR_DEBOUNCE_MS : 0);
  }

  #scheduleUpdate(delayMs: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#update(), delayMs);
  }

  async #update(): Promise<void> {
    if (this.isPaused || this.#isProcessed()) return;
    this.dismiss();
    const selection = this.#options.resolve();
    if (selection || !isFormFieldFocused()) this.lastSelection = selection;
    const label = selection && this.#options.getLabel();
    if (!selection || !label) return;
    const points = this.#processedPoints;
    const module = await this.#options.prepare(selection);
    if (module && points === this.#processedPoints && this.#isProcessed()) {
      this.#showButton(
        createTriggerButton(label, () => this.#options.onClick(selection)),
        module.positionButton,
      );
    }
  }

  #showButton(button: HTMLElement, positionButton: PositionButton): void {
    this.#button = button;
    this.#buttonListeners = new AbortController();
    const { signal } = this.#buttonListeners;
    const updatePosition = () => positionButton(button, getSelectedRange());
    button.ariaHasPopup = "menu";
    document.body.append(button);
    updatePosition();
    for (const type of ["scroll", "resize"])
      addEventListener(type, updatePosition, { capture: true, signal });
    addKeyListener((event) => this.#onKeyDown(event, button), signal);
  }

  #onKeyDown(event: KeyboardEvent, button: HTMLElement): void {
    if (isModifierKey(event) || (event.target === button && event.key !== "Escape")) return;
    if (isEditorFocused() || event.key === "Escape") {
      this.dismiss();
    } else if (event.key === "Tab" && !event.shiftKey) {
      cancelEvent(event);
      this.#previousFocus = event.target as HTMLElement;
      button.focus();
    }
  }

  #hideButton(): void {
    if (this.#button === document.activeElement) this.#previousFocus?.focus({ preventScroll: true });
    this.#buttonListeners?.abort();
    this.#button?.remove();
    this.#button = undefined;
  }
}
