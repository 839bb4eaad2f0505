/** Locate highlights in JupyterLab's notebooks, consoles, file editors, viewers and detached outputs. */

import { EditorView } from "@codemirror/view";
import type { Highlight } from "../../host";
import { createTextHighlight, getTextContext } from "../../selection/highlight";
import type { Locator } from "../../selection/locator";
import { MAX_AFTER_CHARS, MAX_BEFORE_CHARS, readElement } from "../../selection/range-text";
import { getHead, getTail } from "../../selection/truncate";
import { CELL_SELECTOR } from "../notebook/dom";
import { createNotebookLocator, getCornerTarget, getImageLabel, readImage } from "../notebook/locator";
import { getDiagnosticLine } from "../notebook/model";
import type { SourceRegistry } from "./sources";

const CONTENT_SELECTOR = ".cm-content, .jp-OutputArea, .jp-RenderedHTMLCommon, .jp-RenderedText";

export function createLabLocator(sources: SourceRegistry): Locator & Required<Pick<Locator, "corners">> {
  const notebookLocator = createNotebookLocator((element) => sources.findNotebook(element));

  /** Create a highlight in a console or document. `getContext` is called only if `element` is in one. */
  function locateOutsideNotebook(
    element: Element,
    text: string,
    getContext: () => string,
  ): Highlight | undefined {
    const getImage = () => readImage(element);
    const consoleSource = sources.findConsole(element);
    if (consoleSource) return consoleSource.createHighlight(text, getContext(), getImage);
    const source = sources.findDocument(element);
    return (
      source &&
      createTextHighlight(source, text, getContext(), async () => ({
        ...(await source.collectContext({ live: false })),
        focus: undefined,
        live: undefined,
        image: await getImage(),
      }))
    );
  }

  /** Create a highlight for an image, or for a console's error or warning, with the code as context. */
  function locateElementOutsideNotebook(element: Element): Highlight | undefined {
    const { code = "", output } = sources.findConsole(element)?.findOutput(element) ?? {};
    const text = element instanceof HTMLImageElement ? getImageLabel(element) : getDiagnosticLine(output);
    const getContext = () =>
      `${getHead(code, MAX_AFTER_CHARS)}\n${getTail(readElement(element)?.text ?? "", MAX_BEFORE_CHARS)}`;
    return text ? locateOutsideNotebook(element, text, getContext) : undefined;
  }

  return {
    findEditor: (element) => EditorView.findFromDOM(element),
    locate(selection) {
      const { start, text } = selection;
      if (sources.findNotebook(start)) return notebookLocator.locate(selection);
      const container = start.closest(CONTENT_SELECTOR);
      return container
        ? locateOutsideNotebook(start, text, () =>
            getTextContext(selection, start.closest(CELL_SELECTOR) ?? container),
          )
        : undefined;
    },
    corners: {
      selector: notebookLocator.corners.selector,
      getTarget: (element) =>
        sources.findNotebook(element)
          ? notebookLocator.corners.getTarget(element)
          : locateElementOutsideNotebook(element) &&
            getCornerTarget(element, sources.findConsole(element)?.findOutput(element)?.output),
      locate: (element) => notebookLocator.corners.locate(element) ?? locateElementOutsideNotebook(element),
    },
  };
}
