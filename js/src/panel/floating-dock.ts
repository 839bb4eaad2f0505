import type { Dock } from "../host";

/** Create a dock that overlays the page, for hosts that provide none. */
export function createFloatingDock(): Dock {
  const node = document.createElement("div");
  node.className = "eli5-floating eli5-theme";
  return {
    node,
    show() {
      if (!node.isConnected) document.body.append(node);
    },
    hide: () => node.remove(),
  };
}
