/** Detect rendered elements through an empty CSS animation, which is cheaper than a `MutationObserver`. */

const ANIMATION_PREFIX = "eli5-rendered-";

/** Call `onRender` for each element that matches `selector` when it is rendered, until `signal` aborts. */
export function observeRendering(
  selector: string,
  onRender: (element: Element) => void,
  signal?: AbortSignal,
): void {
  const style = document.createElement("style");
  // A new name also restarts the animation on elements that are already rendered.
  const name = ANIMATION_PREFIX + Math.random().toString(36).slice(2);
  style.textContent = `@keyframes ${name}{}${selector}{animation:${name} 1ms!important}`;
  document.head.append(style);
  addEventListener(
    "animationstart",
    ({ animationName, target }) => {
      const element = target as Element;
      if (animationName.startsWith(ANIMATION_PREFIX) && element.matches(selector)) onRender(element);
    },
    { capture: true, signal },
  );
  signal?.addEventListener("abort", () => style.remove());
}
