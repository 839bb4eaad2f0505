/**
 * Truncation for transport, at a line or word boundary. The core masks secrets, but it cannot recognize
 * one whose prefix or key name was removed before the upload.
 */

/**
 * The end of a run of printable ASCII, unless it separates a key from its value, as in `password = …`.
 * Non-ASCII characters are boundaries because scripts such as Chinese have no spaces.
 */
const WORD_BOUNDARY = /(?=[^!-~])(?<!(?:[:=：]|bearer|basic|token) {0,40})(?! {0,40}[:=：])|$/gi;

/** Return a suffix of `text` with at most `maxChars` characters. */
export function getTail(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const tail = text.slice(text.length - maxChars);
  const lineStart = tail.indexOf("\n") + 1;
  if (lineStart && lineStart < maxChars / 2) return tail.slice(lineStart);
  const boundary = new RegExp(WORD_BOUNDARY);
  boundary.lastIndex = text.length - maxChars;
  return text.slice(boundary.exec(text)?.index);
}

/** Return a prefix of `text` with at most `maxChars` characters. */
export function getHead(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  let end = text.lastIndexOf("\n", maxChars);
  if (end > maxChars / 2) return text.slice(0, end);
  for (end = maxChars; end > 0 && /[!-~]/.test(text.charAt(end));) end--;
  return text.slice(0, end);
}
