/** The panel's tab in DSH's right sidebar, and the button in the conversation header that opens it. */

import type { Dock } from "../../host";
import {
  type InjectedContext,
  type React,
  registerSlotComponent,
  type SlotProps,
  type TabProps,
} from "./api";
import { getDshMessages } from "./messages";

const KIND = "eli5";
const NAME = "ELI5";

interface TabEvents {
  /** Called when the header button is clicked. */
  onAsk(sessionId: string): void;
  /** Called when the user or a restored layout shows the tab. */
  onShow(sessionId: string): void;
  /** Called when the user closes the tab with DSH's close button. */
  onClose(): void;
}

type SidebarContext = InjectedContext<"slots" | "sidebarRight" | "sidebarRightTabs">;

/** DSH has one tab per conversation. The panel's node is moved into the visible tab. */
export class SidebarTab implements Dock {
  readonly node = Object.assign(document.createElement("div"), { className: "eli5-dsh-tab" });
  readonly #ctx: SidebarContext;
  readonly #events: TabEvents;
  #visibleTabId?: string;
  #isOpening = false;
  #isClosing = false;

  constructor(ctx: SidebarContext, react: React, events: TabEvents) {
    this.#ctx = ctx;
    this.#events = events;
    const { createElement: h } = react;
    const Star = ({ size = 15 }) =>
      h(
        "svg",
        {
          viewBox: "0 0 24 24",
          width: size,
          height: size,
          fill: "currentColor",
          "aria-hidden": true,
        },
        h("path", { d: "M12 1q2 9 11 11-9 2-11 11-2-9-11-11 9-2 11-11" }),
      );
    const Button = ({ sessionId }: SlotProps) => {
      const label = { title: getDshMessages().ask, "aria-label": getDshMessages().ask };
      const onClick = () => events.onAsk(sessionId);
      return h("button", { type: "button", className: "eli5-dsh-button", ...label, onClick }, h(Star));
    };
    const Title = () => h("span", { className: "eli5-dsh-title" }, h(Star, { size: 13 }), NAME);
    const Body = ({ sessionId, useTabInfo }: TabProps) => {
      const { id, visible } = useTabInfo().tab;
      const ref = react.useRef<HTMLElement>(null);
      react.useLayoutEffect(
        () => (visible && ref.current ? this.#attachNode(ref.current, id, sessionId) : undefined),
        [id, visible, sessionId],
      );
      return h("div", { ref, className: "eli5-dsh-tab" });
    };

    const guide = {
      id: KIND,
      order: 50,
      icon: Star,
      title: () => getDshMessages().ask,
      description: () => getDshMessages().askHint,
    };
    ctx.effect(() =>
      ctx.sidebarRightTabs.register({ id: KIND, kind: KIND, title: () => NAME, guide: [guide] }),
    );
    ctx.effect(() =>
      ctx.sidebarRight.registerCloseHandler(KIND, () => this.#closeWithoutReentry(events.onClose)),
    );
    registerSlotComponent(ctx, "sidebar.right.pane.tab", Body);
    registerSlotComponent(ctx, "sidebar.right.pane.tab.title", Title);
    registerSlotComponent(ctx, "conversation.session.header.utilities", Button);
  }

  show(): void {
    if (this.#visibleTabId) return;
    this.#isOpening = true;
    this.#ctx.sidebarRight.openTab(KIND);
  }

  hide(): void {
    const id = this.#visibleTabId;
    if (id) this.#closeWithoutReentry(() => this.#ctx.sidebarRight.close(id));
  }

  /** Closing the tab closes the panel, and closing the panel closes the tab. */
  #closeWithoutReentry(close: () => void): void {
    if (this.#isClosing) return;
    this.#isClosing = true;
    try {
      close();
    } finally {
      this.#isClosing = false;
    }
  }

  #attachNode(body: HTMLElement, id: string, sessionId: string): () => void {
    body.append(this.node);
    this.#visibleTabId = id;
    // React renders the tab after `show` returns, so the panel's own `focus` call had no effect.
    if (this.#isOpening) this.node.querySelector("textarea")?.focus({ preventScroll: true });
    else this.#events.onShow(sessionId);
    this.#isOpening = false;
    return () => {
      if (this.node.parentElement === body) this.#visibleTabId = undefined;
    };
  }
}
