/** Return whether `view` is in a frame that has outputs but no cells, as in VS Code and Colab. */
export const isFramed = (view: Element) => window.parent !== window && !view.closest(".jp-Cell, .cell");
