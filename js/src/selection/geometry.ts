/** The viewport position of the selection and of the ✦ button beside it. */

import { getElement } from "./range-text";

const GAP_PX = 4;
const MAX_LINE_HEIGHT_PX = 20;

export const clamp = (value: number, min: number, max: number) => Math.max(min, Math.min(max, value));

/** Return the viewport, clipped by `element` and those of its ancestors that clip their overflow. */
function getVisibleArea(element: Element | null): DOMRect {
  let [left, top, right, bottom] = [0, 0, innerWidth, innerHeight];
  for (let ancestor = element; ancestor && ancestor !== document.body; ancestor = ancestor.parentElement) {
    if (getComputedStyle(ancestor).overflow === "visible") continue;
    const rect = ancestor.getBoundingClientRect();
    [left, top] = [Math.max(left, rect.left), Math.max(top, rect.top)];
    [right, bottom] = [Math.min(right, rect.right), Math.min(bottom, rect.bottom)];
  }
  return new DOMRect(left, top, Math.max(0, right - left), Math.max(0, bottom - top));
}

/** Return the caret at the focus end of `range`, else the end of its last visible line, else undefined. */
export function getAnchorRect(range: Range | undefined): DOMRect | undefined {
  if (!range) return undefined;
  const area = getVisibleArea(getElement(range.commonAncestorContainer));
  const isVisible = (rect: DOMRect) =>
    rect.height > 0 &&
    rect.bottom > area.top &&
    rect.top < area.bottom &&
    rect.right >= area.left &&
    rect.left <= area.right;

  const caret = range.cloneRange();
  caret.collapse(getSelection()?.direction === "backward");
  const caretRect = caret.getBoundingClientRect();
  if (isVisible(caretRect)) return caretRect;
  const lastRect = [...range.getClientRects()].findLast((rect) => rect.width > 0 && isVisible(rect));
  if (!lastRect) return undefined;
  const bottom = Math.min(lastRect.bottom, area.bottom);
  const top = Math.max(lastRect.top, bottom - MAX_LINE_HEIGHT_PX);
  return new DOMRect(Math.min(lastRect.right, area.right), top, 0, bottom - top);
}

/** Position `button` below the selection, so that it covers no text of that line, or hide it. */
export function positionButton(button: HTMLElement, range: Range | undefined): void {
  const anchor = getAnchorRect(range);
  button.style.visibility = anchor ? "" : "hidden";
  if (!anchor) return;
  const size = button.offsetWidth;
  const fitsBelow = anchor.bottom + size + 2 * GAP_PX < innerHeight;
  button.style.left = `${clamp(anchor.right - GAP_PX, GAP_PX, innerWidth - size - GAP_PX)}px`;
  button.style.top = `${fitsBelow ? anchor.bottom + GAP_PX / 2 : anchor.top - size - GAP_PX}px`;
}
