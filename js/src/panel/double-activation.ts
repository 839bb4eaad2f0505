/** Disclosure buttons are excluded: activating one twice is harmless. */
const ACTION_BUTTON = "button:not([aria-expanded])";

/**
 * Ignore the second click of a double click on a button inside `root`. It would repeat the action, or
 * activate whichever button the first click put under the pointer, such as a confirmation.
 */
export function ignoreDoubleClicks(root: HTMLElement): void {
  const listener = (event: MouseEvent) => {
    if (event.detail < 2 || !(event.target as Element).closest(ACTION_BUTTON)) return;
    event.preventDefault();
    event.stopPropagation();
  };
  // Cancelling `mousedown` leaves the focus where the first click moved it.
  for (const type of ["mousedown", "click"] as const) root.addEventListener(type, listener, true);
}

/** Return whether `event` is an auto-repeated Enter that would activate the button `target` again. */
export function isRepeatedActivation(event: KeyboardEvent, target: HTMLElement): boolean {
  return event.repeat && event.key === "Enter" && target.matches("button");
}
