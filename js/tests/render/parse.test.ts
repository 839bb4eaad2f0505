import { describe, expect, test } from "vitest";
import { DiagramError } from "../../src/render/diagram/chart";
import { computeLayout, createSeededRandom, parseSource } from "./charts";

const parseBody = (body: string) => parseSource(`flowchart TD\n${body}`);
const parseEdges = (body: string) =>
  parseBody(body).edges.map(({ from, to, label }) => `${from}>${to}${label && `:${label}`}`);

test.each([
  ["graph", "TB"],
  ["graph TD", "TB"],
  ["flowchart td", "TB"],
  ["flowchart BT", "BT"],
  ["graph LR;", "LR"],
  ["graph RL", "RL"],
  ["graph >", "LR"],
])("parses the direction of %j", (header, direction) => {
  expect(parseSource(`${header}\nA`)).toMatchObject({ direction, nodes: [{ id: "A" }] });
});

test.each(
  Object.entries({
    box: "[x]",
    round: "(x)",
    stadium: "([x])",
    subroutine: "[[x]]",
    cylinder: "[(x)]",
    circle: "((x))",
    doubleCircle: "(((x)))",
    diamond: "{x}",
    hexagon: "{{x}}",
    flag: ">x]",
    leanRight: "[/x/]",
    leanLeft: "[\\x\\]",
    trapezoid: "[/x\\]",
    invertedTrapezoid: "[\\x/]",
    text: "@{ shape: text, label: x }",
  }),
)("parses the shape %s", (shape, rawText) => {
  expect(parseBody(`A${rawText}`).nodes).toEqual([{ id: "A", label: "x", shape }]);
});

test.each([
  ['["a (b) [c]; d --> e"]', "a (b) [c]; d --> e"],
  ["[one<br>two<BR />three\\nfour]", "one\ntwo\nthree\nfour"],
  ['["#quot;x#quot; #9829; &lt;b&gt; R&D;"]', '"x" ♥ <b> R&D;'],
  ['["`**bold** a_b_c`"]', "bold a_b_c"],
  ['["**kwargs and **more**"]', "**kwargs and **more**"],
  ['@{ shape: doc, label: "**a**, b" }', "a, b"],
  ["[<b>List<int></b> <a href='x'>y</a>]", "List<int> y"],
  ["[10<sup>3</sup>]", "10^3"],
  ['[df["a"].sum()]', 'df["a"].sum()'],
  ["[/api/users]", "/api/users"],
  ["[fa:fa-car Car]:::fast", "Car"],
])("parses the label %s", (rawText, label) => {
  expect(parseBody(`A${rawText}`).nodes.map((node) => node.label)).toEqual([label]);
});

test.each([
  ["-->", "normal", "none", "arrow"],
  ["---", "normal", "none", "none"],
  ["---->", "normal", "none", "arrow"],
  ["-.->", "dotted", "none", "arrow"],
  ["-. t .-", "dotted", "none", "none"],
  ["==>", "thick", "none", "arrow"],
  ["== t ===", "thick", "none", "none"],
  ["~~~", "invisible", "none", "none"],
  ["<-->", "normal", "arrow", "arrow"],
  ["<-- t -->", "normal", "arrow", "arrow"],
  ["--x", "normal", "none", "cross"],
  ["o--o", "normal", "circle", "circle"],
])("parses the link %s", (rawText, stroke, tail, head) => {
  expect(parseBody(`A ${rawText} B`).edges).toMatchObject([{ from: "A", to: "B", stroke, tail, head }]);
});

test.each([
  ["A-->B-->C;C-->D", ["A>B", "B>C", "C>D"]],
  ["A & B --> C & D", ["A>C", "A>D", "B>C", "B>D"]],
  ['A -->|yes| B -- no-go --> C -->|"a|b"| D--no-->E', ["A>B:yes", "B>C:no-go", "C>D:a|b", "D>E:no"]],
  ["开始-->|是|结束", ["开始>结束:是"]],
  ["a.b-->c-d-->1-->endpoint", ["a.b>c-d", "c-d>1", "1>endpoint"]],
  ["A -->\n  B %% why", ["A>B"]],
  ["A e1@--> B\ne1@{ animate: true }", ["A>B"]],
  ["class --> __proto__ --> constructor", ["class>__proto__", "__proto__>constructor"]],
])("parses the edges of %j", (body, expected) => {
  expect(parseEdges(body)).toEqual(expected);
});

