/** Entry point of the `diagram` bundle, which renders Mermaid flowcharts as SVG. */

import type { Messages } from "../messages";
import { addStyles } from "../styles";
import { DiagramError } from "./chart";
import { describeChart } from "./describe";
import css from "./diagram.css";
import { layOutChart, wrapLabels } from "./layout";
import { parseChart } from "./parse";
import { renderSvg } from "./svg";
import { FONT_SIZE, type MeasureText } from "./text";
import { layOutInWorker } from "./worker";

/** Up to this number of nodes, groups and edges, a layout takes less time than starting a worker. */
const MAX_MAIN_THREAD_ELEMENTS = 30;

function createHtmlElement<Name extends keyof HTMLElementTagNameMap>(
  name: Name,
  className: string,
  ...children: (Node | string)[]
) {
  const element = Object.assign(document.createElement(name), { className });
  element.append(...children);
  return element;
}

function createButton(text: string, onclick: () => void): HTMLButtonElement {
  return Object.assign(createHtmlElement("button", "eli5-diagram-button", text), { type: "button", onclick });
}

function createScrollContainer(svgElement: Node, name: string): HTMLElement {
  return Object.assign(createHtmlElement("div", "eli5-diagram-view", svgElement), {
    tabIndex: 0,
    role: "group",
    ariaLabel: name,
  });
}

function decodeEntity(reference: string): string {
  return new DOMParser().parseFromString(`<pre>.${reference}`, "text/html").body.textContent.slice(1);
}

/** Measure text with a canvas, which also works while the answer element is hidden. */
function createTextMeasurer(font: string): MeasureText {
  const context = document.createElement("canvas").getContext("2d");
  if (!context) throw new DiagramError("layoutFailed");
  context.font = font;
  return (text) => context.measureText(text).width;
}

function openEnlargedDialog(
  figure: HTMLElement,
  svgElement: SVGElement,
  name: string,
  messages: Messages,
): void {
  const closeButton = createButton(messages.close, () => dialog.close());
  const heading = createHtmlElement(
    "div",
    "eli5-diagram-bar",
    createHtmlElement("span", "", name),
    closeButton,
  );
  const dialog = createHtmlElement(
    "dialog",
    "eli5-enlarged",
    heading,
    createScrollContainer(svgElement.cloneNode(true), name),
  );
  dialog.ariaLabel = name;
  dialog.addEventListener("close", () => dialog.remove());
  // Only a click on the backdrop has the dialog itself as its target.
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  figure.appendChild(dialog).showModal();
}

/** Scroll the first node to the horizontal centre of `view`, once that is displayed. */
function centerFirstNode(view: HTMLElement): void {
  const observer = new ResizeObserver(() => {
    const nodeRect = view.querySelector("[data-node]")?.getBoundingClientRect();
    if (!nodeRect || !view.clientWidth) return;
    observer.disconnect();
    view.scrollLeft = nodeRect.x + nodeRect.width / 2 - view.getBoundingClientRect().x - view.clientWidth / 2;
  });
  observer.observe(view);
}

async function renderChart(figure: HTMLElement, source: string, messages: Messages): Promise<void> {
  // A prerendered figure is detached, and so has no computed style.
  const fontSource = figure.isConnected ? figure : (document.querySelector(".eli5-panel") ?? document.body);
  const font = `${FONT_SIZE}px ${getComputedStyle(fontSource).fontFamily || "sans-serif"}`;
  const chart = parseChart(source, decodeEntity);
  const labels = wrapLabels(chart, createTextMeasurer(font));
  const isLarge = chart.nodes.length + chart.groups.length + chart.edges.length > MAX_MAIN_THREAD_ELEMENTS;
  const workerLayout = isLarge ? await layOutInWorker(chart, labels) : undefined;
  const svgElement = renderSvg(workerLayout ?? layOutChart(chart, labels));
  // Pin the measured font, so that a later theme change cannot invalidate the layout.
  svgElement.style.font = font;
  Object.assign(svgElement, { role: "img", ariaLabel: describeChart(chart, messages) });

  const name = chart.title ?? messages.diagram;
  const view = createScrollContainer(svgElement, name);
  const sourceButton = createButton(messages.source, () => {
    sourceButton.ariaExpanded = String(figure.classList.toggle("eli5-with-source"));
  });
  sourceButton.ariaExpanded = "false";
  const enlargeButton = createButton(messages.enlarge, () =>
    openEnlargedDialog(figure, svgElement, name, messages),
  );
  const toolbar = createHtmlElement(
    "div",
    "eli5-diagram-bar",
    createHtmlElement("span", "", chart.title ?? ""),
    enlargeButton,
    sourceButton,
  );
  addStyles("diagram", css);
  figure.prepend(createHtmlElement("div", "eli5-diagram", view, toolbar));
  centerFirstNode(view);
}

/** Render `source` as the first child of `figure`. On failure, return the `DiagramError` reason. */
export async function draw(
  figure: HTMLElement,
  source: string,
  messages: Messages,
): Promise<DiagramError["reason"] | undefined> {
  try {
    await renderChart(figure, source, messages);
  } catch (error) {
    if (error instanceof DiagramError) return error.reason;
    throw error;
  }
}
