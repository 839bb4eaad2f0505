import type { PanelHost } from "../host";

export type Citation = { cell: number; line?: number } | { path: string; line: number };

/** Return the click handler for `citation`, or undefined to leave it as plain text. */
export type CitationResolver = (citation: Citation) => (() => void) | undefined;

export interface RenderOptions {
  load: PanelHost["load"];
  /** The BCP 47 tag that selects the message catalogue. */
  locale: string;
  resolveCitation?: CitationResolver;
  /** Create the node below a complete code block. `blockIndex` counts fenced blocks from 0; otherwise -1. */
  createCodeToolbar?(code: string, blockIndex: number): Node;
}
