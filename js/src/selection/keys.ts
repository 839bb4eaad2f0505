/**
 * Keyboard event interception. Only a capture listener on `window` runs before the shortcuts of every
 * host, because Notebook 7 has a capture listener on `document`.
 */

const DOUBLE_PRESS_MS = 400;
const MODIFIER_KEYS = ["Shift", "Control", "Alt", "Meta"];

export const isModifierKey = (event: KeyboardEvent) => MODIFIER_KEYS.includes(event.key);

export function cancelEvent(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

export function addKeyListener(listener: (event: KeyboardEvent) => void, signal?: AbortSignal): void {
  addEventListener("keydown", listener, { capture: true, signal });
}

/** Cancel auto-repeats of the event's key, and a second press within `DOUBLE_PRESS_MS`. */
export function suppressKeyRepeats({ code, timeStamp }: KeyboardEvent): void {
  const controller = new AbortController();
  addKeyListener((event) => {
    const isRepeat = event.code === code && (event.repeat || event.timeStamp - timeStamp < DOUBLE_PRESS_MS);
    if (isRepeat) cancelEvent(event);
    else controller.abort();
  }, controller.signal);
  addEventListener("pointerdown", () => controller.abort(), { capture: true, signal: controller.signal });
}

/** Cancel every key press until `promise` settles or Escape is pressed. */
export function suppressKeysDuring<Result>(promise: Promise<Result>): Promise<Result> {
  const controller = new AbortController();
  addKeyListener(
    (event) => (event.key === "Escape" ? controller.abort() : cancelEvent(event)),
    controller.signal,
  );
  return promise.finally(() => controller.abort());
}

/** Return whether `event` matches `shortcut`, which is in JupyterLab's notation, such as "Accel Shift E". */
export function matchesShortcut(event: KeyboardEvent, shortcut: string): boolean {
  const parts = shortcut.split(" ");
  const expectedKey = parts.pop()?.toUpperCase();
  const accel = navigator.platform.startsWith("Mac") ? "Cmd" : "Ctrl";
  const expectedModifiers = parts.map((part) => (part === "Accel" ? accel : part));
  const modifiers = { Alt: event.altKey, Cmd: event.metaKey, Ctrl: event.ctrlKey, Shift: event.shiftKey };
  // The macOS Option key and non-Latin layouts change `key` but not `code`.
  const key = /^\w+$/.test(event.key) ? event.key : event.code.replace(/^(Key|Digit)/, "");
  return (
    [key.toUpperCase(), event.key].includes(expectedKey ?? "") &&
    Object.entries(modifiers).every(([name, isDown]) => isDown === expectedModifiers.includes(name))
  );
}
