/** Collect the request fields of a console. */

import type { ConsolePanel } from "@jupyterlab/console";
import type { ServiceManager } from "@jupyterlab/services";
import type { RequestContext } from "../../protocol";
import { serializeCells } from "../notebook/cells";
import type { ExecutionTracker } from "../notebook/execution-tracker";
import { collectKernelContext, type RuntimeQuery } from "../notebook/runtime-values";

/** A console keeps its outputs after the notebook's session ends, so it also keeps its origin. */
const origins = new WeakMap<ConsolePanel, string>();

/** Return the path of the notebook whose kernel `panel` uses, so that the core applies `.eli5ignore`. */
function findOrigin(
  panel: ConsolePanel,
  { sessions, contents }: ServiceManager.IManager,
): string | undefined {
  const kernelId = panel.sessionContext.session?.kernel?.id;
  const session = [...sessions.running()].find(
    ({ kernel, type, path }) =>
      kernelId && kernel?.id === kernelId && (type === "notebook" || /\.ipynb$/i.test(path)),
  );
  if (session) origins.set(panel, contents.localPath(session.path));
  return origins.get(panel);
}

/** Return the request fields of `panel`. They include its cells only if `tracker` is given. */
export async function collectConsoleContext(
  panel: ConsolePanel,
  services: ServiceManager.IManager,
  query?: RuntimeQuery,
  tracker?: ExecutionTracker,
): Promise<RequestContext> {
  const { sessionContext } = panel;
  const models = panel.isDisposed ? [] : [...panel.console.cells].map((cell) => cell.model);
  const [kernelFields, cellFields] = await Promise.all([
    collectKernelContext(sessionContext, query),
    tracker && serializeCells(models, tracker, { focus: { cell: Math.max(models.length, 1) } }),
  ]);
  return {
    path: sessionContext.path,
    console: true,
    origin: findOrigin(panel, services),
    ...kernelFields,
    ...cellFields,
  };
}
