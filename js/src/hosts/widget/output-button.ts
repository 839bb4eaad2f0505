/** The view of `OutputButton`: a button under a cell's outputs, and the inline panel that it opens. */

import type { Highlight, PanelBundle, PanelHost, Source } from "../../host";
import { createId } from "../../ids";
import { getPageLocale } from "../../locale";
import { mountHost } from "../../page/mount";
import { addStyles } from "../../render/styles";
import { createTextHighlight, memoize } from "../../selection/highlight";
import type { TextSelection } from "../../selection/locator";
import { getMessages } from "../../selection/messages";
import { isFramed } from "./frames";
import css from "./inline.css";
import { getWidgetMessages } from "./messages";
import type { OutputKind, RenderView, StartOptions } from "./model";
import { createModelTransport } from "./transports";

const VIEW_CLASS = "eli5-output-button";
/** The kernel replaces the number in `focus` with that of the button's cell. */
const OWN_CELL = 1;

/** Return the largest ancestor of `view` that has no other button. A frame may contain several cells. */
function findOutputArea(view: Element): Element {
  let area = view;
  while (area.parentElement?.querySelectorAll(`.${VIEW_CLASS}`).length === 1) area = area.parentElement;
  return area;
}

function createSelectionHighlight(source: Source, selection: TextSelection): Highlight {
  const { before } = selection.getAdjacentText(selection.start);
  return createTextHighlight(source, selection.text, undefined, () => ({
    focus: { cell: OWN_CELL, before },
  }));
}

async function createOutputHighlight(source: Source): Promise<Highlight> {
  const { quote } = await source.transport.call<{ quote: string }>("quote", {});
  const collectContext = async () => ({ focus: { cell: OWN_CELL, whole: true } });
  return { text: quote, source, collectContext, refreshContext: collectContext };
}

export function startOutputButton({ model, load, closed }: StartOptions, kind: OutputKind): RenderView {
  const transport = createModelTransport(model, closed);
  const host = {
    load,
    isInline: true,
    getPreferences: () => ({ locale: getPageLocale() }),
  } satisfies PanelHost;

  return (view, signal) => {
    const [messages, widgetMessages] = [getMessages(getPageLocale()), getWidgetMessages()];
    const label = `✦ ${kind === "output" ? widgetMessages.explainOutput : messages.explain[kind]}`;
    const [button, status, panelNode] = ["button", "span", "div"].map((tag) =>
      document.createElement(tag),
    ) as [HTMLButtonElement, HTMLElement, HTMLElement];
    const setExpanded = (isExpanded: boolean) => {
      panelNode.hidden = !isExpanded;
      button.ariaExpanded = String(isExpanded);
      button.textContent = isExpanded ? messages.close : label;
    };
    const showPanel = () => {
      setExpanded(true);
      panelNode.scrollIntoView({ block: "nearest" });
    };
    const source: Source = {
      kind: "widget",
      name: "",
      key: createId(),
      transport,
      collectContext: async () => ({}),
    };
    const loadPanel = memoize(async () => {
      const { createPanel } = await load<PanelBundle>("panel");
      const panel = await createPanel({ ...host, dock: { node: panelNode, show: showPanel, hide() {} } });
      signal.addEventListener("abort", () => panel.dispose());
      return panel;
    });

    button.type = "button";
    button.onclick = async () => {
      if (!panelNode.hidden) {
        setExpanded(false);
        return (await loadPanel()).close();
      }
      if (status.textContent === widgetMessages.waitingForKernel) return;
      status.textContent = widgetMessages.waitingForKernel;
      try {
        const [panel, highlight] = await Promise.all([loadPanel(), createOutputHighlight(source)]);
        status.textContent = "";
        panel.run("explain", highlight);
      } catch (error) {
        status.textContent = (error as Error).message;
      }
    };
    status.role = "status";
    setExpanded(false);
    addStyles("widget", css);
    view.classList.add(VIEW_CLASS);
    view.classList.toggle("eli5-framed", isFramed(view));
    view.replaceChildren(button, status, panelNode);

    // An `Eli5Widget` among the outputs has its own panel.
    const contains = (node: Element) => findOutputArea(view).contains(node) && !node.closest(".eli5-widget");
    mountHost(
      {
        ...host,
        inlinePanel: { root: isFramed(view) ? { contains } : view, load: loadPanel },
        locate: (selection) => createSelectionHighlight(source, selection),
        getSource: () => source,
      },
      signal,
    );
  };
}
