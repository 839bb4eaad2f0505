const STYLE_ID_PREFIX = "eli5-styles-";

/** Add `css` to the document, unless any bundle has already added a stylesheet called `name`. */
export function addStyles(name: string, css: string): void {
  const id = STYLE_ID_PREFIX + name;
  if (document.getElementById(id)) return;
  document.head.append(Object.assign(document.createElement("style"), { id, textContent: css }));
}

/** If `element` is in a shadow root, copy current and future stylesheets into it until `signal` aborts. */
export function shareStyles(element: Element, signal: AbortSignal): void {
  const root = element.getRootNode();
  if (!(root instanceof ShadowRoot)) return;
  const copyStyles = () => {
    for (const style of document.head.querySelectorAll(`[id^="${STYLE_ID_PREFIX}"]`))
      if (!root.getElementById(style.id)) root.append(style.cloneNode(true));
  };
  const observer = new MutationObserver(copyStyles);
  observer.observe(document.head, { childList: true });
  signal.addEventListener("abort", () => observer.disconnect());
  copyStyles();
}
