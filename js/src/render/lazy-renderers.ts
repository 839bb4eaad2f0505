/** Render complete formulas, code blocks and diagrams, loading their bundles on demand. */

import type { Bundle } from "../host";
import type * as Diagram from "./diagram";
import type * as Maths from "./maths";
import { getMessages, type Messages } from "./messages";
import type { RenderOptions } from "./options";
import { preserveSelection } from "./patch";
import type * as SyntaxHighlight from "./syntax-highlight";

/** The rendering time after which the queue yields to the event loop. */
const TIME_SLICE_MS = 12;

/** Set `data-source` on each complete element of `fragment`; with `isFinal`, on unclosed blocks too. */
export function markComplete(fragment: DocumentFragment, isFinal: boolean): void {
  const selector = isFinal ? ".eli5-maths, .eli5-code, .eli5-figure" : ".eli5-maths, .eli5-closed";
  for (const element of fragment.querySelectorAll<HTMLElement>(selector))
    element.dataset.source = element.textContent;
}

/** Return the elements of the fenced code blocks in `root`, including diagrams, in document order. */
export function listFencedBlocks(root: Element): Element[] {
  return [...root.querySelectorAll(".eli5-code:not(.eli5-indented), .eli5-figure")];
}

export class LazyRenderer {
  readonly #options: RenderOptions;
  readonly #messages: Messages;
  readonly #renderedElements = new WeakSet<Element>();
  readonly #bundles = new Map<Bundle, Promise<unknown>>();
  #queue: Promise<unknown> = Promise.resolve();
  #elapsedMs = 0;

  constructor(options: RenderOptions) {
    this.#options = options;
    this.#messages = getMessages(options.locale);
  }

  /** Render the complete elements of `block` that have not been rendered yet. */
  renderBlock(block: Element): void {
    const elements = [block, ...block.querySelectorAll("[data-source], .eli5-figure")];
    for (const element of elements) {
      if (!(element instanceof HTMLElement) || this.#renderedElements.has(element)) continue;
      const { source } = element.dataset;
      if (element.matches(".eli5-figure")) {
        element.dataset.waiting = this.#messages.drawing;
        void this.#loadBundle("diagram");
      }
      if (source === undefined) continue;
      this.#renderedElements.add(element);
      if (element.matches(".eli5-maths")) this.#renderFormula(element, source);
      else if (element.matches(".eli5-code")) this.#renderCode(element, source);
      else this.#renderDiagram(element, source);
    }
  }

  /** Resolve to undefined if `bundle` fails to load; the element then displays its source. */
  #loadBundle<Module>(bundle: Bundle): Promise<Module | undefined> {
    if (!this.#bundles.has(bundle)) {
      this.#bundles.set(
        bundle,
        this.#options.load(bundle).catch(() => undefined),
      );
    }
    return this.#bundles.get(bundle) as Promise<Module | undefined>;
  }

  #enqueueTask<Module>(bundle: Bundle, task: (module: Module | undefined) => void): void {
    const runTask = async (module: Module | undefined) => {
      if (this.#elapsedMs > TIME_SLICE_MS) {
        this.#elapsedMs = 0;
        await new Promise((resolve) => setTimeout(resolve));
      }
      const start = performance.now();
      task(module);
      this.#elapsedMs += performance.now() - start;
    };
    void this.#loadBundle<Module>(bundle).then((module) => {
      this.#queue = this.#queue.then(() => runTask(module)).catch(reportError);
    });
  }

  #renderFormula(element: HTMLElement, tex: string): void {
    this.#enqueueTask<typeof Maths>("maths", (maths) =>
      maths?.renderFormula(element, tex, element.matches(".eli5-display")),
    );
  }

  #renderCode(element: HTMLElement, code: string): void {
    const codeElement = element.querySelector("code");
    if (!codeElement || !code.trim()) return;
    const language = codeElement.className.replace("language-", "");
    const blockIndex = listFencedBlocks(element.closest(".eli5-markdown") ?? element).indexOf(element);
    const toolbar = this.#options.createCodeToolbar?.(code, blockIndex);
    if (toolbar) {
      const container = Object.assign(document.createElement("div"), { className: "eli5-code-bar" });
      element.appendChild(container).append(toolbar);
    }
    if (!language) return;
    this.#enqueueTask<typeof SyntaxHighlight>("colours", (highlighter) => {
      preserveSelection(codeElement, () => highlighter?.highlightCode(codeElement, language));
    });
  }

  #renderDiagram(element: HTMLElement, source: string): void {
    const showFallback = (reason: keyof Messages) => {
      const note = Object.assign(document.createElement("p"), { className: "eli5-figure-note" });
      element.appendChild(note).append(this.#messages[reason]);
    };
    // A truncated flowchart would be drawn incorrectly.
    if (!element.matches(".eli5-closed")) {
      showFallback("truncatedSource");
      return;
    }
    this.#enqueueTask<typeof Diagram>("diagram", (diagram) => {
      if (!diagram) return showFallback("bundleLoadFailed");
      diagram
        .draw(element, source, this.#messages)
        .then((reason) => reason && showFallback(reason), reportError);
    });
  }
}
