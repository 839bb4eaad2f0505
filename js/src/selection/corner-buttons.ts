/** The permanent ✦ buttons of errors, warnings, images and charts. */

import { memoize } from "./highlight";
import type { Locator } from "./locator";
import type { Messages } from "./messages";
import { observeRendering } from "./render-observer";
import type { ResolvedSelection } from "./resolve";
import { createTriggerButton } from "./trigger-button";

/** Smaller images are assumed to be icons or badges. */
const MIN_IMAGE_SIDE_PX = 48;

interface CornerOptions {
  getMessages(): Messages;
  /** Called when a button is hovered or focused. */
  onHover(selection: ResolvedSelection): void;
  onClick(selection: ResolvedSelection): void;
}

function createCorner(label: string, resolve: () => ResolvedSelection, options: CornerOptions): HTMLElement {
  let prefetched: ResolvedSelection | undefined;
  const button = createTriggerButton(label, () => {
    options.onClick(prefetched ?? resolve());
    prefetched = undefined;
  });
  button.onpointerenter = button.onfocus = () => {
    prefetched = resolve();
    options.onHover(prefetched);
  };
  const corner = document.createElement("span");
  corner.className = "eli5-corner";
  corner.append(button);
  return corner;
}

/** An inline sibling of a block image would wrap, so anchor `corner` in an empty block above `image`. */
function insertAbove(image: Element, corner: HTMLElement): void {
  image.before(corner);
  corner.style.display = "block";
  corner.style.maxWidth = `${image.getBoundingClientRect().right - corner.getBoundingClientRect().left}px`;
}

/** Add buttons to the targets of `locator`. When `signal` aborts, remove every corner button on the page. */
export function addCornerButtons(locator: Locator, options: CornerOptions, signal: AbortSignal): void {
  const { corners: targets, inlinePanel } = locator;
  if (!targets) return;
  const cornersByElement = new WeakMap<Element, Element>();

  const addButton = (element: Element | null): void => {
    if (!element || signal.aborted || cornersByElement.get(element)?.isConnected) return;
    const [container, kind] = targets.getTarget(element) ?? [];
    if (!container || !kind) return;
    const isImage = container instanceof HTMLImageElement;
    if (isImage && !container.complete) {
      container.addEventListener("load", () => addButton(element), { once: true });
      return;
    }
    if (isImage && Math.min(container.width, container.height) < MIN_IMAGE_SIDE_PX) return;
    const isBlockImage = isImage && getComputedStyle(container).display === "block";
    const sibling = isBlockImage ? container.previousElementSibling : container.nextElementSibling;
    const existing = isImage ? sibling : container.lastElementChild;
    if (existing?.matches(".eli5-corner")) existing.remove();

    const resolve = () => ({ inlinePanel, getHighlight: memoize(() => targets.locate(element)) });
    const corner = createCorner(options.getMessages().explain[kind], resolve, options);
    corner.dataset.kind = kind;
    cornersByElement.set(element, corner);
    if (isBlockImage) {
      insertAbove(container, corner);
    } else if (isImage) {
      container.after(corner);
    } else {
      container.classList.add("eli5-corner-container");
      container.append(corner);
    }
  };

  observeRendering(targets.selector, addButton, signal);
  // A warning can be appended to a stream output that is already rendered, which starts no animation.
  addEventListener("pointerover", ({ target }) => addButton((target as Element).closest(targets.selector)), {
    signal,
  });
  signal.addEventListener("abort", () => {
    for (const corner of document.querySelectorAll(".eli5-corner")) corner.remove();
  });
}
