/** The part of a notebook that a request is about. */

import type { ICellModel } from "@jupyterlab/cells";
import type { IOutput } from "@jupyterlab/nbformat";
import type { Focus } from "../../protocol";
import { getDiagnosticLine, getOutputs } from "./model";

export interface RequestTarget {
  /** Undefined if the highlighted cell was deleted. */
  focus?: Focus;
  /** The highlighted text; undefined for a question about the whole notebook. */
  text?: string;
  /** Replaces the focused output when the model does not contain what is rendered. */
  renderedOutput?: IOutput;
}

/**
 * Return `target` updated for the current `cells`, in which the cell `cellId` may have been moved, re-run
 * or deleted. `quote` becomes the text if the whole cell or output that was highlighted no longer exists.
 */
export function relocateTarget(
  target: RequestTarget,
  cells: readonly ICellModel[],
  cellId: string,
  quote: string,
): RequestTarget {
  const index = cells.findIndex(({ id }) => id === cellId);
  const cell = cells[index];
  const text = target.text || quote;
  if (!cell) return { text };
  const focus = { ...target.focus, cell: index + 1 };
  if (focus.output === undefined) return { ...target, focus };
  const output = getOutputs(cell)[focus.output];
  const isResolvedError = focus.whole && target.text && getDiagnosticLine(output) === undefined;
  return output && !isResolvedError ? { ...target, focus } : { focus: { cell: focus.cell }, text };
}
