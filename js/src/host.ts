/** The interfaces between the panel and the page that hosts it. */

import type { Action, Level, RequestContext, Transport, WheelAction } from "./protocol";

export type SourceLocation = { cell: number; id: string; line?: number } | { path: string; line?: number };

/** The subject of a question: a notebook, console, file, conversation or widget. */
export interface Source {
  readonly kind: "notebook" | "console" | "file" | "conversation" | "widget";
  /** The display name. Like `key`, it changes on a rename. */
  readonly name: string;
  /** The storage key of the source's thread, unique per server root, user and path. */
  readonly key: string;
  /** The version 1 storage key without a server root. A thread under it may belong to another project. */
  readonly legacyKey?: string;
  readonly transport: Transport;
  /** The cells of an open notebook. */
  readonly cells?: readonly unknown[];
  /** Collect the entire source. With `live`, also request runtime values from the kernel. */
  collectContext(options: { live: boolean }): Promise<RequestContext>;
  /** Call `onChange` whenever the result of `collectContext` may have changed. Calls can be frequent. */
  watch?(onChange: () => void, signal: AbortSignal): void;
  open?(location: SourceLocation): void;
  /**
   * Insert a cell below `anchorCellId`, or else below the active cell; in a conversation, add to the draft.
   * Return false if the source is not writable.
   */
  insert?(kind: "markdown" | "code", text: string, anchorCellId?: string): boolean;
  /** Load the kernel extension; with `persist`, in every new kernel too. Rejects with a displayable error. */
  enableRuntimeValues?(options: { persist: boolean }): Promise<void>;
}

/** A copy of a selection that stays valid after the selection changes. */
export interface Highlight {
  /** The selected text. */
  readonly text: string;
  readonly source: Source;
  readonly cell?: { number: number; id: string; count: number | null; source: string; inOutput: boolean };
  /** Whether the selection is inside an answer in the panel. */
  readonly inAnswer?: boolean;
  /** Scroll the selection into view; used when there is no `cell`. */
  reveal?(): void;
  /** Collect the context on the first call, and return the cached result on later calls. */
  collectContext(): Promise<RequestContext>;
  /** Collect the context again, from the current state of the source, for a follow-up question. */
  refreshContext?(): Promise<RequestContext>;
}

export interface Preferences {
  /** The page's language, as a BCP 47 tag. */
  locale: string;
  language?: string;
  level?: Level;
}

/** The self-contained ES modules that are loaded on demand. */
export type Bundle = "panel" | "diagram" | "maths" | "colours" | "diff" | "setup" | "messages-zh";

/** The container of the panel. */
export interface Dock {
  readonly node: HTMLElement;
  show(title: string): void;
  hide(): void;
}

/** The services that a host provides to the panel. */
export interface PanelHost {
  load<Module>(bundle: Bundle): Promise<Module>;
  getPreferences(): Preferences;
  /** If undefined, the panel overlays the page. */
  dock?: Dock;
  /** An inline panel has no close button and takes the focus only when clicked. */
  isInline?: boolean;
  /** Whether the user is a visitor (Voilà), who cannot change settings. */
  isVisitor?: boolean;
  /** Called with each completed answer. */
  onAnswer?(answer: { action: Action; text: string; question: string; markdown: string }): void;
}

export interface PanelBundle {
  createPanel(host: PanelHost): Promise<Panel>;
}

export interface Panel {
  /** Prefetch the facts, and prefill the built-in model's cache, before the user chooses an action. */
  prepare(highlight: Highlight): void;
  /** Like `prepare`, when an action is imminent: also render the facts, without displaying them. */
  prerender(highlight: Highlight): void;
  /** `previousFocus` receives the focus when the panel closes; by default, the focused element does. */
  run(action: WheelAction, highlight: Highlight, previousFocus?: HTMLElement): void;
  /** Open the stored thread of `source`, and ask `question` if it is given. */
  ask(source: Source, question?: string): void;
  /** If a stored thread is visible, display that of `source`, the new active source. */
  followSource(source: Source): void;
  /** Move the stored threads of a renamed file or directory, whether or not it is open. */
  handleRename(oldKey: string, newKey: string): void;
  /** Handle the creation of a source: archive any thread that a deleted one left under `key`. */
  handleCreate(key: string): void;
  /** Handle the deletion of a file or directory: archive its stored threads. */
  handleDelete(key: string): void;
  /** Check the entire source for mistakes, and list the findings. */
  check(source: Source): void;
  /** Open the overlay and ask `question`, or focus its input. A failed question returns to the input. */
  openBtw(source: Source, question?: string): void;
  /** Open the set-up card. */
  chooseModel(source: Source): void;
  /** Return the source of the displayed thread. */
  getCurrentSource(): Source | undefined;
  /** Rerender after the host showed the dock or the preferences changed. */
  refresh(source?: Source): void;
  close(): void;
  dispose(): void;
}
