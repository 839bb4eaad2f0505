/** The rendered text of a DOM range. Every traversal has a character limit, independent of page size. */

import type { TextSelection } from "./locator";
import { getHead, getTail } from "./truncate";

export const MAX_SELECTION_CHARS = 100_000;
export const MAX_BEFORE_CHARS = 2400;
export const MAX_AFTER_CHARS = 600;
const FORMULA_SELECTOR = "mjx-container, .katex, math, .eli5-maths";

export function getElement(node: Node): Element | null {
  return node instanceof Element ? node : node.parentElement;
}

/** Return the outermost formula that contains `node`; typesetters nest hidden MathML in their markup. */
function findFormula(node: Node): Element | undefined {
  const formula = getElement(node)?.closest(FORMULA_SELECTOR);
  return formula?.parentElement ? (findFormula(formula.parentElement) ?? formula) : undefined;
}

function getFormulaText(formula: Element): string {
  const tex =
    formula.getAttribute("data-source") ??
    formula.querySelector("mjx-math[data-latex]")?.getAttribute("data-latex") ??
    formula.querySelector('annotation[encoding="application/x-tex"]')?.textContent;
  return tex ? `$${tex.trim()}$` : (formula.textContent ?? "");
}

/** Return the text that `node` itself contributes at its start, without that of its children. */
function getNodeText(node: Node): string {
  const element = getElement(node);
  const formula = findFormula(node);
  if (formula) return formula === node ? getFormulaText(formula) : "";
  if (!element?.checkVisibility()) return "";
  const style = getComputedStyle(element);
  if (node instanceof Text) {
    if (style.userSelect === "none") return "";
    const isIndentation = style.whiteSpace === "normal" && /^\s*\n\s*$/.test(node.data);
    return isIndentation && !isInline(node.previousSibling) ? "" : node.data;
  }
  if (node !== element) return "";
  if (style.display === "table-cell") return element.previousElementSibling ? "\t" : "";
  return element.tagName === "BR" || !style.display.startsWith("inline") ? "\n" : "";
}

function isInline(node: Node | null): boolean {
  return node instanceof Element && getComputedStyle(node).display.startsWith("inline");
}

/** Return the first node after the subtree of `node`, in document order. */
function getFollowingNode(node: Node): Node | null {
  return node.nextSibling ?? (node.parentNode && getFollowingNode(node.parentNode));
}

function getNodeAt(container: Node, offset: number): Node | null {
  return container instanceof Text
    ? container
    : (container.childNodes[offset] ?? getFollowingNode(container));
}

/** Yield each node of `range` with its text, in document order or in reverse. */
function* iterateSegments(range: Range, reverse = false): Generator<[Node, string]> {
  const { startContainer, startOffset, endContainer, endOffset } = range;
  const firstNode = getNodeAt(startContainer, startOffset);
  const stopNode =
    endContainer instanceof Text ? getFollowingNode(endContainer) : getNodeAt(endContainer, endOffset);
  const walker = document.createTreeWalker(startContainer.getRootNode());
  const toSegment = (node: Node): [Node, string] => {
    const text = getNodeText(node);
    if (!(node instanceof Text)) return [node, text];
    const end = node === endContainer ? endOffset : undefined;
    return [node, text.slice(node === startContainer ? startOffset : 0, end)];
  };
  if (reverse) {
    walker.currentNode = stopNode ?? endContainer;
    while (walker.currentNode !== firstNode && walker.previousNode()) yield toSegment(walker.currentNode);
  } else if (firstNode) {
    walker.currentNode = firstNode;
    for (let node: Node | null = firstNode; node && node !== stopNode; node = walker.nextNode())
      yield toSegment(node);
  }
}

function readAdjacentText(range: Range, reverse: boolean, excludeSelector?: string): string {
  const maxChars = reverse ? MAX_BEFORE_CHARS : MAX_AFTER_CHARS;
  let text = "";
  for (const [node, segment] of iterateSegments(range, reverse)) {
    if (excludeSelector && getElement(node)?.closest(excludeSelector)) continue;
    text = reverse ? segment + text : text + segment;
    if (text.length > maxChars) break;
  }
  return reverse ? getTail(text, maxChars) : getHead(text, maxChars);
}

/** Return a snapshot of `selectedRange`, or undefined if it contains only whitespace. */
export function readRange(selectedRange: Range): TextSelection | undefined {
  // Part of a formula has no TeX source, so extend the range to whole formulas.
  const range = selectedRange.cloneRange();
  const [startFormula, endFormula] = [findFormula(range.startContainer), findFormula(range.endContainer)];
  if (startFormula) range.setStartBefore(startFormula);
  if (endFormula) range.setEndAfter(endFormula);

  // A triple click extends the range into the next block, so derive `start` and `end` from the text.
  let text = "";
  let start: Element | null = null;
  let end: Element | null = null;
  for (const [node, segment] of iterateSegments(range)) {
    text += segment;
    if (/\S/.test(segment)) {
      end = getElement(node);
      start ??= end;
    }
    if (text.length >= MAX_SELECTION_CHARS) break;
  }
  if (!start || !end) return undefined;
  return {
    text: text.slice(0, MAX_SELECTION_CHARS).replace(/^\n+|(?<!\n)\n+$/g, ""),
    start,
    end,
    getAdjacentText(container, excludeSelector) {
      const [before, after] = [createContentRange(container), createContentRange(container)];
      before.setEnd(range.startContainer, range.startOffset);
      after.setStart(range.endContainer, range.endOffset);
      return {
        before: readAdjacentText(before, true, excludeSelector),
        after: readAdjacentText(after, false, excludeSelector),
      };
    },
  };
}

function createContentRange(element: Element): Range {
  const range = new Range();
  range.selectNodeContents(element);
  return range;
}

/** Return a snapshot of the contents of `element`, or undefined if it has no visible text. */
export const readElement = (element: Element) => readRange(createContentRange(element));
