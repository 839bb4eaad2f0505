"""Evaluation situations: a notebook, its execution order, a selection and the expected diagnosis.

`load_situations` reads the self-contained situations in `development.toml` and `held-out.toml`.
`load_situation_directory` reads situations that extend a base notebook, in the format that
`situations/development/README.md` describes.
"""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SETS = ("development", "held-out")
SITUATIONS_DIRECTORY = Path(__file__).parent / "situations"
ERROR_CATEGORIES = ("state", "data", "shape", "api", "python", "syntax")
CATEGORIES = (*ERROR_CATEGORIES, "warning", "mistake", "control")
_MARKDOWN_LABEL_PREFIX = "md_"


@dataclass(frozen=True)
class Situation:
    """One evaluation case. Cell numbers are 1-based indexes into `cells`."""

    name: str
    group: str  # one of SETS
    topic: str
    cells: Sequence[str]
    evidence: Sequence[str]  # patterns that the first model request must all match
    accept: Sequence[str]  # patterns of which an answer must match at least one
    files: dict[str, str] = field(default_factory=dict)
    run: Sequence[int] = ()  # execution order; defaults to document order
    edits: dict[str, str] = field(default_factory=dict)  # cell sources after the last execution
    file_edits: dict[str, str] = field(default_factory=dict)  # written before the last execution
    cell: int = 0  # the target cell; defaults to the last cell
    highlight: str = ""  # defaults to the exception name and the first line of its message
    in_source: bool = False
    row: str = ""
    column: str = ""
    category: str = ""  # one of CATEGORIES
    raises: str = ""  # class name of the expected exception or warning
    truth: str = ""  # the actual cause, model-labelled
    cause_cell: int = 0  # 0 unless the cause is in a cell other than the target cell
    cause_patterns: Sequence[str] = ()  # patterns that a statement of the cause must all match
    markdown_cells: Sequence[int] = ()
    deleted_cells: Sequence[int] = ()  # removed from the notebook after the last execution

    @property
    def action(self) -> str:
        return "critique" if self.category in ("mistake", "control") else "explain"

    def has_evidence(self, request: str) -> bool:
        return all(_matches_pattern(pattern, request) for pattern in self.evidence)

    def accepts(self, answer: str) -> bool:
        return any(_matches_pattern(pattern, answer) for pattern in self.accept)

    def is_cause_stated(self, text: str) -> bool:
        """Return whether `cause_patterns` is non-empty and `text` matches all of them."""
        patterns = self.cause_patterns
        return bool(patterns) and all(_matches_pattern(pattern, text) for pattern in patterns)


def load_situations() -> list[Situation]:
    """Return the self-contained situations of both sets."""
    return [
        Situation(name, group, **fields)
        for group in SETS
        for name, fields in _read_toml(SITUATIONS_DIRECTORY / f"{group}.toml").items()
    ]


def load_situation_directory(directory: Path = SITUATIONS_DIRECTORY / "development") -> list[Situation]:
    """Return the situations in `directory/<category>.toml`, each applied to its base notebook."""
    bases = {path.stem: _read_toml(path) for path in directory.glob("bases/*.toml")}
    group = "development" if directory.name == "development" else "held-out"
    return [
        _build_situation(name, group, category, fields, bases[fields["base"]])
        for category in CATEGORIES
        if (path := directory / f"{category}.toml").exists()
        for name, fields in _read_toml(path).items()
    ]


def _build_situation(
    name: str, group: str, category: str, fields: dict[str, Any], base: dict[str, Any]
) -> Situation:
    sources = _build_cell_sources(fields, base["cells"])
    numbers = {label: number for number, label in enumerate(sources, 1)}
    target = numbers[fields["target"]]
    markdown_labels = [label for label in sources if label.startswith(_MARKDOWN_LABEL_PREFIX)]
    skipped_labels = {*markdown_labels, *fields.get("skip", ())}
    preceding_labels = [label for label in list(sources)[: target - 1] if label not in skipped_labels]
    return Situation(
        name,
        group,
        topic=fields["base"],
        cells=list(sources.values()),
        evidence=(),
        accept=(),
        files=base.get("files", {}) | fields.get("files", {}),
        run=[numbers[label] for label in (*preceding_labels, *fields.get("rerun", ()), fields["target"])],
        edits={str(numbers[label]): source for label, source in fields.get("edits", {}).items()},
        cell=target,
        category=category,
        raises=fields.get("raises", ""),
        truth=fields["truth"],
        cause_cell=numbers[fields["cause_cell"]] if "cause_cell" in fields else 0,
        cause_patterns=fields.get("cause_patterns", ()),
        markdown_cells=[numbers[label] for label in markdown_labels],
        deleted_cells=[numbers[label] for label in fields.get("delete", ())],
    )


def _build_cell_sources(fields: dict[str, Any], base_cells: dict[str, str]) -> dict[str, str]:
    """Return the sources by label after applying the `replace`, `patch` and `insert` tables of `fields`."""
    patched_cells = base_cells | fields.get("replace", {})
    for label, (old, new) in fields.get("patch", {}).items():
        if old not in patched_cells[label]:
            raise ValueError(f"patch.{label}: the cell does not contain {old!r}")
        patched_cells[label] = patched_cells[label].replace(old, new)
    sources = {}
    for label, source in patched_cells.items():
        sources[label] = source.strip("\n")
        if label in fields.get("insert", {}):
            sources[f"after_{label}"] = fields["insert"][label].strip("\n")
    return sources


def _matches_pattern(pattern: str, text: str) -> bool:
    return re.search(pattern, text, re.IGNORECASE | re.DOTALL) is not None


def _read_toml(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))
