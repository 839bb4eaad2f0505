/** Map a selection or an element in a notebook to a highlight with its cell and output. */

import type { ICellModel } from "@jupyterlab/cells";
import type { IOutput } from "@jupyterlab/nbformat";
import type { Highlight } from "../../host";
import { getPageLocale } from "../../locale";
import type { Focus } from "../../protocol";
import { getTextContext, memoize } from "../../selection/highlight";
import type { CornerTargets, Locator, TextSelection } from "../../selection/locator";
import { getMessages } from "../../selection/messages";
import { readElement } from "../../selection/range-text";
import { getTableLabels } from "../../selection/table";
import { getHead } from "../../selection/truncate";
import {
  CELL_SELECTOR,
  CHART_SELECTOR,
  findOutputElement,
  getCellIndex,
  getOutputIndex,
  IMAGE_SELECTOR,
  STDERR_SELECTOR,
} from "./dom";
import { loadDeferred } from "./load-deferred";
import { getDiagnosticLine, getExecutionCount, getOutputs, MAX_QUOTE_CHARS } from "./model";
import type { NotebookSource } from "./source";
import type { RequestTarget } from "./target";

const MAX_PREFIX_CHARS = 200;
/** Pygments 3.0.0 writes ANSI codes with a literal `^[`. The page shows them, and the core strips them. */
const LITERAL_ANSI_CODE = /\^\[\[[\d;]*m/g;

/** A cell, and optionally one of its outputs. */
interface CellLocation {
  source: NotebookSource;
  model: ICellModel;
  focus: Focus;
  /** The element of the output, or of the cell if there is no output. */
  container: Element;
  output?: IOutput;
}

/** Return `element` as a data URL, or undefined if it is not an image. */
export async function readImage(element?: Element | null): Promise<string | undefined> {
  return element instanceof HTMLImageElement ? (await loadDeferred()).encodeImage(element) : undefined;
}

export function getImageLabel({ alt }: HTMLImageElement): string {
  // The pattern matches JupyterLab's default alt texts.
  return /^(No description|Image$|$)/.test(alt) ? getMessages(getPageLocale()).image : alt;
}

/** Return the corner target of an image, or of an element of an error, warning or chart `output`. */
export function getCornerTarget(element: Element, output?: IOutput): ReturnType<CornerTargets["getTarget"]> {
  if (element instanceof HTMLImageElement) return [element, "image"];
  const container = findOutputElement(element);
  if (container && element.matches(CHART_SELECTOR)) return [container, "chart"];
  if (!element.parentElement || !getDiagnosticLine(output)) return undefined;
  return [element.parentElement, output?.output_type === "error" ? "error" : "warning"];
}

/** Return whether a widget or a script renders `output`, so that the model lacks its visible text. */
function isDynamicOutput(output?: IOutput): boolean {
  const mimeTypes = Object.keys(output?.data ?? {}).join();
  return /widget-view|javascript/.test(mimeTypes) && !mimeTypes.includes("bokehjs");
}

const createStreamOutput = (text: string): IOutput => ({ output_type: "stream", name: "stdout", text });

function createHighlight(
  location: CellLocation,
  quote: string,
  target: RequestTarget,
  image?: Element | null,
): Highlight {
  const { source, model, focus } = location;
  const { id } = model;
  const getImage = memoize(() => readImage(image));
  const refreshContext = async () => {
    const currentTarget = (await loadDeferred()).relocateTarget(target, source.cells, id, quote);
    return {
      ...(await source.collectTargetContext(currentTarget, true)),
      text: currentTarget.text,
      image: await getImage(),
    };
  };
  const inOutput = focus.output !== undefined;
  return {
    text: quote,
    source,
    cell: {
      number: focus.cell,
      id,
      count: getExecutionCount(model),
      source: model.sharedModel.getSource(),
      inOutput,
    },
    collectContext: memoize(refreshContext),
    refreshContext,
  };
}

/** Create a highlight for the entire source of the cell at `index`. */
export function createCellHighlight(source: NotebookSource, index: number): Highlight | undefined {
  const model = source.cells[index];
  return (
    model && createWholeHighlight({ source, model, focus: { cell: index + 1 }, container: document.body })
  );
}

function createWholeHighlight(location: CellLocation, image?: HTMLImageElement | null): Highlight {
  const { model, container, output } = location;
  const diagnostic = getDiagnosticLine(output);
  const chartLabel = output && container.querySelector(CHART_SELECTOR) && getMessages(getPageLocale()).chart;
  const renderedText = output && !diagnostic ? (readElement(container)?.text ?? "") : undefined;
  const quote =
    diagnostic ??
    (image && getImageLabel(image)) ??
    chartLabel ??
    renderedText ??
    model.sharedModel.getSource();
  const renderedOutput = isDynamicOutput(output) ? createStreamOutput(renderedText ?? "") : undefined;
  const target = { focus: { ...location.focus, whole: true }, text: diagnostic ?? "", renderedOutput };
  return createHighlight(
    location,
    quote.length > MAX_QUOTE_CHARS ? `${getHead(quote, MAX_QUOTE_CHARS)}…` : quote,
    target,
    image,
  );
}

/** Remove literal ANSI codes from `before` and `text`, including a code that spans a boundary of `text`. */
function stripLiteralAnsi(before: string, text: string, after: string): [before: string, text: string] {
  // Replace each code with NUL characters first, so that offsets are preserved.
  const masked = (before + text + after).replace(LITERAL_ANSI_CODE, (code) => "\0".repeat(code.length));
  const sliceText = (start: number, length: number) =>
    masked.slice(start, start + length).replaceAll("\0", "");
  return [sliceText(0, before.length), sliceText(before.length, text.length) || text];
}

function createSelectionHighlight(location: CellLocation, selection: TextSelection): Highlight {
  const { start, end } = selection;
  const { output } = location;
  const across = !start.closest(CELL_SELECTOR)?.contains(end) || undefined;
  const container = output ? location.container : (start.closest(".jp-MarkdownOutput") ?? location.container);
  const adjacent = selection.getAdjacentText(container);
  const [before, text] = output
    ? stripLiteralAnsi(adjacent.before, selection.text, adjacent.after)
    : [adjacent.before, selection.text];
  const focus = {
    ...location.focus,
    across,
    before: before.trimStart().slice(-MAX_PREFIX_CHARS),
    ...getTableLabels(selection),
  };
  const renderedOutput = isDynamicOutput(output)
    ? createStreamOutput(getTextContext(selection, container))
    : undefined;
  return createHighlight(location, text, { focus, text, renderedOutput });
}

/** `findSource` returns the notebook that contains an element, or undefined if the host does not track it. */
export function createNotebookLocator(
  findSource: (element: Element) => NotebookSource | undefined,
): Required<Pick<Locator, "locate" | "corners">> {
  function findLocation(element: Element): CellLocation | undefined {
    const cell = element.closest(`.jp-Notebook ${CELL_SELECTOR}`);
    const source = cell && findSource(cell);
    const model = cell && source?.cells[getCellIndex(cell)];
    if (!cell || !source || !model) return undefined;
    const focus = { cell: getCellIndex(cell) + 1 };
    const container = findOutputElement(element);
    const output = container && getOutputs(model)[getOutputIndex(container)];
    if (!container || !output) return { source, model, focus, container: cell };
    return { source, model, focus: { ...focus, output: getOutputIndex(container) }, container, output };
  }

  return {
    locate(selection) {
      const location = findLocation(selection.start);
      return location && createSelectionHighlight(location, selection);
    },
    corners: {
      selector: `${STDERR_SELECTOR}, ${IMAGE_SELECTOR}, ${CHART_SELECTOR}`,
      getTarget(element) {
        const location = findLocation(element);
        return location && getCornerTarget(element, location.output);
      },
      locate(element) {
        const location = findLocation(element);
        const outputImage =
          location?.output &&
          location.container.querySelector<HTMLImageElement>(":is(.jp-RenderedImage, .jp-RenderedSVG) > img");
        return (
          location &&
          createWholeHighlight(location, element instanceof HTMLImageElement ? element : outputImage)
        );
      },
    },
  };
}
