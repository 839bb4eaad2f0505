"""Describe what stands out in an entire table."""

from collections.abc import Iterator

from ..messages import Message, join_messages
from .meaning_reports import (
    INTERCEPT_NAMES,
    format_score,
    get_report_classes,
    identify_confusion_value,
    identify_report_value,
)
from .meaning_tables import (
    find_entry_count,
    get_statistics,
    is_correlation_matrix,
    normalize_describe_axes,
    shorten_number,
)
from .meaning_text import SIGNIFICANCE_LEVEL, Quantity, build_message, interpret_correlation
lazy from ..glossary import find_literal_term, load_glossary
lazy from ..outputs.numbers import MISSING_MARKERS, parse_number
lazy from ..outputs.producers import Producer
lazy from ..outputs.table import Table, TablePosition, iter_positions

_EXTREME_IQR_FACTOR = 3  # Tukey's fence for "far out" values


def summarize_table(table: Table, producer: Producer | None, text: str) -> Iterator[Message | Quantity]:
    """Yield the notable properties of `table`, which is displayed in `text`."""
    term = producer.term if producer else ""
    if table.kind == "report":
        yield from _summarize_report(table, bool(producer and producer.variant == "swapped"))
    elif table.kind in ("coefficients", "anova"):
        yield from _summarize_p_values(table)
    elif table.kind == "info":
        if (total := find_entry_count(table, text)) >= 0:
            yield _summarize_missing(table, [total - (count or 0) for count in table.get_numbers(0)])
    elif description := normalize_describe_axes(TablePosition(table, None, None)):
        yield from _summarize_description(description.table, table.index_name != "" or "1Q" in text)
    elif term in ("correlation", "rank_correlation") or is_correlation_matrix(table):
        yield from _summarize_correlations(table)
        yield Quantity(term if term.endswith("correlation") else "correlation")
    elif term == "null_count" and table.kind == "series" and producer and not producer.variant:
        yield _summarize_missing(table, [count or 0 for count in table.get_numbers(0)])
    elif term == "confusion_matrix" and producer:
        yield from filter(None, [identify_confusion_value(get_matrix(table), None, "", producer, [])])
    else:
        if len(table.columns) == 1 or (producer and producer.variant == "grouped"):
            yield from _summarize_range(table, term in ("value_count", "proportion"))
        names = [
            item.column_name
            for item in iter_positions(table)
            if item.value in MISSING_MARKERS - {"None", "NA"}
        ]
        if columns := [name for name in dict.fromkeys(names) if name]:
            yield build_message("summary_markers", columns=columns)
        if term in load_glossary() and term not in ("crosstab", "shape", "prediction"):
            yield Quantity(term)


def get_matrix(table: Table) -> list[list[float]]:
    return [[parse_number(value) or 0 for value in values] for values in table.values]


def _summarize_report(table: Table, is_swapped: bool) -> Iterator[Message | Quantity]:
    if ("accuracy",) in table.rows:
        position = TablePosition(table, table.rows.index(("accuracy",)), 2)
        yield from filter(None, [identify_report_value(position, is_swapped)])
    classes = {name: values for name, values in get_report_classes(table).items() if parse_number(values[3])}
    if is_swapped:
        yield build_message("swapped")
    elif len({values[1] for values in classes.values()}) > 1:
        label = min(classes, key=lambda name: parse_number(classes[name][1]) or 0)
        yield build_message(
            "summary_weakest", label=label, percent=format_score(classes[label][1]), support=classes[label][3]
        )


def _summarize_p_values(table: Table) -> Iterator[Message]:
    terms = [find_literal_term(name) for name in table.get_column_names()]
    if "p_value" in terms:
        rows = zip(table.get_row_names(), table.get_numbers(terms.index("p_value")), strict=True)
        p_values = [
            (name, value) for name, value in rows if value is not None and name not in INTERCEPT_NAMES
        ]
        if names := [name for name, value in p_values if value < SIGNIFICANCE_LEVEL]:
            yield build_message("summary_significant", names=names)
        if names := [name for name, value in p_values if value >= SIGNIFICANCE_LEVEL]:
            yield build_message("summary_not_significant", names=names)


def _summarize_missing(table: Table, counts: list[float]) -> Message:
    if not any(counts):
        return build_message("summary_complete", total=len(counts))
    column = table.get_row_names()[counts.index(max(counts))]
    return build_message(
        "summary_missing",
        count=sum(map(bool, counts)),
        total=len(counts),
        column=column,
        missing=int(max(counts)),
    )


def _summarize_description(table: Table, is_grouped: bool) -> Iterator[Message]:
    if is_grouped:
        return
    counts, constant_columns = {}, []
    extremes: list[tuple[float, str, str, str, str]] = []
    for column, name in enumerate(table.get_column_names()):
        name, texts = name or table.name, get_statistics(table, column)
        numbers = {key: number for key, text in texts.items() if (number := parse_number(text)) is not None}
        if name and "count" in numbers:
            counts[name] = int(numbers["count"])
        if name and numbers.get("std") == 0 and texts.get("min") == texts.get("max"):
            constant_columns.append(name)
        if (
            name
            and numbers.keys() >= {"min", "25%", "75%", "max"}
            and (spread := numbers["75%"] - numbers["25%"])
        ):
            for key, distance in (
                ("min", numbers["25%"] - numbers["min"]),
                ("max", numbers["max"] - numbers["75%"]),
            ):
                value, lower, upper = (shorten_number(texts[item]) for item in (key, "25%", "75%"))
                extremes.append((distance / spread, name, value, lower, upper))
    if counts and (incomplete := [name for name, count in counts.items() if count < max(counts.values())]):
        other = max(counts, key=counts.__getitem__)
        yield build_message("summary_counts", maximum=counts[other], other=other, columns=incomplete)
    if extremes and max(extremes)[0] > _EXTREME_IQR_FACTOR:
        _, name, value, lower, upper = max(extremes)
        yield build_message("summary_extreme", column=name, value=value, lower=lower, upper=upper)
    if constant_columns:
        yield build_message("summary_constant", columns=constant_columns)
    if counts:
        yield build_message("summary_describe")


def _summarize_correlations(table: Table) -> Iterator[Message]:
    pairs = [
        (abs(number), number, position.row_name, other, position.value)
        for position in iter_positions(table)
        if (number := parse_number(position.value)) is not None
        if position.row_name and (other := position.column_name or table.name) not in ("", position.row_name)
    ]
    if pairs:
        _, number, first, second, value = max(pairs)
        summary = build_message("summary_correlation", first=first, second=second, value=value)
        yield join_messages(summary, interpret_correlation(number))


def _summarize_range(table: Table, has_frequencies: bool) -> Iterator[Message]:
    rows = zip(table.get_numbers(0), table.get_row_names(), table.values, strict=True)
    items = [(number, name, values[0]) for number, name, values in rows if number is not None and name]
    if len({number for number, _, _ in items}) > 1:
        (_, smallest, minimum), (_, largest, maximum) = min(items), max(items)
        name = table.get_column_names()[0]
        yield build_message(
            "summary_frequencies" if has_frequencies else "summary_range",
            column=build_message("summary_in_column", name=name) if name else "",
            largest=largest,
            maximum=maximum,
            smallest=smallest,
            minimum=minimum,
        )
