"""Find the mistakes in an entire notebook or script, without a model."""

import re
import tokenize
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

lazy from markdown_it import MarkdownIt

from ..errors import Eli5Error
from ..masking.masker import Masker, get_environment_secrets
from ..notebook.model import Notebook, parse_cells
from ..notebook.selection import Selection
from ..workspace.access_policy import Workspace
from ..workspace.file_types import is_notebook
from . import protocol
from .host_context import HostContext
from .question_context import read_saved_notebook
from .request import Request, parse_request_cells
from .serialization import serialize_fact
lazy from ..analysis import findings
lazy from ..analysis.cell_parser import MAX_PARSED_CHARS, parse_cell, translate_magics
lazy from ..analysis.context import AnalysisContext

_MAX_TEXT_FILE_BYTES = 10_000_000
_PERCENT_MARKER = re.compile(r"#\s*%%(?:\s|$)")
_JUPYTEXT_HEADER = re.compile(r"^#\s+jupytext:", re.M)
_NON_CODE_MARKER = re.compile(r"\[(?:markdown|md|raw)\]")
_PYTHON_FENCE = re.compile(r"python3?\b|\{code-cell\}\s*(?:i?python3?\b|$)")


@dataclass(frozen=True)
class Document:
    notebook: Notebook
    # For a text file, the number of lines that precede each cell. Empty for a notebook.
    line_offsets: Sequence[int] = ()


def read_document(file: Path) -> Document:
    """Read a notebook, a Python script, or a jupytext file in the percent, light or Markdown format."""
    if is_notebook(file.name):
        return Document(read_saved_notebook(file))
    if file.suffix not in (".py", ".md"):
        raise Eli5Error(400, f"{file.name} cannot be checked: its name must end in .ipynb, .py or .md.")
    try:
        if file.stat().st_size > _MAX_TEXT_FILE_BYTES:
            raise Eli5Error(413, f"{file.name} is over {_MAX_TEXT_FILE_BYTES:,} bytes.")
        with tokenize.open(file) as stream:
            text = stream.read()
    except FileNotFoundError:
        raise Eli5Error(404, f"{file.name} does not exist.") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise Eli5Error(400, f"{file.name} cannot be read: {error}") from None
    cells = _split_script(text) if file.suffix == ".py" else _split_markdown(text)
    raw_cells = [{"cell_type": kind, "source": source} for kind, source, _ in cells]
    return Document(Notebook(parse_cells(raw_cells), "python"), [offset for _, _, offset in cells])


def _split_script(text: str) -> list[tuple[str, str, int]]:
    """Return the type, source and line offset of each `# %%` cell. A plain script is one cell."""
    lines = text.split("\n")
    markers = [index for index, line in enumerate(lines) if _PERCENT_MARKER.match(line)]
    if not markers and _JUPYTEXT_HEADER.search(text, 0, 500):
        return _split_light_script(text)
    header = lines[: markers[0]] if markers else lines
    has_code = any(line.strip() and not line.startswith("#") for line in header)
    cells = [("code", "\n".join(header), 0)] if has_code else []
    for start, end in zip(markers, [*markers[1:], len(lines)], strict=False):
        kind = "markdown" if _NON_CODE_MARKER.search(lines[start]) else "code"
        cells.append((kind, "\n".join(lines[start + 1 : end]), start + 1))
    return cells


def _split_light_script(text: str) -> list[tuple[str, str, int]]:
    """Split jupytext's light format, in which a blank line between top-level statements ends a cell."""
    lines, tree = text.split("\n"), parse_cell(text)
    starts = [
        previous.end_lineno or 0
        for previous, statement in pairwise(tree.body if tree else ())
        if "" in lines[previous.end_lineno : statement.lineno - 1]
    ]
    return [("code", "\n".join(lines[start:end]), start) for start, end in pairwise([0, *starts, len(lines)])]


def _split_markdown(text: str) -> list[tuple[str, str, int]]:
    return [
        ("code", token.content, token.map[0] + 1)
        for token in MarkdownIt().parse(text)
        if token.type == "fence" and token.map and _PYTHON_FENCE.match(token.info.strip())
    ]


def find_skipped_cells(notebook: Notebook) -> Iterator[tuple[int, str]]:
    """Yield the number of each Python cell that the rules cannot read, with the reason."""
    for cell in notebook.cells if notebook.language in ("", "python") else ():
        if cell.kind != "code":
            continue
        if len(cell.source) > MAX_PARSED_CHARS:
            yield cell.number, f"is over {MAX_PARSED_CHARS:,} characters"
        elif parse_cell(cell.source) is None and translate_magics(cell.source) is not None:
            yield cell.number, "is not valid Python"


def find_mistakes(
    notebook: Notebook,
    request: Request,
    host: HostContext,
    ignored_rules: Container[str] = (),
    include_fixes: bool = True,
) -> list[protocol.Fact]:
    """Return the findings for `notebook`. It does I/O, so call it in a worker thread."""
    masker = Masker([*host.secrets, *get_environment_secrets()])
    for cell in notebook.cells:
        masker.learn(cell.source)
    workspace = Workspace(host.root, masker) if host.root else None
    selection = Selection(
        text="",
        cells=notebook.cells,
        language=(request.kernel.language or notebook.language or "python").lower(),
        all_runs_seen=bool(request.kernel.all_runs_seen),
        live=request.body.live or None,
    )
    context = AnalysisContext(selection, None if request.body.confined else workspace, level=request.level)
    include_data = request.read_data_rows or not host.is_visitor
    return [
        serialize_fact(fact, request.page_language, include_data, masker)
        for fact in findings.find_mistakes(context, ignored_rules, include_fixes)
    ]


def check_request(request: Request, host: HostContext) -> protocol.CheckResult:
    """Return the findings for the request's `cells`, or else for `host.file`."""
    if request.body.cells is not None:
        notebook = Notebook(parse_request_cells(request.body.cells))
    elif host.file and not request.body.confined:
        notebook = read_document(host.file).notebook
    else:
        raise Eli5Error(400, "There is nothing to check. Send `cells`, or the `path` of a notebook.")
    return {"findings": find_mistakes(notebook, request, host)}
