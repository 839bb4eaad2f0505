/** Render a model's Markdown as sanitized DOM. This package depends on neither the hosts nor the panel. */

export { findLinks } from "./citations";
export { renderInlineText } from "./inline-text";
export { listFencedBlocks } from "./lazy-renderers";
export type { CitationResolver } from "./options";
export { addStyles } from "./styles";
export { MarkdownView } from "./view";
