/** The interface through which a host maps a selection or an element to a `Highlight`. */

import type { EditorView } from "@codemirror/view";
import type { Highlight, Panel } from "../host";

/** A snapshot of the selection. Formulas are TeX, and text from an editor is read from its state. */
export interface TextSelection {
  readonly text: string;
  /** The elements that contain the first and the last character. */
  readonly start: Element;
  readonly end: Element;
  /** Return the adjacent text within `container` or the editor, without matches of `excludeSelector`. */
  getAdjacentText(container: Element, excludeSelector?: string): { before: string; after: string };
}

export type CornerKind = "error" | "warning" | "image" | "chart";

/** The elements that get a permanent ✦ button in their corner. */
export interface CornerTargets {
  /** Matches the candidate elements. */
  readonly selector: string;
  /** Return the `<img>` or container that gets the button, or undefined if `element` gets none. */
  getTarget(element: Element): [container: Element, kind: CornerKind] | undefined;
  locate(element: Element): Highlight | undefined;
}

/** A panel that receives the highlights inside `root`, instead of the page's shared panel. */
export interface InlinePanel {
  root: { contains(element: Element): boolean };
  load(): Promise<Panel>;
}

export interface Locator {
  /** Return undefined if `selection` is outside the host. Defer expensive work to `collectContext`. */
  locate(selection: TextSelection): Highlight | undefined;
  readonly corners?: CornerTargets;
  readonly inlinePanel?: InlinePanel;
  /** CodeMirror's `EditorView.findFromDOM`, if the host can import it. */
  findEditor?(element: HTMLElement): EditorView | null;
}
