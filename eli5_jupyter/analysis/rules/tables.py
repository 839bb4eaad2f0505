"""The labels of a selected table value, and the expression that produced the output."""

from collections.abc import Iterator
from typing import NamedTuple

from ..context import AnalysisContext
from ..fact import Fact
from ..location import Location
from ..messages import Message, format_code
from ..rule import rule
lazy from ..outputs.captions import find_caption
lazy from ..outputs.selected_output import get_selected_output

_MAX_LABEL_CHARS = 80


class Labels(NamedTuple):
    row: str = ""
    column: str = ""
    caption: str = ""  # as in `Durbin-Watson:  1.9`


def find_labels(context: AnalysisContext) -> Labels:
    """Return the labels of the selected value. A row without an index label has none."""
    focus, selected = context.selection.focus, get_selected_output(context)
    if selected is None:
        return Labels(focus.row, focus.column)
    if focus.whole:
        return Labels()
    if position := selected.position:
        return Labels(position.row_name, position.column_name) if position.value else Labels()
    if selected.line and selected.number and selected.number.start() <= selected.start:
        caption = find_caption(selected.text, selected.line, *selected.number.span())
        if caption and caption.has_colon:
            return Labels(caption=caption.label)
    # The page's `focus.row` may be the row's first value, so it is never used unverified.
    return Labels(column=focus.column)


@rule("table-position", "selection", "context", kind="table", priority=5)
def describe_table_position(context: AnalysisContext) -> Iterator[Fact]:
    row, column, caption = (label if len(label) <= _MAX_LABEL_CHARS else "" for label in find_labels(context))
    if caption:
        yield Fact(Message("tables.caption", caption=caption))
    if axes := [
        Message(f"tables.{axis}", label=label) for axis, label in (("row", row), ("column", column)) if label
    ]:
        yield Fact(Message("tables.position", axes=axes))


@rule("output-expression", "selection", "context", kind="call", priority=6)
def describe_output_expression(context: AnalysisContext) -> Iterator[Fact]:
    expression = context.output_expression
    if context.cell and not context.exception and expression and format_code(expression):
        yield Fact(Message("tables.producer", cell=Location(context.cell.number), expression=expression))
