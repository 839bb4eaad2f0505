"""Serialize a graph as a Mermaid flowchart that is always valid, and parse a model's attempt at one."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

MAX_NODE_COUNT = 40  # the panel renders up to 60
_MAX_EDGE_COUNT = 100
_MAX_LABEL_CHARS = 80
_SPECIAL_CHAR = re.compile(r'["#&<>|`\\%*]')
_ARROW = re.compile(r"\s*(?:--\s*([^-|>\[\]{}]+?)\s*)?(?:-->|==>|-\.->)\s*(?:\|([^|]*)\|)?\s*")
_NODE = re.compile(r"(\w+)\s*(?:\[(.+)\]|\((.+)\)|\{(.+)\})?;?")


@dataclass
class Flowchart:
    nodes: list[tuple[str, bool]] = field(default_factory=list)  # (label, whether it is a decision)
    edges: list[tuple[int, int, str]] = field(default_factory=list)  # (source index, target index, label)

    @property
    def is_drawable(self) -> bool:
        return 0 < len(self.edges) <= _MAX_EDGE_COUNT and len(self.nodes) <= MAX_NODE_COUNT

    def add_node(self, label: str, is_decision: bool = False) -> int:
        """Append a node and return its index."""
        self.nodes.append((label, is_decision))
        return len(self.nodes) - 1

    def to_markdown(self) -> str:
        lines = ["```mermaid", "flowchart TD"]
        for index, (label, is_decision) in enumerate(self.nodes):
            quoted = _quote_label(label)
            lines.append(f"  n{index}{{{quoted}}}" if is_decision else f"  n{index}[{quoted}]")
        for source, target, label in self.edges:
            lines.append(f"  n{source} -->{f'|{_quote_label(label)}|' if label else ''} n{target}")
        return "\n".join([*lines, "```"])


def build_linear_flowchart(steps: list[str]) -> Flowchart:
    edges = [(source, target, "") for source, target in pairwise(range(len(steps)))]
    return Flowchart([(step, False) for step in steps], edges)


def parse_flowchart(text: str) -> Flowchart:
    """Return the graph in the Mermaid `text`, or an empty one if an edge is unreadable or has no label."""
    nodes: dict[str, tuple[str, bool]] = {}
    edges: list[tuple[str, str, str]] = []
    for line in text.splitlines():
        parts = _ARROW.split(line.strip())
        matches = [match for part in parts[::3] if (match := _NODE.fullmatch(part))]
        if len(matches) < len(parts[::3]):
            if len(parts) > 1:
                return Flowchart()
            continue
        for match in matches:
            if label := (match[2] or match[3] or match[4] or "").strip().strip('"').strip():
                nodes.setdefault(match[1], (label, bool(match[4])))
        for index, (source, target) in enumerate(pairwise(matches)):
            label = parts[3 * index + 1] or parts[3 * index + 2] or ""
            edges.append((source[1], target[1], label.strip('" ')))
    node_ids = list(dict.fromkeys(node_id for edge in edges for node_id in edge[:2]))
    if any(len(node_id) == 1 and node_id not in nodes for node_id in node_ids):
        return Flowchart()
    return Flowchart(
        [nodes.get(node_id, (node_id, False)) for node_id in node_ids],
        [
            (node_ids.index(source), node_ids.index(target), label)
            for source, target, label in dict.fromkeys(edges)
        ],
    )


def _quote_label(label: str) -> str:
    text = " ".join(label.split())
    if len(text) > _MAX_LABEL_CHARS:
        text = f"{text[: _MAX_LABEL_CHARS - 1]}…"
    return '"' + _SPECIAL_CHAR.sub(lambda match: f"#{ord(match[0])};", text) + '"'
