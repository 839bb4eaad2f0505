import { DiagramError } from "./chart";

/** Decode one HTML character reference, such as `&alpha;`. */
export type DecodeEntity = (reference: string) => string;

const INLINE_TAG_NAMES =
  "a|b|i|u|s|em|strong|span|font|small|big|code|tt|kbd|mark|sub|sup|del|ins|img|td|th|tbody|thead";
const BLOCK_TAG_NAMES = "br|hr|p|div|center|pre|ul|ol|li|h[1-6]|table|tr";
const createTagPattern = (names: string) => new RegExp(`</?(?:${names})(?:\\s[^<>]{0,500})?/?>`, "gi");

/** Matches any other closing tag, opening tag that is closed later, or tag with an attribute. */
const OTHER_TAG = /<\/\w*>|<([a-z]\w*)>(?=.*<\/\1>)|<[a-z][\w ]{0,40}=[^<>]{1,500}>/gi;

/** A cursor over a chart's source. Every pattern given to it must be sticky. */
export class Scanner {
  #position = 0;

  constructor(
    private readonly source: string,
    private readonly decode: DecodeEntity,
  ) {}

  get isAtEnd(): boolean {
    return this.#position >= this.source.length;
  }

  peek(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#position;
    return pattern.exec(this.source);
  }

  consume(pattern: RegExp): RegExpExecArray | null {
    const match = this.peek(pattern);
    this.#position += match?.[0].length ?? 0;
    return match;
  }

  expect(pattern: RegExp): RegExpExecArray {
    const match = this.consume(pattern);
    if (!match) throw new DiagramError("syntaxError");
    return match;
  }

  /** Convert a label to plain text. Angle brackets that are not tags, as in `List<int>`, are preserved. */
  toPlainText(rawText: string): string {
    const unquoted = rawText
      .trim()
      .replace(/^"(.*)"$|^"([^"]*)"/s, "$1$2")
      .replaceAll('\\"', '"');
    const markdown = /^`(.*)`$/s.exec(unquoted)?.[1];
    const strippedMarkdown = markdown
      ?.replace(/(\*{1,3})(?=[^\s*])(.*?[^\s*])\1/g, "$2")
      .replace(/(?<!\w)(_{1,3})(?=[^\s_])(.*?[^\s_])\1(?!\w)/g, "$2");
    return (strippedMarkdown ?? unquoted)
      .replace(createTagPattern(BLOCK_TAG_NAMES), "\n")
      .replace(/(?<=\d)<sup>/gi, "^")
      .replace(createTagPattern(INLINE_TAG_NAMES), "")
      .replace(OTHER_TAG, "")
      .replace(/\bfa[bklrs]?:fa-[\w-]+/g, "")
      .replace(/&#x[\da-f]+;|(?:&?#|&)\w+;/gi, (reference) => this.#decodeReference(reference))
      .split(/\n|\\n/)
      .map((line) => line.replace(/\s+/g, " ").trim())
      .filter(Boolean)
      .join("\n");
  }

  /** Mermaid writes `#35;` and `#quot;` for `&#35;` and `&quot;`. */
  #decodeReference(rawText: string): string {
    const reference = rawText.replace(/^#(?=\d)/, "&#").replace(/^#/, "&");
    const text = this.decode(reference);
    return text === reference ? rawText : text;
  }
}
