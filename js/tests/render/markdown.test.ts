import { describe, expect, test } from "vitest";
import { findLinks } from "../../src/render/citations";
import { createMarkdownParser } from "../../src/render/markdown";
import type { Citation } from "../../src/render/options";
import { closeOpenDelimiters, stripAmbiguousLine } from "../../src/render/partial-markdown";

const renderHtml = (markdown: string) => createMarkdownParser().parse(markdown, { async: false });
const extractFormulas = (markdown: string) =>
  [...renderHtml(markdown).matchAll(/<span class="eli5-maths( eli5-display)?">([^<]*)/g)].map(
    ([, display, tex]) => (display ? `[${tex}]` : tex),
  );

describe("maths", () => {
  test.each([
    ["$x^2$, \\(a_1 * b_1\\), $$c$$ and \\[d\\]", ["x^2", "a_1 * b_1", "[c]", "[d]"]],
    ["the $n$th of $2x + 1$ is $ y_i $", ["n", "2x + 1", "y_i"]],
    ["方差$\\sigma^2$是", ["\\sigma^2"]],
    ["It costs $5, so $x$ is small", ["x"]],
    ["So:\n$$\na\n=\n- b\n$$\nand\n\\[\nc\n\\]", ["[a\n=\n- b]", "[c]"]],
    ["So $$\na\n$$\nand\n$$\nb\n$$", ["[a]", "[b]"]],
    ["- item\n  $$\n  a\n  $$", ["[a]"]],
    ["| $P(A|B)$ | b |\n|---|---|\n| \\(|x|\\) | $a \\| b$ |", ["P(A|B)", "|x|", "a | b"]],
  ])("%j", (markdown, expected) => {
    expect(extractFormulas(markdown)).toEqual(expected);
  });

  test.each([
    "$5 now and $10 later",
    "$5-$10",
    "from $5 (or 5$)",
    "US$5 and AU$ 7",
    "5$ or 6$.",
    "价格是$5，折后是$。",
    "df$a + df$b",
    "| Price ($) | Cost ($) |\n|---|---|\n|$5|$10|",
    "$HOME/$USER",
    "\\$x\\$",
    "`$x$` and `\\(y\\)`",
    "$5 for `a$`",
    "```\n$$x$$\n```",
    "$$\nnever closed",
  ])("%j stays literal", (markdown) => {
    expect(extractFormulas(markdown)).toEqual([]);
  });
});

test.each([
  ["<class 'int'>", "&lt;class &#39;int&#39;&gt;"],
  ["<code><img src=x>", "&lt;code&gt;&lt;img src=x&gt;"],
  ["a<br>x<sup>2</sup>", "a<br>x<sup>2</sup>"],
  ["**注意：**这里", "<strong>注意：</strong>这里"],
  ["__init__ takes ~5 to ~10~ s", "__init__ takes ~5 to ~10~ s"],
  ["[cell 3]: loads", "[cell 3]: loads"],
  ["![plot](https://example.org/a.png) [a](javascript:x) [b](/api)", "plot a b"],
])("%j", (markdown, expected) => {
  expect(renderHtml(markdown).trim()).toBe(`<p>${expected}</p>`);
});

test.each([
  ["**This is", "**This is**"],
  ["**This is*", "**This is**"],
  ["So **", "So"],
  ["use `df", "use `df`"],
  ["**use `df", "**use `df`**"],
  ["x**2 and", "x**2 and"],
  ["**done** now", "**done** now"],
  ["text\n```merm", "text\n"],
  ["text\n-", "text\n"],
])("the partial text %j is completed as %j", (text, expected) => {
  expect(closeOpenDelimiters(stripAmbiguousLine(text))).toBe(expected);
});

test.each<[string, [string, Citation][]]>([
  ["see [Cell 5 [2]].", [["Cell 5 [2]", { cell: 5 }]]],
  ["at cell 2, line 3", [["cell 2, line 3", { cell: 2, line: 3 }]]],
  [
    "cells 1 and 4",
    [
      ["cells 1", { cell: 1 }],
      ["4", { cell: 4 }],
    ],
  ],
  ["在单元格 2，第 3 行", [["单元格 2，第 3 行", { cell: 2, line: 3 }]]],
  ["第十二个单元格", [["第十二个单元格", { cell: 12 }]]],
  ["(sales/io.py:8-19)", [["sales/io.py:8-19", { path: "sales/io.py", line: 8 }]]],
  ["详见sales/io.py：8。", [["sales/io.py：8", { path: "sales/io.py", line: 8 }]]],
  ["sales/io.py 第 8 行", [["sales/io.py 第 8 行", { path: "sales/io.py", line: 8 }]]],
  ["subcell 3, cell 2.5, 10:30, old/sales/io.py:8, 旧/sales/io.py:8, other.ipynb cell 3", []],
])("the citations in %j", (text, expected) => {
  const opened: Citation[] = [];
  const links = findLinks(text, (citation) =>
    "cell" in citation || citation.path === "sales/io.py" ? () => opened.push(citation) : undefined,
  );
  for (const { openLocation } of links) openLocation();
  expect(links.map(({ start, end }, index) => [text.slice(start, end), opened[index]])).toEqual(expected);
});
