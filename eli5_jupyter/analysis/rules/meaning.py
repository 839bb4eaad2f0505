"""Explain the selected number, label, table, log or chart of an output."""

from collections.abc import Iterator
from itertools import islice

from ..context import AnalysisContext
from ..fact import Fact
from ..messages import Message
from ..rule import rule
from . import meaning_values as values
from .meaning_logs import describe_log
from .meaning_reports import identify_coefficient_value, identify_confusion_value, identify_report_value
from .meaning_summaries import get_matrix, summarize_table
from .meaning_tables import (
    identify_by_label,
    identify_description,
    identify_frame_value,
    identify_info,
    normalize_describe_axes,
)
from .meaning_text import Quantity, describe_quantity
lazy from ..charts import describe_chart
lazy from ..outputs.numbers import MISSING_MARKERS, NUMBER
lazy from ..outputs.producers import Producer
lazy from ..outputs.selected_output import SelectedOutput, get_selected_output
lazy from ..outputs.selected_producer import find_selected_producer
lazy from ..outputs.table import Table, TablePosition

_MAX_FACT_COUNT = 5
_MAX_SUMMARIZED_NUMBERS = 40
_MAX_SUMMARIZED_TABLES = 3
# The terms of a model summary that are reported when all of it is selected, most important first.
_HEADLINE_TERMS = ("r_squared", "uncentered_r_squared", "pseudo_r_squared", "f_p_value")


@rule("output-meaning", "selection", "meaning")
def explain_output(context: AnalysisContext) -> Iterator[Fact]:
    selected = get_selected_output(context)
    if selected is None or context.exception or not selected.selected_text:
        return
    if selected.output.chart or selected.output.is_image:
        yield from map(Fact, describe_chart(context))
        return
    if log_facts := list(describe_log(selected, context.level)):
        yield from log_facts
        return
    items: list[Message | Quantity] = [*_identify_selection(context, selected)]
    if not items and not selected.position and (selected.focus.whole or not selected.number):
        items = _summarize_selection(context, selected)
    messages = (
        describe_quantity(item, context.level) if isinstance(item, Quantity) else item for item in items
    )
    yield from map(Fact, list({message.render(): message for message in messages}.values())[:_MAX_FACT_COUNT])


def _identify_selection(context: AnalysisContext, selected: SelectedOutput) -> list[Quantity]:
    """Identify a selection within one line or table cell, followed by the notation of its number."""
    position = selected.position
    if position and position.value in MISSING_MARKERS:
        quantities = [values.identify_term(selected)]
    elif position and (quantity := _identify_position(context, selected, position)):
        quantities = [quantity]
    elif fields := values.identify_test_result(context, selected) or values.identify_line_fields(selected):
        quantities = [*fields]
    elif position or selected.line is None:
        quantities = [values.identify_interval(selected) or values.identify_term(selected)]
    else:
        quantities = [
            values.identify_array_value(context, selected)
            or values.identify_shape(context, selected)
            or values.identify_interval(selected)
            or values.identify_caption(context, selected)
            or values.identify_term(selected)
        ]
    return list(filter(None, [*quantities, values.identify_notation(selected)]))


def _find_table_producer(context: AnalysisContext, selected: SelectedOutput, table: Table) -> Producer | None:
    offset = table.spans[0].start if table.spans else 0
    return find_selected_producer(context, selected, offset, "report" if table.kind == "report" else "table")


def _identify_position(
    context: AnalysisContext, selected: SelectedOutput, position: TablePosition
) -> Quantity | None:
    table = position.table
    if table.kind == "info":
        return identify_info(position, selected.text)
    if table.kind in ("coefficients", "anova"):
        return identify_coefficient_value(
            position, selected.text[: table.spans[0].start if table.spans else None]
        )
    producer = _find_table_producer(context, selected, table)
    if table.kind == "report":
        return identify_report_value(position, bool(producer and producer.variant == "swapped"))
    if description := normalize_describe_axes(position):
        return identify_description(description, producer)
    if (
        producer
        and producer.term == "confusion_matrix"
        and position.row is not None
        and position.column is not None
    ):
        if table.is_truncated or len(table.rows) != len(table.columns):
            return None
        labels = table.get_row_names() if table.rows == table.columns and table.rows[0] != ("0",) else []
        return identify_confusion_value(
            get_matrix(table), (position.row, position.column), position.value, producer, labels
        )
    return identify_frame_value(position, producer) or identify_by_label(position)


def _summarize_selection(context: AnalysisContext, selected: SelectedOutput) -> list[Message | Quantity]:
    """Return what stands out in the selected tables, array and captioned numbers."""
    if not selected.focus.whole and selected.line and len(NUMBER.findall(selected.selected_text)) < 2:
        return []
    tables = selected.tables[:_MAX_SUMMARIZED_TABLES]
    items = [
        item
        for table in tables
        for item in summarize_table(table, _find_table_producer(context, selected, table), selected.text)
    ]
    if selected.start < 0:
        return items
    items += filter(None, [values.identify_array_value(context, selected)])
    quantities = (
        []
        if not selected.text_tables and selected.html_tables
        else list(_identify_numbers(context, selected))
    )
    if any(table.kind == "coefficients" for table in tables):
        return [*(item for term in _HEADLINE_TERMS for item in quantities if item.term == term), *items]
    return [*items, *sorted(quantities, key=lambda quantity: quantity.term != "p_value")]


def _identify_numbers(context: AnalysisContext, selected: SelectedOutput) -> Iterator[Quantity]:
    """Yield the quantities of the first selected numbers that are in no table or array."""
    table_offsets = {
        offset
        for table in selected.text_tables
        for span in table.spans
        for offset in range(span.start, span.end)
    }
    matches = NUMBER.finditer(selected.text, selected.start, selected.end)
    numbers = (number for number in matches if number.start() not in table_offsets)
    for number in islice(numbers, _MAX_SUMMARIZED_NUMBERS):
        part = selected.select_range(*number.span())
        if part.line is None or "[" in part.line.text or part.line.text.endswith("]"):
            continue
        if fields := values.identify_line_fields(part):
            yield from fields
        elif quantity := values.identify_shape(context, part) or values.identify_caption(context, part):
            yield quantity
