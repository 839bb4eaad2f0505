"""The notebook map: the sections of a notebook and the variables that pass between them."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..context import AnalysisContext
from ..fact import Fact
from ..flowchart import build_flowchart
from ..messages import Message
from ..rule import rule

_MAX_SECTION_COUNT = 10
_MAX_INPUTS_PER_SECTION = 2
_MAX_NAMES_PER_EDGE = 3
_FENCED_CODE = re.compile(r"^(```|~~~).*?(?:^\1|\Z)", re.M | re.S)
_HEADING = re.compile(r"^ {0,3}(#{1,6}) +(\S.*)", re.M)
_INLINE_MARKUP = re.compile(r"<[^<>]*>|\]\([^()]*\)|[*`\[#]")


class Section(NamedTuple):
    first_cell: int
    level: int
    title: str


@rule("notebook-map", "overview", "origin")
def describe_notebook_map(context: AnalysisContext) -> Iterator[Fact]:
    if diagram := build_notebook_map(context):
        yield Fact(Message("origin.notebook_map"), diagram=diagram)


def build_notebook_map(context: AnalysisContext) -> str:
    """Return a Mermaid flowchart of the sections, or "" if no variable passes from one to another."""
    sections, graph = _find_sections(context), context.graph
    starts = [section.first_cell for section in sections]
    flows: defaultdict[tuple[int, int], Counter[str]] = defaultdict(Counter)
    for statement in graph.statements if len(sections) > 1 else ():
        destination = bisect_right(starts, statement.cell.number) - 1
        for name in (*statement.uses, *statement.indirect_uses):
            writers = graph.find_reaching_mutations(statement, name, 1) or graph.find_reaching_definitions(
                statement, name
            )
            source = bisect_right(starts, writers[0].cell.number) - 1 if writers else destination
            if source != destination and not writers[0].is_import:
                flows[source, destination][name] += 1
    weights: Counter[int] = Counter()
    for (source, destination), names in flows.items():
        weights.update({source: len(names), destination: len(names)})
    shown = sorted(index for index, _ in weights.most_common(_MAX_SECTION_COUNT))
    edges = []
    for destination in shown:
        sources = [source for source in reversed(shown) if (source, destination) in flows]
        for source in sources[:_MAX_INPUTS_PER_SECTION]:
            label = ", ".join(name for name, _ in flows[source, destination].most_common(_MAX_NAMES_PER_EDGE))
            edges.append((shown.index(source), shown.index(destination), label))
    ends = [start - 1 for start in starts[1:]] + [len(context.selection.cells)]
    nodes = [[sections[index].title, f"cell {starts[index]}-{ends[index]}"] for index in shown]
    return build_flowchart(nodes, sorted(edges)) if edges else ""


def _find_sections(context: AnalysisContext) -> list[Section]:
    """Return the sections at the deepest heading level that gives few enough. The first starts at cell 1."""
    headings = []
    for cell in context.selection.cells:
        matches = _HEADING.findall(_FENCED_CODE.sub("", cell.source)) if cell.kind == "markdown" else []
        if matches:
            title = _INLINE_MARKUP.sub("", matches[-1][1])
            # Masking must precede the truncation of the label.
            title = context.workspace.masker(title) if context.workspace else title
            headings.append(Section(cell.number, min(len(marker) for marker, _ in matches), title))
    sections: list[Section] = []
    for level in range(1, 7):
        candidates = [heading for heading in headings if heading.level <= level]
        if len(candidates) <= _MAX_SECTION_COUNT or len(sections) < 3:
            sections = candidates
    return sections if sections and sections[0].first_cell == 1 else [Section(1, 0, ""), *sections]
