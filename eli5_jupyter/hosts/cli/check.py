"""The `jupyter eli5 check` command."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...analysis.cell_parser import parse_cell
from ...analysis.rule import get_rules
from ...core import protocol
from ...core.check import Document, find_mistakes, find_skipped_cells, read_document
from ...core.host_context import HostContext
from ...core.request import parse_request
from ...errors import Eli5Error
from ...settings.loader import SettingsLoader
from ..terminal import ProgressBar, sanitize_text

_MIN_FILES_FOR_PROGRESS = 5
_SKIPPED_DIRECTORIES = frozenset({"__pycache__", "node_modules", "site-packages"})


class Finding(NamedTuple):
    path: str
    cell: int
    line: int  # within the cell for a notebook; within the file for a text file
    rule: str
    text: str


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file or a directory")
    parser.add_argument("--ignore", action="append", default=[], metavar="RULE", help="skip this rule")
    parser.add_argument("--json", action="store_true", help="print one JSON object at the end")


def run(arguments: Namespace, settings_loader: SettingsLoader) -> int:
    """Return 0 if there are no findings, 1 if there are, and 2 if a file could not be read."""
    request = parse_request({"action": "ask"}, settings_loader.get_current(), requires_question=False)
    ignored_rules = {rule.strip() for value in arguments.ignore for rule in value.split(",")}
    files = list(dict.fromkeys(_expand_directories(arguments.paths)))
    findings, errors, progress_bar = list[Finding](), list[str](), ProgressBar(sys.stderr)

    def print_warning(message: str) -> None:
        progress_bar.clear()
        print(sanitize_text(f"eli5: {message}", sys.stderr), file=sys.stderr)

    for rule_id in sorted(ignored_rules - {rule.id for rule in get_rules("notebook")}):
        print_warning(f"--ignore names {rule_id!r}, which is not a rule.")
    for index, file in enumerate(files):
        if len(files) >= _MIN_FILES_FOR_PROGRESS and sys.stderr.isatty():
            progress_bar.show(str(file), index / len(files))
        try:
            document = read_document(file)
        except Eli5Error as error:
            errors.append(f"{file}: {error.message}")
            print_warning(errors[-1])
            continue
        if document.notebook.language not in ("", "python"):
            print_warning(f"{file} is not a Python notebook, and was skipped.")
        # Referenced, so that a notebook larger than the parse cache is parsed once.
        _trees = [parse_cell(cell.source) for cell in document.notebook.cells if cell.kind == "code"]
        for cell_number, reason in find_skipped_cells(document.notebook):
            print_warning(f"{file}: cell {cell_number} {reason}, and was skipped.")
        host = HostContext(root=file.absolute().parent)
        for fact in find_mistakes(document.notebook, request, host, ignored_rules, include_fixes=False):
            findings.append(finding := _build_finding(file, document, fact))
            if not arguments.json:
                progress_bar.clear()
                print(sanitize_text("{}:{}:{}: {} {}".format(*finding), sys.stdout))
    progress_bar.clear()
    if arguments.json:
        result = {"ok": not errors, "findings": [finding._asdict() for finding in findings]}
        print(json.dumps(result | ({"error": "\n".join(errors)} if errors else {})))
    return 2 if errors else 1 if findings else 0


def _expand_directories(paths: Sequence[Path]) -> Iterator[Path]:
    """Yield each file, and the notebooks, scripts and jupytext Markdown files below each directory."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for directory, subdirectories, names in path.walk():
            subdirectories[:] = sorted(name for name in subdirectories if _is_searched(directory / name))
            yield from (directory / name for name in sorted(names) if _is_checked(directory / name))


def _is_searched(directory: Path) -> bool:
    is_environment = (directory / "pyvenv.cfg").exists() or (directory / "conda-meta").exists()
    return not (directory.name.startswith(".") or directory.name in _SKIPPED_DIRECTORIES or is_environment)


def _is_checked(file: Path) -> bool:
    if file.name.startswith("."):
        return False
    if file.suffix == ".md":
        try:
            with file.open("rb") as stream:
                return b"jupytext:" in stream.read(500)
        except OSError:
            return False
    return file.suffix in (".ipynb", ".py")


def _build_finding(file: Path, document: Document, fact: protocol.Fact) -> Finding:
    location = next((item for item in fact["locations"] if "cell" in item), protocol.FactLocation())
    cell_number, line_number = location.get("cell", 1), location.get("line", 1)
    if document.line_offsets:
        line_number += document.line_offsets[cell_number - 1]
    return Finding(str(file), cell_number, line_number, fact["rule"], fact["text"].replace("\n", " "))
