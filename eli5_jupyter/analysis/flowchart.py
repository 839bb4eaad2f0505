"""Build the source of a Mermaid flowchart."""

import re
from collections.abc import Iterable, Sequence

# At most this many characters fit in a node when two nodes share a row of a 300 px panel.
_MAX_LINE_CHARS = 24
_UNSAFE_CHARACTER = re.compile(r"[^\w .,:()\[\]'=+/×→…-]")


def _escape_line(line: str) -> str:
    line = " ".join(line.split())
    if len(line) > _MAX_LINE_CHARS:
        line = f"{line[: _MAX_LINE_CHARS - 1]}…"
    return _UNSAFE_CHARACTER.sub(lambda match: f"#{ord(match[0])};", line)


def build_flowchart(nodes: Sequence[Sequence[str]], edges: Iterable[tuple[int, int, str]]) -> str:
    """Return a top-down flowchart. A node is lines of plain text; an edge is two indexes and a label."""
    lines = ["flowchart TD"]
    for index, node in enumerate(nodes):
        lines.append(f'  n{index}["{"<br>".join(map(_escape_line, filter(None, node)))}"]')
    for source, destination, label in edges:
        arrow = f'-->|"{_escape_line(label)}"|' if label else "-->"
        lines.append(f"  n{source} {arrow} n{destination}")
    return "\n".join(lines)
