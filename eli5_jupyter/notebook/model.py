"""Parse cells and outputs from a request or a notebook file."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

lazy import nbformat

from ..masking.ansi import strip_ansi
lazy from .chart_specs import Chart, parse_chart
lazy from .clipping import remove_partial_lines
lazy from .html_text import convert_html_to_text

_INLINE_DATA = re.compile(r"data:([\w.+-]+/[\w.+-]+);base64,[A-Za-z0-9+/=]+")
_LINE_END = re.compile(r"\r\n?")
# The placeholder `text/plain` of an object that is displayed as HTML, Markdown or an image.
_PLACEHOLDER_REPR = re.compile(r"<[\w.]+ (?:object|(?:object )?at 0x\w+|size [^>]*)>")


def _join_lines(text: object) -> str:
    """Return an nbformat multiline string, which is a string or a list of lines, as one string."""
    if isinstance(text, list):
        return "".join(part for part in text if isinstance(part, str))
    return text if isinstance(text, str) else ""


def normalize_output(text: str) -> str:
    """Return `text` as displayed: without ANSI escapes, inline base64 data or overwritten lines."""
    text = strip_ansi(text)
    if "base64," in text:
        text = _INLINE_DATA.sub(r"(\1 data)", text)
    if "\r" in text:
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    return text


def normalize_source(source: str) -> str:
    """Normalize `source` like an output, except that a carriage return is a line ending."""
    return normalize_output(_LINE_END.sub("\n", source) if "\r" in source else source)


@dataclass(frozen=True)
class Output:
    """One nbformat output. `text` is computed lazily, because most outputs are never read."""

    raw: Mapping[str, Any]

    @property
    def is_error(self) -> bool:
        return self.raw.get("output_type") == "error"

    @property
    def error_name(self) -> str:
        return _join_lines(self.raw.get("ename"))

    @property
    def error_value(self) -> str:
        return normalize_output(self._read_text(self.raw.get("evalue")))

    @property
    def is_image(self) -> bool:
        return any(mime_type.startswith("image/") for mime_type in self._bundle)

    @property
    def clipped_chars(self) -> int:
        """The number of characters that the front end removed from this output to limit the request size."""
        clipped = self.raw.get("clipped")
        return clipped if isinstance(clipped, int) else 0

    @property
    def _bundle(self) -> Mapping[str, Any]:
        bundle = self.raw.get("data")
        return bundle if isinstance(bundle, dict) else {}

    def data(self, mime_type: str) -> str:
        """Return the representation for `mime_type`, or an empty string."""
        return self._read_text(self._bundle.get(mime_type))

    def _read_text(self, value: object) -> str:
        return remove_partial_lines(_join_lines(value)) if self.clipped_chars else _join_lines(value)

    @cached_property
    def chart(self) -> Chart | None:
        """The Plotly, Vega-Lite or Bokeh chart that this output displays."""
        return parse_chart(self._bundle)

    @cached_property
    def text(self) -> str:
        """The unmasked plain text of the output, from its most readable representation."""
        if self.is_error:
            frames = self.raw.get("traceback")
            lines = [line for line in frames if isinstance(line, str)] if isinstance(frames, list) else []
            return (
                normalize_output(self._read_text("\n".join(lines)))
                or f"{self.error_name}: {self.error_value}"
            )
        if "text" in self.raw:
            return normalize_output(self._read_text(self.raw["text"]))
        if self.chart:
            return normalize_output(self.chart.format_text())
        plain_text = self.data("text/plain")
        if plain_text and not _PLACEHOLDER_REPR.fullmatch(plain_text):
            return normalize_output(plain_text)
        if self.is_image:
            return "(a picture)"
        rich_text = self.data("text/markdown") or self.data("text/latex")
        if not rich_text and (html := self.data("text/html")):
            rich_text = convert_html_to_text(html)
        return normalize_output(rich_text.strip() or plain_text)


@dataclass(frozen=True)
class CellExecution:
    """The latest execution of a cell in the current kernel."""

    order: int  # increases with each execution
    source: str | None  # the executed source, if the cell has been edited since


@dataclass(frozen=True)
class Cell:
    """One notebook cell."""

    number: int  # the 1-based index, counting Markdown cells
    id: str
    kind: str  # code, markdown or raw
    source: str
    execution_count: int | None = None
    outputs: Sequence[Output] = ()
    run: CellExecution | None = None

    @property
    def label(self) -> str:
        return (
            f"cell {self.number}"
            if self.execution_count is None
            else f"cell {self.number} [{self.execution_count}]"
        )

    @property
    def error(self) -> Output | None:
        return next((output for output in self.outputs if output.is_error), None)

    @property
    def edited_since_run(self) -> bool:
        return self.run is not None and self.run.source is not None


def _parse_execution(raw: object) -> CellExecution | None:
    if not isinstance(raw, dict) or not isinstance(raw.get("order"), int):
        return None
    source = raw.get("source")
    return CellExecution(raw["order"], source if isinstance(source, str) else None)


def _parse_cell(number: int, raw: object) -> Cell:
    if not isinstance(raw, dict) or not isinstance(raw.get("source", ""), str | list):
        raise ValueError(f"cell {number} must be an object whose `source` is text")
    count, outputs = raw.get("execution_count"), raw.get("outputs") or []
    if not isinstance(outputs, list) or not all(isinstance(output, dict) for output in outputs):
        raise ValueError(f"the `outputs` of cell {number} must be a list of objects")
    return Cell(
        number=number,
        id=_join_lines(raw.get("id")),
        kind=_join_lines(raw.get("cell_type")) or "code",
        source=normalize_source(_join_lines(raw.get("source"))),
        execution_count=count if isinstance(count, int) else None,
        outputs=[Output(output) for output in outputs],
        run=_parse_execution(raw.get("run")),
    )


def parse_cells(raw_cells: Sequence[object]) -> list[Cell]:
    """Parse nbformat 4 cell objects. Raise `ValueError` for any other structure."""
    return [_parse_cell(number, raw) for number, raw in enumerate(raw_cells, 1)]


@dataclass(frozen=True)
class Notebook:
    """The cells and kernel metadata of a notebook file."""

    cells: Sequence[Cell]
    language: str = ""  # the kernel's language in lower case; empty if unspecified
    kernel_name: str = ""


def _convert_to_v4(document: object) -> Any:
    try:
        return nbformat.reads(json.dumps(document), as_version=4)  # type: ignore[no-untyped-call]
    except nbformat.ValidationError as error:
        raise ValueError("`cells` is not a list of cells") from error


def parse_notebook(content: str | bytes) -> Notebook:
    """Parse the `content` of a notebook file in any format version. Raise `ValueError` if it is invalid."""
    try:
        # Calling a Python hook lets the interpreter switch threads during a long parse.
        document = json.loads(content, object_hook=lambda obj: obj)
        if "worksheets" in document:
            document = _convert_to_v4(document)
        metadata = document.get("metadata") or {}
        kernel, language_info = metadata.get("kernelspec") or {}, metadata.get("language_info") or {}
        language = language_info.get("name") or kernel.get("language") or metadata.get("language")
        return Notebook(
            parse_cells(document["cells"]), _join_lines(language).lower(), _join_lines(kernel.get("name"))
        )
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise ValueError("`cells` is not a list of cells") from error
