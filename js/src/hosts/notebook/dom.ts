/** JupyterLab's DOM structure for cells and outputs, which consoles and Notebook 7 share. */

export const CELL_SELECTOR = ".jp-Cell";
const OUTPUT_SELECTOR = ".jp-OutputArea-child";
export const IMAGE_SELECTOR = ".jp-RenderedImage > img, .jp-RenderedSVG > img, .jp-RenderedHTMLCommon img";
/** Matches errors and stderr streams; only the output model distinguishes them. */
export const STDERR_SELECTOR = '.jp-OutputArea-output[data-mime-type="application/vnd.jupyter.stderr"]';
/** Plotly and Vega MIME renderers, and the HTML that Plotly, Altair and Bokeh emit. */
export const CHART_SELECTOR =
  ".jp-RenderedPlotly, .jp-RenderedVegaCommon5, .jp-RenderedHTML :is(.plotly-graph-div, [id^=altair-viz], [data-root-id])";

export function getCellIndex(element: Element): number {
  return Number(element.closest<HTMLElement>(CELL_SELECTOR)?.dataset.windowedListIndex ?? -1);
}

/** Return the outermost output that contains `element`; an Output widget nests outputs. */
export function findOutputElement(element: Element): Element | undefined {
  const output = element.closest(OUTPUT_SELECTOR);
  return output?.parentElement ? (findOutputElement(output.parentElement) ?? output) : undefined;
}

export function getOutputIndex(output: Element): number {
  return [...(output.parentElement?.children ?? [])]
    .filter((child) => child.matches(OUTPUT_SELECTOR))
    .indexOf(output);
}
