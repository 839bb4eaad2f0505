/** The radial action menu. While it is open, it cancels every key event. */

import type { WheelAction } from "../protocol";
import { addStyles } from "../render/styles";
import { clamp, getAnchorRect } from "../selection/geometry";
import { addKeyListener, cancelEvent, suppressKeyRepeats } from "../selection/keys";
import type { Messages } from "../selection/messages";
import { WHEEL_ACTIONS } from "./actions";
import { ACTION_HINTS } from "./hints";
import css from "./wheel.css";

export { positionButton } from "../selection/geometry";

const ARROW_KEYS = ["ArrowUp", "ArrowRight", "ArrowDown", "ArrowLeft"];
const MARGIN_PX = 4;
/** The maximum `width` in wheel.css. */
const DIAMETER_PX = 280;

function createElement(
  tag: string,
  attributes: Record<string, string>,
  ...children: (Node | string)[]
): HTMLElement {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function createChoice(name: string, hint: string, index: number): HTMLElement {
  const key = String(index + 1);
  const label = createElement(
    "span",
    { class: "eli5-wheel-label" },
    createElement("kbd", { "aria-hidden": "true" }, key),
    createElement("b", {}, name),
    createElement("small", {}, hint),
  );
  const attributes = { class: "eli5-wheel-choice", role: "menuitem", "aria-keyshortcuts": key };
  const choice = createElement("button", attributes, label);
  choice.style.setProperty("--index", String(index));
  return choice;
}

/** Position `wheel` below `anchor` if it fits, else above, with the animation's origin at `anchor`. */
function positionWheel(wheel: HTMLElement, anchor: DOMRect): void {
  const size = wheel.offsetWidth;
  const fitsBelow = anchor.bottom + size + 2 * MARGIN_PX < innerHeight;
  const preferredTop = fitsBelow ? anchor.bottom + MARGIN_PX : anchor.top - size - MARGIN_PX;
  const left = clamp(anchor.right - size / 2, MARGIN_PX, innerWidth - size - MARGIN_PX);
  const top = clamp(preferredTop, MARGIN_PX, innerHeight - size - MARGIN_PX);
  wheel.style.left = `${left}px`;
  wheel.style.top = `${top}px`;
  wheel.style.transformOrigin = `${anchor.right - left}px ${anchor.bottom - top}px`;
}

/** Enlarge a frame that is sized to its content, as in Colab, to fit `wheel` until `signal` aborts. */
function enlargeFrame(wheel: HTMLElement, signal: AbortSignal): void {
  const height = DIAMETER_PX + 2 * MARGIN_PX;
  if (window.parent === window || innerHeight >= height) return;
  wheel.style.width = `${Math.min(DIAMETER_PX, innerWidth - 2 * MARGIN_PX)}px`;
  const { style } = document.body;
  const { minHeight } = style;
  style.minHeight = `${height}px`;
  signal.addEventListener("abort", () => Object.assign(style, { minHeight }));
}

/**
 * Open the wheel beside `range` and return a function that closes it. `onClose` is called once, with the
 * chosen action if there is one, and the element that had the focus before the wheel.
 */
export function openWheel(
  range: Range | undefined,
  messages: Messages,
  onClose: (action?: WheelAction, previousFocus?: HTMLElement) => void,
): () => void {
  const controller = new AbortController();
  const { signal } = controller;
  const previousFocus = document.activeElement instanceof HTMLElement ? document.activeElement : undefined;
  const restoreFocus = () => previousFocus?.focus({ preventScroll: true });
  const choices = WHEEL_ACTIONS.map((action, index) =>
    createChoice(messages.actions[action], ACTION_HINTS[messages.lang][action], index),
  );
  const closeButton = createElement("button", {
    class: "eli5-wheel-center",
    role: "menuitem",
    "aria-label": messages.close,
  });
  const items = [...choices, closeButton];
  const wheel = createElement(
    "div",
    {
      class: "eli5-wheel",
      role: "menu",
      "aria-label": messages.trigger,
      "data-lm-suppress-shortcuts": "true",
    },
    ...items,
  );

  function closeWheel(action?: WheelAction): void {
    if (signal.aborted) return;
    controller.abort();
    if (!action) restoreFocus();
    wheel.remove();
    onClose(action, previousFocus);
    // Each focus change recalculates the page's styles, and the panel usually takes the focus.
    if (action) requestAnimationFrame(() => document.activeElement === document.body && restoreFocus());
  }

  function onKeyDown(event: KeyboardEvent): void {
    cancelEvent(event);
    const focusedIndex = items.indexOf(document.activeElement as HTMLElement);
    // Also match `code`: some layouts need Shift for digits, and an input method replaces `key`.
    const digit = /^(?:Digit|Numpad)?([1-4])$/.exec(/^\d$/.test(event.key) ? event.key : event.code)?.[1];
    if (event.key === "Tab") {
      items.at((focusedIndex + (event.shiftKey ? -1 : 1)) % items.length)?.focus();
    } else if (ARROW_KEYS.includes(event.key)) {
      choices[ARROW_KEYS.indexOf(event.key)]?.focus();
    } else if (!event.repeat && (digit || ["Enter", " ", "Escape"].includes(event.key))) {
      suppressKeyRepeats(event);
      closeWheel(
        event.key === "Escape" ? undefined : WHEEL_ACTIONS[digit ? Number(digit) - 1 : focusedIndex],
      );
    }
  }

  items.forEach((item, index) => {
    item.addEventListener("click", () => closeWheel(WHEEL_ACTIONS[index]));
    item.addEventListener("pointermove", () => item.focus());
  });
  wheel.addEventListener("mousedown", (event) => event.preventDefault());
  addEventListener("pointerdown", ({ target }) => wheel.contains(target as Node) || closeWheel(), {
    capture: true,
    signal,
  });
  addKeyListener(onKeyDown, signal);
  addStyles("wheel", css);
  const anchor = getAnchorRect(range) ?? new DOMRect(innerWidth / 2, innerHeight / 3);
  document.body.append(wheel);
  enlargeFrame(wheel, signal);
  positionWheel(wheel, anchor);
  choices[0]?.focus({ preventScroll: true });
  return () => closeWheel();
}
