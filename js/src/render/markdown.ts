/** The Markdown dialect of answers: GFM with formulas, without HTML, images or non-HTTP(S) links. */

import {
  Marked,
  Renderer,
  type RendererObject,
  type TokenizerAndRendererExtension,
  type Tokens,
} from "marked";
import { type Formula, matchFormula, matchFormulaBlock } from "./delimiters";
import { restorePipes, tokenizeTable } from "./tables";

export const HTTP_URL = /^https?:\/\//i;
const FLOWCHART = /^\s*(?:flowchart|graph) +(?:TB|TD|BT|LR|RL)\b/;
const MAX_SHORT_CELL_CHARS = 40;

const escapeHtml = (text: string) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
const createIndexFinder = (pattern: RegExp) => (source: string) => pattern.exec(source)?.index;

function renderFormula({ raw, tex, display }: Formula): string {
  if (!tex) return escapeHtml(raw);
  return `<span class="eli5-maths${display ? " eli5-display" : ""}">${escapeHtml(restorePipes(tex))}</span>`;
}

const inlineMaths: TokenizerAndRendererExtension = {
  name: "maths",
  level: "inline",
  start: createIndexFinder(/\$|\\[([]/),
  tokenizer(source, precedingTokens) {
    const formula = matchFormula(source, precedingTokens.at(-1)?.raw);
    return formula && { type: "maths", raw: formula.raw, formula };
  },
  renderer: ({ formula }) => renderFormula(formula),
};

const blockMaths: TokenizerAndRendererExtension = {
  name: "mathsBlock",
  level: "block",
  start(source) {
    const index = createIndexFinder(/\n {0,3}(?:\$\$|\\\[)/)(source);
    if (index === undefined || !matchFormulaBlock(source.slice(index + 1))) return;
    // This `$$` may close a formula that started inside a line.
    return source.slice(0, index).split("$$").length % 2 ? index + 1 : undefined;
  },
  tokenizer(source) {
    const formula = matchFormulaBlock(source);
    return formula && { type: "mathsBlock", raw: formula.raw, formula };
  },
  renderer: ({ formula }) => `<p>${renderFormula(formula)}</p>`,
};

/** Create an inline rule that renders the `text` group of `pattern` as Markdown inside the element `tag`. */
function createInlineRule(
  name: string,
  start: RegExp,
  pattern: RegExp,
  tag?: string,
): TokenizerAndRendererExtension {
  return {
    name,
    level: "inline",
    start: createIndexFinder(start),
    tokenizer(source) {
      const match = pattern.exec(source);
      if (!match) return;
      const tokens = this.lexer.inlineTokens(match.groups?.text ?? "");
      return { type: name, raw: match[0], tag: tag ?? match.groups?.tag, tokens };
    },
    renderer({ raw, tag, tokens = [] }) {
      if (!tag) return escapeHtml(raw);
      return tag === "br" ? "<br>" : `<${tag}>${this.parser.parseInline(tokens)}</${tag}>`;
    },
  };
}

const INLINE_RULES = [
  createInlineRule("lineBreak", /<br/i, /^<br ?\/?>/i, "br"),
  createInlineRule("plainTag", /</, /^<(?<tag>su[bp]|kbd|b|i)>(?<text>[^<\n]+)<\/\k<tag>>/),
  // CommonMark requires a space next to bold text that starts or ends with punctuation; Chinese has none.
  createInlineRule(
    "chineseBold",
    /\*\*/,
    /^\*\*(?=[^*\n]*[\u3000-\u9fff\uff00-\uffef])(?<text>[^\s*][^*\n]*)(?<! )\*\*/,
    "strong",
  ),
  // Python's `__init__` is not bold, and "~5 to ~10" is not struck out.
  createInlineRule("literal", /__|~/, /^(?:__[a-z_]+__|~(?!~))/),
];

const renderer: RendererObject = {
  tablecell(cell) {
    const html = Renderer.prototype.tablecell.call(this, cell);
    return cell.text.length > MAX_SHORT_CELL_CHARS ? html.replace("<td", '<td class="eli5-long-text"') : html;
  },
  checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
  codespan: ({ text }) => `<code>${escapeHtml(restorePipes(text))}</code>`,
  image: ({ text }) => escapeHtml(text),
  link({ href, tokens }) {
    const text = this.parser.parseInline(tokens);
    return HTTP_URL.test(href) ? `<a href="${escapeHtml(href)}">${text}</a>` : text;
  },
  // Demote headings below those of the page and the panel.
  heading({ depth, tokens }) {
    const tag = depth < 3 ? "h3" : "h4";
    return `<${tag}>${this.parser.parseInline(tokens)}</${tag}>`;
  },
  code({ raw, text, lang = "", codeBlockStyle }: Tokens.Code) {
    const language = /[\w+#-]+/.exec(lang)?.[0].toLowerCase() ?? "";
    const fence = /^ *(`{3,}|~{3,})/.exec(raw)?.[1] ?? "";
    const isClosed = !codeBlockStyle && raw.trim().includes("\n") && raw.trimEnd().endsWith(fence);
    const isDiagram =
      language === "mermaid" || (/^(?:|text|flowchart|graph)$/.test(language) && FLOWCHART.test(text));
    const classes = `${isDiagram ? "eli5-figure" : "eli5-code"}${isClosed ? " eli5-closed" : ""}${codeBlockStyle ? " eli5-indented" : ""}`;
    return `<div class="${classes}"><pre><code class="${language && `language-${language}`}">${escapeHtml(text)}</code></pre></div>`;
  },
};

export function createMarkdownParser(): Marked {
  const skipToken = () => undefined;
  return new Marked({
    breaks: true,
    extensions: [inlineMaths, blockMaths, ...INLINE_RULES],
    // `<class 'int'>` is text, and so is "[cell 3]: …", which would otherwise be a link definition.
    // A line of `=` below text is more often part of a formula than a setext heading.
    tokenizer: { html: skipToken, tag: skipToken, def: skipToken, lheading: skipToken, table: tokenizeTable },
    renderer,
  });
}
