/** The ✦ button. */

import { addKeyListener, cancelEvent } from "./keys";

const DOUBLE_CLICK_MS = 500;
const DOUBLE_CLICK_RADIUS_PX = 8;

/** Cancel the rest of a double click, which would hit whatever the first click put under the pointer. */
function suppressDoubleClick(click: MouseEvent): void {
  const controller = new AbortController();
  const { signal } = controller;
  const filterEvent = (event: MouseEvent) => {
    const distance = Math.hypot(event.clientX - click.clientX, event.clientY - click.clientY);
    // `detail` counts clicks within the system's double-click interval, which may be longer.
    const isRepeat = event.detail > 1 || event.timeStamp - click.timeStamp < DOUBLE_CLICK_MS;
    if (distance > DOUBLE_CLICK_RADIUS_PX) controller.abort();
    // Preventing the default of `pointerdown` would suppress `mousedown`, but not the focus change.
    else if (isRepeat && event.type === "pointerdown") event.stopImmediatePropagation();
    else if (isRepeat) cancelEvent(event);
  };
  for (const type of ["pointerdown", "mousedown", "click", "dblclick"] as const) {
    addEventListener(type, filterEvent, { capture: true, signal });
  }
  addKeyListener(() => controller.abort(), signal);
}

/** Create a ✦ button. The stylesheet draws the icon, so that copy and text search exclude it. */
export function createTriggerButton(label: string, onClick: () => void): HTMLButtonElement {
  const button = document.createElement("button");
  button.type = "button";
  button.className = "eli5-dot";
  button.title = button.ariaLabel = label;
  button.dataset.lmSuppressShortcuts = "true";
  // The default action moves the focus and clears the selection.
  button.onmousedown = (event) => event.preventDefault();
  button.onclick = (event) => {
    // The button of an image may be inside a link.
    cancelEvent(event);
    suppressDoubleClick(event);
    onClick();
  };
  return button;
}
