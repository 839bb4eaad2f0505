import { suppressKeyRepeats } from "../selection/keys";
import { isRepeatedActivation } from "./double-activation";

const KEY_EVENTS = ["keydown", "keypress", "keyup"] as const;
const IME_KEY_CODE = 229;

/**
 * Stop the propagation of key events that satisfy `shouldCapture`; their default actions still run.
 * Enter in the input submits its form, and every other `keydown` goes to `onKeyDown`.
 * Return a function to call when the focus leaves, which suppresses auto-repeats of the last key.
 */
export function captureKeys(
  shouldCapture: (event: KeyboardEvent) => boolean,
  onKeyDown: (event: KeyboardEvent, target: HTMLElement) => void,
  signal: AbortSignal,
): () => void {
  let lastKeyDown: KeyboardEvent | undefined;
  const listener = (event: KeyboardEvent) => {
    if (!shouldCapture(event)) return;
    event.stopPropagation();
    if (event.type !== "keydown") return;
    lastKeyDown = event;
    // Safari clears `isComposing` before the key that ends a composition; only `keyCode` identifies it.
    if (event.isComposing || event.keyCode === IME_KEY_CODE) return;
    const target = event.composedPath()[0] as HTMLElement;
    if (isRepeatedActivation(event, target)) event.preventDefault();
    else if (event.key === "Enter" && !event.shiftKey && target.matches(".eli5-input")) {
      event.preventDefault();
      if (!event.repeat) target.closest("form")?.requestSubmit();
    } else onKeyDown(event, target);
  };
  for (const type of KEY_EVENTS) window.addEventListener(type, listener, { capture: true, signal });
  return () => {
    if (lastKeyDown && lastKeyDown.key !== "Tab") suppressKeyRepeats(lastKeyDown);
    lastKeyDown = undefined;
  };
}
