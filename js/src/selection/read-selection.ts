/** Read the current selection from the DOM or from a CodeMirror editor. */

import type { EditorView } from "@codemirror/view";
import type { Locator, TextSelection } from "./locator";
import { getElement, MAX_AFTER_CHARS, MAX_BEFORE_CHARS, MAX_SELECTION_CHARS, readRange } from "./range-text";
import { getHead, getTail } from "./truncate";

const FORM_FIELD_SELECTOR =
  "input, textarea, select, .xterm, [contenteditable]:not(.cm-content, [contenteditable=false])";

/** `cmTile` is private to CodeMirror. It is used only by hosts that have no `findEditor`. */
interface EditorContent extends HTMLElement {
  cmTile?: { view?: EditorView };
}

export function isFormFieldFocused(): boolean {
  return Boolean(document.activeElement?.closest(FORM_FIELD_SELECTOR));
}

/** Return the selected range, which may be inside nested open shadow roots. */
export function getSelectedRange(shadowRoots: ShadowRoot[] = []): Range | undefined {
  const composed = getSelection()?.getComposedRanges({ shadowRoots })[0];
  if (!composed) return undefined;
  const { startContainer, startOffset, endContainer, endOffset } = composed;
  // A selection inside a shadow root that is not in `shadowRoots` is reported as its host element.
  const root = (startContainer.childNodes[startOffset] as Element | undefined)?.shadowRoot;
  if (root && !shadowRoots.includes(root)) return getSelectedRange([...shadowRoots, root]);
  const range = new Range();
  range.setStart(startContainer, startOffset);
  range.setEnd(endContainer, endOffset);
  return range;
}

/** Read from the editor state: the DOM selection covers only the lines that are rendered. */
function readEditorSelection(view: EditorView): TextSelection | undefined {
  const { doc, selection } = view.state;
  const { from, to } = selection.main;
  const text = doc.sliceString(from, Math.min(to, from + MAX_SELECTION_CHARS));
  if (!/\S/.test(text)) return undefined;
  return {
    text,
    start: view.contentDOM,
    end: view.contentDOM,
    getAdjacentText: () => ({
      before: getTail(doc.sliceString(Math.max(0, from - 2 * MAX_BEFORE_CHARS), from), MAX_BEFORE_CHARS),
      after: getHead(doc.sliceString(to, to + MAX_AFTER_CHARS + 1), MAX_AFTER_CHARS),
    }),
  };
}

export function readSelection(locators: readonly Locator[]): TextSelection | undefined {
  const range = getSelectedRange();
  const container = range && getElement(range.commonAncestorContainer);
  if (!range || container?.closest(FORM_FIELD_SELECTOR)) return undefined;
  const content = container?.closest<EditorContent>(".cm-content");
  const view =
    content &&
    (locators.find((locator) => locator.findEditor)?.findEditor?.(content) ?? content.cmTile?.view);
  if (view) return readEditorSelection(view);
  return range.collapsed ? undefined : readRange(range);
}
