/** Serialize outputs within a transport size cap. The core chooses among MIME types and strips ANSI codes. */

import type { IOutput } from "@jupyterlab/nbformat";
import type { SerializedOutput } from "../../protocol";
import { getHead, getTail } from "../../selection/truncate";
import { joinLines } from "./model";

const DATA_URL = /(data:[\w.+-]+\/[\w.+-]+;base64,)[A-Za-z0-9+/=]{4,}/g;
/** An empty repr, or one such as `<Styler at 0x7f00>`. */
const PLACEHOLDER_REPR = /^(<[^\n]*>)?$/;
/** The cap on each HTML, JavaScript or JSON representation of the focused output. */
const MAX_MARKUP_CHARS = 300_000;
const MAX_JSON_VALUE_LENGTH = 2000;

/** Replace the payload of each base64 data URL in `text` with a placeholder. */
export function stripDataUrls(text: string): string {
  return text.includes(";base64,") ? text.replace(DATA_URL, "$1AAAA") : text;
}

/** Return the offset in `text` of the first of `anchors` that occurs, ignoring ANSI codes, or -1. */
function findAnchor(anchors: readonly string[], text: string): number {
  for (const anchor of anchors) {
    const pattern = [...anchor]
      .map((char) => `\\u{${char.codePointAt(0)?.toString(16)}}`)
      .join("(?:(?:\\x1b|\\^\\[)\\[[\\d;]*m)*");
    const offset = text.search(new RegExp(pattern, "u"));
    if (offset >= 0) return offset;
  }
  return -1;
}

/**
 * Truncate `text` to `maxChars`, keeping its head, its tail and the text around the first of `anchors`
 * that occurs. Return the result and the number of removed characters.
 */
export function truncateMiddle(
  text: string,
  maxChars: number,
  anchors: readonly string[] = [],
): [string, number] {
  if (text.length <= maxChars) return [text, 0];
  const offset = findAnchor(anchors, text);
  const parts = offset < 0 ? [text] : [text.slice(0, offset), text.slice(offset)];
  const charsPerEnd = Math.floor(maxChars / 2 / parts.length);
  let totalRemovedChars = 0;
  const truncatedParts = parts.map((part) => {
    if (part.length <= 2 * charsPerEnd) return part;
    const [head, tail] = [getHead(part, charsPerEnd), getTail(part, charsPerEnd)];
    const removedChars = part.length - head.length - tail.length;
    totalRemovedChars += removedChars;
    return `${head}\n[… ${removedChars} characters cut …]\n${tail}`;
  });
  return [truncatedParts.join(""), totalRemovedChars];
}

/** Return `value` if it fits the cap, else a copy with long arrays and strings set to null, else "". */
function capJson(value: unknown): unknown {
  if (JSON.stringify(value).length <= MAX_MARKUP_CHARS) return value;
  const json = JSON.stringify(value, (_, item) => (item?.length > MAX_JSON_VALUE_LENGTH ? null : item));
  return json.length <= MAX_MARKUP_CHARS ? JSON.parse(json) : "";
}

export interface OutputLimits {
  maxChars: number;
  /** Set for the focused output only: strings whose surroundings must be kept, best first. */
  anchors?: readonly string[];
}

export function serializeOutput(output: IOutput, { maxChars, anchors }: OutputLimits): SerializedOutput {
  let maxRemovedChars = 0;
  const truncateText = (text: string) => {
    const [truncated, removedChars] = truncateMiddle(text, maxChars, anchors);
    maxRemovedChars = Math.max(maxRemovedChars, removedChars);
    return truncated;
  };
  const bundle = (output.data ?? {}) as Record<string, unknown>;
  const hasPlainText = !PLACEHOLDER_REPR.test(joinLines(bundle["text/plain"]));
  const serializeData = (mimeType: string, value: unknown) => {
    if (mimeType.endsWith("json")) return anchors ? capJson(value) : "";
    if (!mimeType.startsWith("text/") && !(anchors && mimeType.endsWith("/javascript"))) return "";
    const text = stripDataUrls(joinLines(value));
    if (!/html|javascript/.test(mimeType)) return truncateText(text);
    // Markup is many times larger than the equivalent plain text, so only the focused output has both.
    if (hasPlainText && !anchors) return "";
    // Keep only the head: a tail could start inside a `<script>`, whose data would then be read as text.
    const head = getHead(text, anchors ? MAX_MARKUP_CHARS : maxChars);
    if (!hasPlainText) maxRemovedChars = Math.max(maxRemovedChars, text.length - head.length);
    return head;
  };

  const serialized: SerializedOutput = { output_type: output.output_type };
  if (output.output_type === "stream") {
    Object.assign(serialized, { name: output.name, text: truncateText(joinLines(output.text)) });
  } else if (output.output_type === "error") {
    const frames = Array.isArray(output.traceback) ? output.traceback : [];
    const traceback = frames.join("\n");
    serialized.traceback = traceback.length <= maxChars ? frames : [truncateText(traceback)];
    Object.assign(serialized, { ename: output.ename, evalue: truncateText(joinLines(output.evalue)) });
  } else {
    const entries = Object.entries(bundle);
    serialized.data = Object.fromEntries(
      entries.map(([mimeType, value]) => [mimeType, serializeData(mimeType, value)]),
    );
  }
  if (maxRemovedChars) serialized.clipped = maxRemovedChars;
  return serialized;
}
