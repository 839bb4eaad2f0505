/** The subset of the anywidget and ipywidgets interfaces that this package uses. */

import type { DocumentRegistry } from "@jupyterlab/docregistry";
import type { INotebookModel } from "@jupyterlab/notebook";
import type { Widget } from "@lumino/widgets";
import type { PanelHost } from "../../host";
import type { Level, WheelAction } from "../../protocol";
import type { KernelReply } from "../../transport/kernel";

export type NotebookContext = DocumentRegistry.IContext<INotebookModel>;

/** A reply, or a command from a method of `Eli5Widget`. */
export interface WidgetMessage extends KernelReply {
  command?: "explain" | "ask" | "stop";
  action?: WheelAction;
  text?: string;
}

export interface WidgetOptions {
  tools: boolean;
  live: boolean;
  language: string | null;
  level: Level | null;
}

export type OutputKind = "error" | "image" | "output";

interface ChildView {
  luminoWidget: Widget;
  remove(): void;
}

interface Traits {
  /** Defined only for `Eli5Widget`. */
  _options?: WidgetOptions;
  /** Defined only for `OutputButton`. */
  _output_kind?: OutputKind;
  /** Plain text, or a serialized widget reference. */
  content: { text: string } | string;
}

export type ModelListener = (message: WidgetMessage, buffers?: DataView<ArrayBuffer>[]) => void;

export interface WidgetModel {
  get<Name extends keyof Traits>(name: Name): Traits[Name];
  send(message: object): void;
  on(event: string, listener: ModelListener): void;
  off(event: string, listener: unknown): void;
  widget_manager?: {
    /** Not public API; read it through `lab-internals.ts`. In Voilà it has only `sessionContext`. */
    context?: Partial<NotebookContext>;
    get_model(id: string): Promise<object>;
    create_view(model: object): Promise<ChildView>;
  };
}

/** The arguments that the loader passes to the `widget` bundle for one model. */
export interface StartOptions {
  model: WidgetModel;
  load: PanelHost["load"];
  /** Aborts when the Python widget is closed. */
  closed: AbortSignal;
}

/** Renders one view of a model into `element`. `signal` aborts when the view is removed. */
export type RenderView = (element: HTMLElement, signal: AbortSignal) => void;

export function addModelListener(
  model: WidgetModel,
  event: string,
  listener: ModelListener,
  signal: AbortSignal,
): void {
  model.on(event, listener);
  signal.addEventListener("abort", () => model.off(event, listener));
}
