/** Accessors for JupyterLab's cell and output models. */

import type { YCodeCell } from "@jupyter/ydoc";
import type { ICellModel } from "@jupyterlab/cells";
import type { IOutput } from "@jupyterlab/nbformat";
import { getHead } from "../../selection/truncate";

export const MAX_QUOTE_CHARS = 400;
/** The first line of a warning from Python's `warnings` or `logging`, or from R or Julia. */
const WARNING_LINE = /(?:\b\w{0,80}Warning: |\bWARNING\b|^Warning (?:message|in )).*/m;
const MAX_WARNING_SEARCH_CHARS = 20_000;

/** Join an nbformat multiline string, which is a string or an array of lines. */
export function joinLines(text: unknown): string {
  if (Array.isArray(text)) return text.join("");
  return typeof text === "string" ? text : "";
}

export function getOutputs(cell: ICellModel): IOutput[] {
  if (cell.type !== "code") return [];
  // `getOutputs` deep-copies the data of every interactive chart.
  const sharedModel = cell.sharedModel as YCodeCell;
  return sharedModel.youtputs?.toJSON() ?? sharedModel.getOutputs();
}

export function getExecutionCount(cell: ICellModel): number | null {
  return cell.type === "code" ? (cell.sharedModel as YCodeCell).execution_count : null;
}

/** Return "ename: evalue" for an error, the first warning of a stderr stream, and otherwise undefined. */
export function getDiagnosticLine(output?: IOutput): string | undefined {
  if (output?.output_type === "error") {
    return [output.ename, getHead(joinLines(output.evalue), MAX_QUOTE_CHARS)].filter(Boolean).join(": ");
  }
  const warning =
    output?.name === "stderr" && WARNING_LINE.exec(getHead(joinLines(output.text), MAX_WARNING_SEARCH_CHARS));
  return warning ? getHead(warning[0], MAX_QUOTE_CHARS) : undefined;
}
