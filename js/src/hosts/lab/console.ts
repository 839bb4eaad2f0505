/** The `Source` of a code console. */

import type { ConsolePanel } from "@jupyterlab/console";
import type { IOutput } from "@jupyterlab/nbformat";
import type { ServiceManager } from "@jupyterlab/services";
import type { Highlight, Source, SourceLocation } from "../../host";
import type { RequestContext, Transport } from "../../protocol";
import { createTextHighlight } from "../../selection/highlight";
import { findOutputElement, getOutputIndex } from "../notebook/dom";
import { ExecutionTracker } from "../notebook/execution-tracker";
import { loadDeferred as loadNotebookDeferred } from "../notebook/load-deferred";
import { getOutputs } from "../notebook/model";
import { resolveSiblingPath } from "../notebook/paths";
import { connectSignal } from "../signals";
import { loadDeferred } from "./load-deferred";

interface ConsoleOptions {
  transport: Transport;
  key: string;
  services: ServiceManager.IManager;
  openFile(path: string, line?: number): void;
}

export class ConsoleSource implements Source {
  readonly kind = "console";
  readonly key: string;
  readonly transport: Transport;
  readonly #panel: ConsolePanel;
  readonly #options: ConsoleOptions;
  readonly #tracker: ExecutionTracker;

  constructor(panel: ConsolePanel, options: ConsoleOptions, closeSignal: AbortSignal) {
    this.key = options.key;
    this.transport = options.transport;
    this.#panel = panel;
    this.#options = options;
    this.#tracker = new ExecutionTracker(panel.sessionContext, closeSignal);
  }

  get name(): string {
    return this.#panel.title.label;
  }

  get #cells() {
    return this.#panel.isDisposed ? [] : [...this.#panel.console.cells];
  }

  async collectContext({ live }: { live: boolean }): Promise<RequestContext> {
    const lastSource = this.#cells.at(-1)?.model.sharedModel.getSource() ?? "";
    const query = live ? { code: [lastSource], overview: true } : undefined;
    return (await loadDeferred()).collectConsoleContext(
      this.#panel,
      this.#options.services,
      query,
      this.#tracker,
    );
  }

  createHighlight(text: string, context: string, readImage: () => Promise<string | undefined>): Highlight {
    return createTextHighlight(this, text, context, async () => ({
      ...(await (
        await loadDeferred()
      ).collectConsoleContext(this.#panel, this.#options.services, { code: [text, context] })),
      image: await readImage(),
    }));
  }

  async enableRuntimeValues({ persist }: { persist: boolean }): Promise<void> {
    await (await loadNotebookDeferred()).enableRuntimeValues(this.#panel.sessionContext, persist);
  }

  /** Return the output that contains `element`, and the source of its cell. */
  findOutput(element: Element): { code: string; output?: IOutput } | undefined {
    const model = this.#cells.find(({ node }) => node.contains(element))?.model;
    const container = findOutputElement(element);
    return (
      model &&
      container && {
        code: model.sharedModel.getSource(),
        output: getOutputs(model)[getOutputIndex(container)],
      }
    );
  }

  watch(onChange: () => void, signal: AbortSignal): void {
    connectSignal(this.#panel.sessionContext.statusChanged, onChange, signal);
  }

  open(location: SourceLocation): void {
    if ("path" in location) {
      this.#options.openFile(
        resolveSiblingPath(this.#panel.sessionContext.path, location.path),
        location.line,
      );
    } else {
      this.#cells.find(({ model }) => model.id === location.id)?.node.scrollIntoView({ block: "nearest" });
    }
  }
}
