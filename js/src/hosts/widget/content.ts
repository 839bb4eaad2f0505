/** Render and read the content of an `Eli5Widget`: plain text, or a view of another widget. */

import type { Widget } from "@lumino/widgets";
import { readElement } from "../../selection/range-text";
import { addModelListener, type WidgetModel } from "./model";

/** Password, file and hidden inputs are never read. */
const CONTROL_SELECTOR = "select, textarea, input:not([type=password], [type=file], [type=hidden])";

/** Lumino can attach a widget only to an element that is in the document. */
function waitUntilConnected(element: Element, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (element.isConnected) return resolve();
    const observer = new ResizeObserver(() => element.isConnected && resolve());
    observer.observe(element);
    signal.addEventListener("abort", () => observer.disconnect());
  });
}

async function renderChildWidget(
  model: WidgetModel,
  reference: string,
  container: HTMLElement,
  signal: AbortSignal,
) {
  const manager = model.widget_manager;
  if (!manager?.create_view) throw new Error("This host cannot show one widget inside another. Wrap a text.");
  const view = await manager.create_view(await manager.get_model(reference.replace("IPY_MODEL_", "")));
  await waitUntilConnected(container, signal);
  if (signal.aborted) return view.remove();
  // Use the host's Lumino instance, so that the view gets attach and resize messages as it does in a `Box`.
  const { attach, Msg, ResizeMessage } = view.luminoWidget.constructor as typeof Widget;
  attach(view.luminoWidget, container);
  const observer = new ResizeObserver(() => view.luminoWidget.processMessage(ResizeMessage.UnknownSize));
  observer.observe(container);
  signal.addEventListener("abort", () => {
    observer.disconnect();
    // Lumino's own `detach` throws if the host has already removed the output from the document.
    for (const message of [Msg.BeforeDetach, Msg.AfterDetach]) view.luminoWidget.processMessage(message);
    view.remove();
  });
}

/** Keep `container` in sync with the `content` trait. Return a function that awaits the latest render. */
export function bindContent(
  model: WidgetModel,
  container: HTMLElement,
  viewSignal: AbortSignal,
): () => Promise<void> {
  let pendingRender = Promise.resolve();
  let controller = new AbortController();
  const renderContent = () => {
    controller.abort();
    controller = new AbortController();
    const { signal } = controller;
    const content = model.get("content");
    container.classList.toggle("eli5-widget-text", typeof content !== "string");
    container.textContent = typeof content === "string" ? "" : content.text;
    if (typeof content !== "string") return;
    pendingRender = renderChildWidget(model, content, container, signal).catch((error: Error) => {
      if (!signal.aborted) container.textContent = error.message;
    });
  };
  addModelListener(model, "change:content", renderContent, viewSignal);
  viewSignal.addEventListener("abort", () => controller.abort());
  renderContent();
  return () => pendingRender;
}

/** Return a "label: value" line for `control`, or "" if it has no value. */
function formatControl(control: HTMLInputElement | HTMLSelectElement): string {
  const labelElement = control.labels?.[0] ?? control.closest(".jupyter-widgets")?.querySelector("label");
  const label =
    (labelElement &&
      readElement(labelElement)
        ?.text.trim()
        .replace(/[:：]$/, "")) ||
    control.type;
  let { value } = control;
  if (control instanceof HTMLSelectElement)
    value = Array.from(control.selectedOptions, ({ text }) => text).join(", ");
  else if (control.type === "checkbox") value = control.checked ? "checked" : "not checked";
  else if (control.type === "radio") value = control.checked ? "selected" : "";
  return value && `${label}: ${value}`;
}

/** Return `text` followed by the values of the visible form controls, which are not text nodes. */
export function appendControlValues(text: string, container: Element): string {
  const controls = [...container.querySelectorAll<HTMLInputElement | HTMLSelectElement>(CONTROL_SELECTOR)];
  return [text, ...controls.filter((control) => control.checkVisibility()).map(formatControl)]
    .filter(Boolean)
    .join("\n");
}

/** Return the visible text and the form control values of `container`. */
export function readContent(container: Element): string {
  return appendControlValues(readElement(container)?.text.replace(/\n{3,}/g, "\n\n") ?? "", container);
}
