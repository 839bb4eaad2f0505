/** Parse Mermaid flowchart syntax. An unrecognised statement fails the entire chart; none is skipped. */

import {
  type Chart,
  type ChartNode,
  createAncestorLookup,
  DiagramError,
  type Direction,
  type Edge,
  type Group,
  LIMITS,
} from "./chart";
import { readLink } from "./links";
import { type NodeReference, readLabel, readNodeReference } from "./nodes";
import { type DecodeEntity, Scanner } from "./scanner";

const FRONT_MATTER = /^\s*---[ \t]*\n(.*?)\n[ \t]*---[ \t]*\n/s;
const COMMENTS = /%%\{.*?\}%%|^[ \t]*%%[^\n]*\n?/gms;
const HEADER =
  /\s*(?:flowchart-elk|flowchart|graph)(?![\w-]) *(?:((?:T[BD]|BT|LR|RL|v)\b|[<>^])|(?=[;\n]))/iy;
const DIRECTIONS: Record<string, Direction> = {
  BT: "BT",
  LR: "LR",
  RL: "RL",
  "^": "BT",
  ">": "LR",
  "<": "RL",
};
const SEPARATOR = /(?:[\s;]|%%.*)*/y;
const STATEMENT_END = / *(?:[;\n]|%%.*|$)/y;
/** These words are keywords only before an identifier: `class --> B` is an edge. */
const STYLING =
  /(style|classDef|class|linkStyle|click) +(?![xo]?[-=.]{2})([\p{L}\p{N}_][^\s;]*)(?:"[^"\n]*"|; *[\w-]+:(?!:)|[^;\n])*/uy;
const ACCESSIBILITY = /acc(?:Title|Descr) *:.*|accDescr\s*\{[^}]*\}/y;

interface OpenGroup extends Omit<Group, "id"> {
  id?: string;
  members: string[];
}

class Parser {
  readonly #nodes = new Map<string, ChartNode>();
  readonly #groups = new Map<string, Group>();
  readonly #edges: Edge[] = [];
  readonly #edgeIds = new Set<string>();
  readonly #parents = new Map<string, string>();
  readonly #openGroups: OpenGroup[] = [];
  #closedGroupCount = 0;

  constructor(private readonly scanner: Scanner) {}

  parse(): Chart {
    const header = this.scanner.consume(HEADER);
    if (!header) throw new DiagramError("unsupportedType");
    for (this.scanner.consume(SEPARATOR); !this.scanner.isAtEnd; this.scanner.consume(SEPARATOR))
      this.#parseStatement();
    const withParent = <T extends Group>(item: T) => ({ ...item, parent: this.#parents.get(item.id) });
    const nodes = [...this.#nodes.values()].filter(({ id }) => !this.#groups.has(id)).map(withParent);
    const groups = [...this.#groups.values()].map(withParent);
    if (this.#openGroups.length || !(nodes.length || groups.length)) throw new DiagramError("syntaxError");
    if (nodes.length > LIMITS.nodes || groups.length > LIMITS.groups)
      throw new DiagramError("sizeLimitExceeded");
    return {
      direction: DIRECTIONS[header[1]?.toUpperCase() ?? ""] ?? "TB",
      nodes,
      groups,
      edges: this.#edges,
    };
  }

  #parseStatement(): void {
    const { scanner } = this;
    if (scanner.consume(ACCESSIBILITY) || this.#parseStyling() || this.#parseDirection()) return;
    if (scanner.consume(/subgraph(?![^\s;])/y)) this.#openGroup();
    else if (scanner.consume(/end(?= *(?:[;\n]|%%|$))/y)) this.#closeGroup();
    else this.#parseChain();
    scanner.expect(STATEMENT_END);
  }

  #parseStyling(): boolean {
    const [, keyword, id = ""] = this.scanner.consume(STYLING) ?? [];
    // In Mermaid, a `style` statement also declares its node.
    if (keyword === "style" && !this.#edgeIds.has(id)) this.#declareNode({ id });
    return keyword !== undefined;
  }

  #parseDirection(): boolean {
    const name = this.scanner.consume(/direction +(T[BD]|BT|LR|RL)\b/y)?.[1];
    const group = this.#openGroups.at(-1);
    if (name && group) group.direction = DIRECTIONS[name] ?? "TB";
    return name !== undefined;
  }

  #openGroup(): void {
    const [, rawText = ""] = this.scanner.expect(/ *("[^"]*"|(?:(?!%%|:::|-->)[^[;\n])*) */y);
    const name = rawText.trim().replace(/^"`?(.*?)`?"$/s, "$1");
    const title = this.scanner.consume(/\[/y) ? readLabel(this.scanner, /\]/y)[0] : undefined;
    this.scanner.consume(/:::[\w-]+/y);
    const id = title === undefined && /^$|\s/.test(name) ? undefined : name;
    this.#openGroups.push({ id, label: title ?? this.scanner.toPlainText(rawText), members: [] });
  }

  /** A node's parent is the first closed group that references it. */
  #closeGroup(): void {
    const group = this.#openGroups.pop();
    if (!group) throw new DiagramError("syntaxError");
    const { id = `subGraph${this.#closedGroupCount}`, label, direction, members } = group;
    this.#closedGroupCount++;
    for (const member of members)
      if (member !== id && !this.#parents.has(member)) this.#parents.set(member, id);
    if (!this.#groups.has(id)) this.#groups.set(id, { id, label, direction });
    this.#openGroups.at(-1)?.members.push(id);
  }

  #parseChain(): void {
    let sources = this.#parseNodeList();
    for (let next = readLink(this.scanner); next; next = readLink(this.scanner)) {
      const targets = this.#parseNodeList();
      if (this.#edges.length + sources.length * targets.length > LIMITS.edges)
        throw new DiagramError("sizeLimitExceeded");
      for (const from of sources) for (const to of targets) this.#edges.push({ from, to, ...next.link });
      if (next.edgeId) this.#edgeIds.add(next.edgeId);
      sources = targets;
    }
  }

  /** Parse `A & B & C` and return the ids. */
  #parseNodeList(): string[] {
    const ids: string[] = [];
    do {
      const reference = readNodeReference(this.scanner);
      // `e1@{ animate: true }` styles an edge and declares no node.
      if (this.#edgeIds.has(reference.id)) continue;
      this.#declareNode(reference);
      this.#openGroups.at(-1)?.members.push(reference.id);
      ids.push(reference.id);
    } while (this.scanner.consume(/ *& */y));
    return ids;
  }

  #declareNode(reference: NodeReference): void {
    this.#nodes.set(reference.id, {
      label: reference.id,
      shape: "box",
      ...this.#nodes.get(reference.id),
      ...reference,
    });
  }
}

/** Parse `source`. Invalid input throws only `DiagramError`. */
export function parseChart(source: string, decode: DecodeEntity): Chart {
  if (source.length > LIMITS.chars) throw new DiagramError("sizeLimitExceeded");
  const text = source.replace(/\r\n?/g, "\n").replace(/[^\S\n]+/g, " ");
  const [frontMatter = "", settings = ""] = FRONT_MATTER.exec(text) ?? [];
  const chart = new Parser(new Scanner(text.slice(frontMatter.length).replace(COMMENTS, ""), decode)).parse();
  // Throws if group nesting is cyclic.
  chart.groups.map(({ id }) => id).forEach(createAncestorLookup(chart));
  return { ...chart, title: /^ ?title: *(["']?)(.+?)\1 *$/m.exec(settings)?.[2] };
}
