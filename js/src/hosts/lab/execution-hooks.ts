/**
 * The patches to JupyterLab's execution functions. JupyterLab has no hook that can cancel an execution, and
 * only one plugin can provide the cell executor. `test_private_hooks.py` checks the assumptions made here.
 */

import { type Cell, CodeCell } from "@jupyterlab/cells";
import type { CodeConsole } from "@jupyterlab/console";
import { type Notebook, NotebookActions } from "@jupyterlab/notebook";

/** Returns a promise to replace the execution, or undefined to let it proceed. */
type Interceptor<Target> = (target: Target) => Promise<void> | undefined;

/** Intercept the actions that shortcuts, toolbars and menus use to run the selected cells. */
export function interceptRunActions(intercept: Interceptor<Notebook>): void {
  for (const name of ["run", "runAndAdvance", "runAndInsert"] as const) {
    const original = NotebookActions[name];
    NotebookActions[name] = (notebook, ...args) =>
      intercept(notebook)?.then(() => true) ?? original(notebook, ...args);
  }
}

/** Call `shouldSkip` before every execution of a code cell, including those of Run All. */
export function filterCellExecution(shouldSkip: (cell: Cell) => boolean): void {
  const original = CodeCell.execute;
  CodeCell.execute = async (cell, ...args) => (shouldSkip(cell) ? undefined : original(cell, ...args));
}

export function interceptConsole(console: CodeConsole, intercept: Interceptor<Cell | null>): void {
  const original = console.execute.bind(console);
  console.execute = (...args) => intercept(console.promptCell) ?? original(...args);
}
