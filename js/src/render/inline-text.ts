import { linkCitations } from "./citations";
import css from "./markdown.css";
import type { CitationResolver } from "./options";
import { addStyles } from "./styles";

/** Render `text`, such as a fact, in which only backticks and citations are interpreted. */
export function renderInlineText(text: string, resolveCitation?: CitationResolver): DocumentFragment {
  addStyles("markdown", css);
  const fragment = document.createDocumentFragment();
  let offset = 0;
  for (const match of text.matchAll(/(?<!`)(`+)(?!`) ?(.+?) ?(?<!`)\1(?!`)/gs)) {
    const code = Object.assign(document.createElement("code"), { textContent: match[2] });
    fragment.append(text.slice(offset, match.index), code);
    offset = match.index + match[0].length;
  }
  fragment.append(text.slice(offset));
  if (resolveCitation) linkCitations(fragment, resolveCitation);
  return fragment;
}
