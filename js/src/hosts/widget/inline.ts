/** The view of `Eli5Widget`: its content beside an inline panel. */

import type { Highlight, PanelBundle, PanelHost, Source } from "../../host";
import { createId } from "../../ids";
import { getPageLocale } from "../../locale";
import { mountHost } from "../../page/mount";
import type { RequestContext } from "../../protocol";
import { addStyles, shareStyles } from "../../render/styles";
import { createTextHighlight, getTextContext, memoize } from "../../selection/highlight";
import { encodeImage } from "../../selection/image";
import type { Locator } from "../../selection/locator";
import { getMessages } from "../../selection/messages";
import { withKernelFallback } from "../../transport/fallback";
import { appendControlValues, bindContent, readContent } from "./content";
import { isFramed } from "./frames";
import css from "./inline.css";
import { getNotebookContext } from "./lab-internals";
import {
  addModelListener,
  type RenderView,
  type StartOptions,
  type WidgetMessage,
  type WidgetOptions,
} from "./model";
import { createModelTransport, createServerTransport } from "./transports";

type GetBaseFields = () => RequestContext;

/** Create the highlight for `Eli5Widget.explain(text)`. An empty `text` means the entire content. */
function createCommandHighlight(
  source: Source,
  container: Element,
  text: string,
  getBaseFields: GetBaseFields,
): Highlight {
  const content = readContent(container);
  if (text) return createTextHighlight(source, text, content, getBaseFields);
  // The content is also sent as a cell, so that the core truncates a long one instead of rejecting it.
  const cells = [{ id: "", cell_type: "markdown", source: content }];
  return createTextHighlight(source, content, undefined, () => ({
    ...getBaseFields(),
    cells,
    focus: { cell: 1 },
  }));
}

function createLocator(source: Source, container: HTMLElement, getBaseFields: GetBaseFields): Locator {
  container.id = `eli5-${createId()}`;
  return {
    locate(selection) {
      if (!container.contains(selection.start) || !container.contains(selection.end)) return undefined;
      const context = appendControlValues(getTextContext(selection, container), container);
      return createTextHighlight(source, selection.text, context, getBaseFields);
    },
    corners: {
      selector: `#${container.id} img`,
      getTarget: (image) => [image, "image"],
      locate(element) {
        const image = element as HTMLImageElement;
        const label = image.alt || getMessages(getPageLocale()).image;
        return createTextHighlight(source, label, readContent(container), () => ({
          ...getBaseFields(),
          image: encodeImage(image),
        }));
      },
    },
  };
}

function watchContent(container: Element, onChange: () => void, signal: AbortSignal): void {
  const observer = new MutationObserver(onChange);
  observer.observe(container, { subtree: true, childList: true, characterData: true });
  container.addEventListener("change", onChange, { signal });
  signal.addEventListener("abort", () => observer.disconnect());
}

function createLayout(view: HTMLElement): { container: HTMLElement; panelNode: HTMLElement } {
  const [container, panelNode] = [document.createElement("div"), document.createElement("div")];
  container.className = "eli5-widget-content";
  view.classList.add("eli5-widget");
  view.classList.toggle("eli5-framed", isFramed(view));
  view.replaceChildren(container, panelNode);
  return { container, panelNode };
}

export function startInlineWidget({ model, load, closed }: StartOptions, options: WidgetOptions): RenderView {
  const context = getNotebookContext(model);
  const kernelTransport = createModelTransport(model, closed);
  // A user with the notebook open may use the server. With `live`, the kernel must add the runtime values.
  const usesServer = Boolean(context && !options.live);
  const transport = usesServer
    ? withKernelFallback(createServerTransport(), () => kernelTransport)
    : kernelTransport;
  const getBaseFields: GetBaseFields = () => ({
    path: context?.localPath,
    cells: [],
    confined: !options.tools,
  });
  const host = {
    load,
    isInline: true,
    // The kernel gives every request of an `Eli5Widget` a visitor's permissions.
    isVisitor: !usesServer,
    getPreferences: () => ({
      locale: getPageLocale(),
      language: options.language ?? undefined,
      level: options.level ?? undefined,
    }),
    onAnswer: (answer) => model.send({ notification: "answered", ...answer }),
  } satisfies PanelHost;
  // Only the newest view runs a command; otherwise each view would send a model request.
  const commandHandlers: ((message: WidgetMessage) => void)[] = [];
  addModelListener(
    model,
    "msg:custom",
    (message) => message.command && commandHandlers.at(-1)?.(message),
    closed,
  );

  return (view, signal) => {
    const { container, panelNode } = createLayout(view);
    addStyles("widget", css);
    shareStyles(view, signal);
    const waitForContent = bindContent(model, container, signal);
    const source: Source = {
      kind: "widget",
      name: "",
      key: createId(),
      transport,
      collectContext: async () => ({ ...getBaseFields(), context: readContent(container) }),
      watch: (onChange, watchSignal) => watchContent(container, onChange, watchSignal),
    };
    // Beside or below tall content, the panel can be outside the viewport.
    const revealPanel = () =>
      navigator.userActivation.isActive && panelNode.scrollIntoView({ block: "nearest" });
    const loadPanel = memoize(async () => {
      const { createPanel } = await load<PanelBundle>("panel");
      return createPanel({ ...host, dock: { node: panelNode, show: revealPanel, hide() {} } });
    });
    const inlinePanel = { root: view, load: loadPanel };
    mountHost(
      { ...host, ...createLocator(source, container, getBaseFields), inlinePanel, getSource: () => source },
      signal,
    );

    const runCommand = async ({ command, action = "explain", text = "" }: WidgetMessage) => {
      const [panel] = await Promise.all([loadPanel(), waitForContent()]);
      if (command === "explain")
        panel.run(action, createCommandHighlight(source, container, text, getBaseFields));
      else if (command === "ask") panel.ask(source, text);
      else panel.close();
    };
    commandHandlers.push(runCommand);
    loadPanel().then((panel) => panel.refresh(source));
    signal.addEventListener("abort", () => {
      commandHandlers.splice(commandHandlers.indexOf(runCommand), 1);
      loadPanel().then((panel) => panel.dispose());
    });
    model.send({ notification: "rendered" });
  };
}
