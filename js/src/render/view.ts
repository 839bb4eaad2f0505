import type { Token } from "marked";
import { linkCitations } from "./citations";
import { LazyRenderer, markComplete } from "./lazy-renderers";
import { createMarkdownParser } from "./markdown";
import css from "./markdown.css";
import type { RenderOptions } from "./options";
import { closeOpenDelimiters, getStableTokens, stripAmbiguousLine } from "./partial-markdown";
import { patchChildren, preserveSelection } from "./patch";
import { sanitizeHtml } from "./sanitize";
import { addStyles } from "./styles";

/** A longer block is reparsed only after growing by `REPARSE_GROWTH_RATIO`, so the total cost is linear. */
const LONG_BLOCK_CHARS = 2000;
const REPARSE_GROWTH_RATIO = 1 / 24;

/** Renders streaming Markdown incrementally. Blocks that can no longer change are rendered once. */
export class MarkdownView {
  readonly #element: HTMLElement;
  readonly #options: RenderOptions;
  readonly #parser = createMarkdownParser();
  readonly #lazyRenderer: LazyRenderer;
  #text = "";
  #isFinished = false;
  /** The source of the trailing blocks that may still change, and their elements. */
  #tailText = "";
  #tailElements: Element[] = [];
  #unparsedLength = 0;

  constructor(element: HTMLElement, options: RenderOptions) {
    addStyles("markdown", css);
    element.classList.add("eli5-markdown");
    element.replaceChildren();
    this.#element = element;
    this.#options = options;
    this.#lazyRenderer = new LazyRenderer(options);
  }

  /** Render `markdown`, which is all of the text received so far. */
  update(markdown: string, isFinished: boolean): void {
    this.#element.toggleAttribute("data-streaming", !isFinished);
    if (markdown === this.#text && isFinished === this.#isFinished) return;
    if (this.#isFinished || !markdown.startsWith(this.#text)) this.#reset();
    const appendedText = markdown.slice(this.#text.length);
    this.#text = markdown;
    this.#isFinished = isFinished;
    this.#tailText += appendedText;
    this.#unparsedLength += appendedText.length;

    const { length } = this.#tailText;
    if (!isFinished && length > LONG_BLOCK_CHARS && this.#unparsedLength < length * REPARSE_GROWTH_RATIO)
      this.#appendPlainText(appendedText);
    else this.#renderWithFallback();
    // A location cited early in the stream may have become a citation target since.
    const { resolveCitation } = this.#options;
    if (isFinished && resolveCitation)
      preserveSelection(this.#element, () => linkCitations(this.#element, resolveCitation));
  }

  #reset(): void {
    this.#text = this.#tailText = "";
    this.#tailElements = [...this.#element.children];
    this.#unparsedLength = Number.POSITIVE_INFINITY;
  }

  #appendPlainText(text: string): void {
    const lastBlock = this.#tailElements.at(-1);
    if (!lastBlock || lastBlock.matches("[data-source]")) return;
    let leaf = lastBlock;
    while (leaf.lastElementChild?.matches("pre, pre > code, ul, ol, li, p, tbody, tr, td"))
      leaf = leaf.lastElementChild;
    if (leaf.lastChild instanceof Text) leaf.lastChild.appendData(text);
    else leaf.append(text);
  }

  #renderWithFallback(): void {
    try {
      this.#renderTail();
    } catch (error) {
      // Repetitive output such as "> > > …" overflows the parser's stack.
      if (!(error instanceof RangeError)) throw error;
      const paragraph = Object.assign(document.createElement("p"), { textContent: this.#tailText });
      this.#tailElements = patchChildren(this.#element, this.#tailElements, [paragraph]);
      this.#unparsedLength = 0;
    }
  }

  #renderTail(): void {
    // A trailing CR is kept, because an LF may follow it.
    const text = this.#tailText.replace(/\r\n|\r(?!$)/g, "\n");
    const visibleText = this.#isFinished ? text : stripAmbiguousLine(text.replace(/\r$/, ""));
    const tokens = this.#parser.lexer(visibleText);
    const stableTokens = this.#isFinished ? tokens : getStableTokens(tokens, visibleText);
    const stableLength = stableTokens.reduce((sum, { raw }) => sum + raw.length, 0);
    const unstableText = visibleText.slice(stableLength);
    const closedText = /```|~~~/.test(unstableText) ? unstableText : closeOpenDelimiters(unstableText);
    const unstableTokens =
      closedText === unstableText ? tokens.slice(stableTokens.length) : this.#parser.lexer(closedText);

    const stableBlocks = this.#renderTokens(stableTokens, true);
    const blocks = patchChildren(this.#element, this.#tailElements, [
      ...stableBlocks,
      ...this.#renderTokens(unstableTokens, false),
    ]);
    for (const block of blocks) this.#lazyRenderer.renderBlock(block);
    this.#tailElements = blocks.slice(stableBlocks.length);
    this.#tailText = text.slice(stableLength);
    this.#unparsedLength = 0;
  }

  #renderTokens(tokens: Token[], isFinal: boolean): Element[] {
    if (!tokens.length) return [];
    const fragment = sanitizeHtml(this.#parser.parser(tokens));
    markComplete(fragment, isFinal);
    if (this.#options.resolveCitation) linkCitations(fragment, this.#options.resolveCitation);
    return [...fragment.children];
  }
}