test("front matter, comments, styling and line endings do not affect nodes or edges", () => {
  const sourceWithExtras = `\uFEFF---\ntitle: "Sales"\n---\n%%{init: {\n"theme": "dark"}}%%\ngraph TD\n\t%% C --> D\naccTitle: x\nA:::a --> B
    style A fill:#f9f;stroke:#333\nclassDef a fill:red;\nclass A,B a\nlinkStyle 0 stroke:red\nclick A "https://example.org/;x"`;
  expect(parseSource(sourceWithExtras.replaceAll("\n", "\r\n"))).toEqual({
    ...parseBody("A --> B"),
    title: "Sales",
  });
});

test("a node's parent is the first closed subgraph that references it, and an edge may end on a subgraph", () => {
  const { nodes, groups, edges } = parseBody(
    "x --> inner\nsubgraph Two words\na --> b\nsubgraph inner [In]\ndirection LR\nb\nend\nend",
  );
  expect(nodes.map(({ id, parent }) => [id, parent])).toEqual([
    ["x", undefined],
    ["a", "subGraph1"],
    ["b", "inner"],
  ]);
  expect(groups).toEqual([
    { id: "inner", label: "In", parent: "subGraph1", direction: "LR" },
    { id: "subGraph1", label: "Two words" },
  ]);
  expect(edges[0]?.to).toBe("inner");
});

describe("rejected input", () => {
  const buildChain = (count: number) => Array.from({ length: count }, (_, index) => `n${index}`).join("-->");

  test.each([
    "",
    "A -> B",
    "A -->",
    "A B",
    "A --> B: label",
    "A[open --> B\nB --> C[c]",
    'A["open]',
    "A -- text\nB --> C",
    "end",
    "subgraph s\nA",
    "subgraph a\nb\nend\nsubgraph b\na\nend",
    "A <-- t --x B",
  ])("%j is a syntax error", (body) => {
    expect(() => parseBody(body)).toThrow("syntaxError");
  });

  test("other diagram types and oversized charts are rejected", () => {
    expect(() => parseSource("sequenceDiagram\nA->>B: hi")).toThrow("unsupportedType");
    expect(parseBody(buildChain(60)).nodes).toHaveLength(60);
    expect(() => parseBody(buildChain(61))).toThrow("sizeLimitExceeded");
    expect(() => parseBody(`${"a & ".repeat(900)}a --> ${"b & ".repeat(900)}b`)).toThrow("sizeLimitExceeded");
  });
});

test("arbitrary input yields a layout or a DiagramError, and terminates", { timeout: 60_000 }, () => {
  const tokens =
    `A B 甲 x o 1 --> --> --- -.-> ==> -- -. | [ ] ( ) { } [a] (b) " \` & ; \n \n \n @{ e@ ::: %% %%{ <br> < > #35; * \\ /`
      .split(" ")
      .concat(" ", "\nsubgraph ", "\nend\n", "\nstyle ", "\nA-->B\n");
  const random = createSeededRandom(7);
  const generateRandomText = () =>
    Array.from({ length: random(9) }, () => tokens[random(tokens.length)]).join("");
  const repetitiveInputs = tokens.flatMap((token) =>
    ["", "A[", 'A["`', "A--"].map((start) => `${start}${token.repeat(19_000 / token.length)}]`),
  );
  let layoutCount = 0;
  for (const body of [
    ...Array.from({ length: 8000 }, () => `A${generateRandomText()}`),
    ...repetitiveInputs,
  ]) {
    try {
      computeLayout(parseBody(body));
      layoutCount++;
    } catch (error) {
      if (!(error instanceof DiagramError))
        throw new Error(JSON.stringify(body.slice(0, 200)), { cause: error });
    }
  }
  expect(layoutCount).toBeGreaterThan(500);
});
