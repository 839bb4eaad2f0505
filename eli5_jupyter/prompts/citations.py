"""Track the cells and lines that a model received, which are the valid targets of a citation link."""

from collections.abc import Iterable, Mapping, Sequence

from ..notebook.model import Cell
lazy from ..analysis import Fact


class CitationTargets:
    def __init__(self) -> None:
        self.cell_ids: dict[int, str] = {}  # by cell number
        self.line_ranges: dict[str, list[tuple[int, int]]] = {}  # by file path

    def add_cells(self, cells: Iterable[Cell]) -> None:
        self.cell_ids |= {cell.number: cell.id for cell in cells}

    def add_files(self, line_ranges: Mapping[str, Sequence[tuple[int, int]]]) -> None:
        for path, ranges in line_ranges.items():
            self.line_ranges.setdefault(path, []).extend(ranges)

    def add_facts(self, facts: Iterable[Fact], cells: Sequence[Cell]) -> None:
        """Add the locations of `facts`. `cells` is the entire notebook."""
        for location in (location for fact in facts for location in fact.locations):
            if location.path and location.line:
                self.add_files({location.path: [(location.line, location.end_line or location.line)]})
            elif location.cell and location.cell <= len(cells):
                self.add_cells([cells[location.cell - 1]])
