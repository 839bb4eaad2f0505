import type { Size } from "./geometry";

export const FONT_SIZE = 13;
export const LINE_HEIGHT = 17;

/** Return the width of one line of `text`, in pixels. */
export type MeasureText = (text: string) => number;

export interface TextBlock extends Size {
  lines: string[];
}

const CJK_SCRIPTS = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}`;
/** Matches after a space, and next to a Chinese or Japanese character unless punctuation forbids a break. */
const LINE_BREAK_OPPORTUNITY = new RegExp(
  String.raw`(?<= )|(?<=[${CJK_SCRIPTS}，。、；：）])(?![\p{Po}\p{Pe}\p{Pf} ])|(?<![\p{Ps}\p{Pi}])(?=[${CJK_SCRIPTS}（])`,
  "u",
);

/** Split `line` into words. Split an overlong word at punctuation and camelCase, then into characters. */
function splitIntoTokens(line: string, width: number, measureText: MeasureText): string[] {
  const isTooWide = (token: string) => measureText(token) > width * 1.5;
  return line
    .split(LINE_BREAK_OPPORTUNITY)
    .flatMap((word) => (isTooWide(word) ? word.split(/(?<=[_./,(-])|(?<=[a-z])(?=[A-Z])/) : word))
    .flatMap((part) => (isTooWide(part) ? [...part] : part));
}

function fillLines(tokens: string[], width: number, measureText: MeasureText): string[] {
  const lines: string[] = [];
  for (const word of tokens) {
    const last = lines.at(-1);
    if (last !== undefined && measureText((last + word).trimEnd()) <= width)
      lines[lines.length - 1] = last + word;
    else lines.push(word);
  }
  return lines;
}

/** Wrap `label` to about `width`, in lines of balanced length. Lines keep their trailing space. */
export function wrapText(label: string, width: number, measureText: MeasureText): TextBlock {
  const lines = (label ? label.split(/(?<=\n)/) : []).flatMap((rawText) => {
    const line = rawText.replace("\n", " ");
    const lineWidth = measureText(line.trimEnd());
    // Allow more overflow when the label has explicit line breaks.
    if (lineWidth <= width * (label.includes("\n") ? 1.5 : 1.15)) return [line];
    const tokens = splitIntoTokens(line, width, measureText);
    const greedyLines = fillLines(tokens, width, measureText);
    const balancedLines = fillLines(
      tokens,
      Math.min(width, (lineWidth / greedyLines.length) * 1.15),
      measureText,
    );
    return balancedLines.length === greedyLines.length ? balancedLines : greedyLines;
  });
  const maxLineWidth = Math.max(0, ...lines.map((line) => measureText(line.trimEnd())));
  return { lines, width: Math.ceil(maxLineWidth), height: lines.length * LINE_HEIGHT };
}
