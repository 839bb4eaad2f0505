"""Identify the quantity at a position of a pandas or Polars table."""

import re
from dataclasses import replace
from decimal import Decimal

from ..messages import Message
from .meaning_text import Quantity, build_message, quote_name
lazy from ..glossary import find_literal_term, find_term
lazy from ..outputs.numbers import format_number, format_percent, parse_number
lazy from ..outputs.producer_names import STATISTIC_TERMS
lazy from ..outputs.producers import Producer
lazy from ..outputs.table import ELLIPSES, Label, Table, TablePosition, format_label

_DESCRIBE_TERMS = frozendict(
    {name: name for name in ("count", "null_count", "mean", "std", "min", "max", "unique", "top", "freq")}
    | {"50%": "median", "median": "median", "Median": "median", "Mean": "mean", "Min.": "min", "Max.": "max"}
    | {"Min": "min", "Max": "max", "NA's": "null_count"}
)
_EVERYDAY_TERMS = frozenset({"slope", "loss", "epoch", "precision", "residuals", "batch_size"})
_NUMBERED_FEATURES = frozenset({"f0", "f3", "r1", "r3"})  # beside these, `f1` and `r2` are no scores
_MAX_RESULT_LABELS = 4
_QUARTILES = frozendict({"1st Qu.": "25%", "3rd Qu.": "75%", "1Q": "25%", "3Q": "75%"})
_PERCENTILE = re.compile(r"\d{1,3}(?:\.\d+)?%")
_SUMMARY_SIGNATURES = (
    {"mean", "std", "min"},
    {"count", "mean", "std"},
    {"unique", "top", "freq"},
    {"25%", "50%", "75%"},
    {"1st Qu.", "Median"},
    {"1Q", "Median"},
)


def normalize_describe_axes(position: TablePosition) -> TablePosition | None:
    """Return `position` in a table with one statistic per row, if the table is a `describe()` result."""
    table, row, column = position
    if table.columns[0] in (("statistic",), ("describe",)) and not any(table.rows):  # Polars
        labels: list[Label] = [(values[0].strip('"'),) for values in table.values]
        table = Table("frame", table.columns[1:], labels, [values[1:] for values in table.values])
        column = column - 1 if column else None
    for candidate in (TablePosition(table, row, column), TablePosition(table.transpose(), column, row)):
        names = {label[-1] for label in candidate.table.rows if label}
        if any(signature <= names for signature in _SUMMARY_SIGNATURES):
            return candidate
    return None


def get_statistics(table: Table, column: int, group: tuple[str, ...] = ()) -> dict[str, str]:
    """Return the statistics in `column` by name, from the rows whose outer labels are `group`."""
    rows = zip(table.rows, table.values, strict=True)
    return {label[-1]: values[column] for label, values in rows if label and label[:-1] == group}


def identify_description(position: TablePosition, producer: Producer | None) -> Quantity | None:
    table, row, column = position
    if row is None or not table.rows[row]:
        return None
    *group, statistic = table.rows[row]
    statistic = _QUARTILES.get(statistic, statistic)
    term = _DESCRIBE_TERMS.get(statistic) or (
        "percentile" if _PERCENTILE.fullmatch(statistic) else STATISTIC_TERMS.get(statistic)
    )
    if not term or column is None:
        return Quantity(term) if term else None
    name = format_label((*group, position.column_name or table.name))
    subject = quote_name(name or (producer.subject if producer else ""))
    value, statistics = position.value, get_statistics(table, column, tuple(group))
    quantity = Quantity(term, value, subject)
    numbers = {key: number for key, text in statistics.items() if (number := parse_number(text)) is not None}
    interpretation: Message | None = None
    if "1Q" in statistics:
        return replace(quantity, remark=build_message("residuals"))
    if term == "percentile":
        interpretation = build_message("percentile", percent=statistic, value=value)
    elif (
        term == "mean"
        and (numbers.get("min"), numbers.get("max")) == (0, 1)
        and "mean" in numbers
        and {numbers.get(key) for key in ("25%", "50%", "75%")} <= {0, 1}
    ):
        interpretation = build_message("binary_mean", percent=format_percent(numbers["mean"]))
    elif term == "mean" and numbers.keys() >= {"50%", "min", "max"}:
        median, minimum, maximum = (shorten_number(statistics[key]) for key in ("50%", "min", "max"))
        interpretation = build_message("mean_and_median", median=median, minimum=minimum, maximum=maximum)
    elif term == "std" and numbers.keys() >= {"mean", "std"}:
        interpretation = build_message(
            "spread_and_mean", value=format_number(numbers["std"]), mean=format_number(numbers["mean"])
        )
    elif term in ("min", "max") and numbers.keys() >= {"25%", "75%"}:
        interpretation = build_message(
            "middle_half", lower=shorten_number(statistics["25%"]), upper=shorten_number(statistics["75%"])
        )
    elif term == "freq" and "top" in statistics and "freq" in numbers and numbers.get("count"):
        percent = format_percent(numbers["freq"] / numbers["count"])
        interpretation = build_message(
            "share_of_count", label=statistics["top"], count=value, total=statistics["count"], percent=percent
        )
    elif term == "count" and "count" in numbers:
        counts = [parse_number(text) or 0 for text in table.values[row]]
        if difference := int(max(counts) - numbers["count"]):
            other = table.get_column_names()[counts.index(max(counts))]
            interpretation = build_message(
                "fewer_values", difference=difference, maximum=int(max(counts)), other=other
            )
    return replace(quantity, interpretation=interpretation)


def shorten_number(text: str) -> str:
    """Return the displayed number `text` without the zeros that pad its decimal part."""
    if re.fullmatch(r"-?\d\.\d+e[-+]0\d", text):
        return f"{Decimal(text).normalize():f}"
    return text.rstrip("0").removesuffix(".") if re.fullmatch(r"-?\d+\.\d+", text) else text


def identify_info(position: TablePosition, text: str) -> Quantity | None:
    """Identify a position of the `info()` table in `text`."""
    table, row, column = position
    if row is None:
        return None
    subject = quote_name(position.row_name)
    if column == 1:
        term = find_literal_term(position.value)
        return Quantity(term, subject=subject) if term else None
    count, total, interpretation = int(table.values[row][0]), find_entry_count(table, text), None
    if total == count:
        interpretation = build_message("non_null_complete", total=total)
    elif total > count:
        percent = format_percent(1 - count / total)
        interpretation = build_message(
            "non_null", count=count, total=total, missing=total - count, percent=percent
        )
    return Quantity("non_null", str(count), subject, interpretation)


def find_entry_count(table: Table, text: str) -> int:
    """Return the row count that `info()` printed above `table`, or -1."""
    counts = re.findall(r"Index: (\d{1,15}) entries", text[: table.spans[0].start])
    return int(counts[-1]) if counts else -1


def is_correlation_matrix(table: Table) -> bool:
    """Return whether `table` is symmetric, with ones on its diagonal and values from -1 to 1."""
    if table.rows != table.columns or len(table.rows) < 2:
        return False
    numbers = [table.get_numbers(column) for column in range(len(table.columns))]
    return (
        table.values == table.transpose().values
        and all(
            numbers[index][index] == 1 and "." in table.values[index][index] for index in range(len(numbers))
        )
        # Without a negative value, the table could hold absolute correlations or similarities.
        and any((number or 0) < 0 for column in numbers for number in column)
        and all(abs(number or 0) <= 1 for column in numbers for number in column)
    )


def identify_frame_value(position: TablePosition, producer: Producer | None) -> Quantity | None:
    """Identify a position of a frame or series from its `producer` and its labels."""
    table, value = position.table, position.value
    row_name, column_name = position.row_name, position.column_name
    term, scale = (producer.term, producer.scale) if producer else ("", 1)
    if ELLIPSES & {value, row_name, column_name}:
        return Quantity("ellipsis")
    if (
        table.kind == "series"
        and not value
        and position.row is not None
        and term in ("value_count", "proportion", "null_count")
    ):
        position = TablePosition(table, position.row, 0)
        value = position.value
    if parse_number(value) is None:
        literal_term = find_literal_term(value) if term == "dtypes" else ""
        return Quantity(literal_term, subject=quote_name(row_name)) if literal_term else None
    if term in ("correlation", "rank_correlation", "covariance") and producer:
        other = column_name or table.name
        subject = build_message("pair", first=row_name, second=other) if row_name and other else None
        interpretation = (
            build_message("correlation_self") if row_name == other != "" and term != "covariance" else None
        )
        return Quantity(term, value, subject, interpretation, scale=scale)
    if not term and is_correlation_matrix(table):
        return identify_frame_value(position, Producer("correlation"))
    if term in ("value_count", "proportion") and producer and row_name:
        return _identify_frequency(position, producer)
    if term == "crosstab" and producer:
        return _identify_crosstab(position, producer)
    if term == "aggregates":
        labels = (*table.columns[position.column or 0][-1:], *table.rows[position.row or 0][-1:])
        term = next((STATISTIC_TERMS[label] for label in labels if label in STATISTIC_TERMS), "")
        return Quantity(term, value, quote_name(format_label((row_name, column_name)))) if term else None
    if producer and producer.variant == "pivot" and row_name and column_name:
        return Quantity(
            term, value, build_message("pivot_cell", row=row_name, column=column_name), scale=scale
        )
    if producer and producer.variant == "grouped" and row_name:
        name = column_name or producer.subject
        subject = build_message("group" if name else "group_only", column=name, group=row_name)
        return Quantity(term, value, subject, scale=scale)
    if term == "percentile" and (fraction := parse_number(row_name)) is not None and 0 <= fraction <= 1:
        interpretation = build_message("percentile", percent=format_percent(fraction), value=value)
        return Quantity(term, value, quote_name(column_name or table.name), interpretation)
    if term in (
        *STATISTIC_TERMS.values(),
        "null_count",
        "null_fraction",
        "feature_importance",
        "linear_weight",
        "p_value",
        "percentile",
    ):
        return Quantity(
            term,
            value,
            quote_name(row_name if table.kind == "series" or len(table.columns) == 1 else column_name),
            scale=scale,
        )
    return None


def identify_by_label(position: TablePosition) -> Quantity | None:
    """Identify a value whose column or row is named after a glossary term."""
    table = position.table
    for label, other, siblings in (
        (position.column_name, position.row_name, table.get_column_names()),
        (position.row_name, position.column_name, table.get_row_names()),
    ):
        term = _find_label_term(label)
        if not term or (position.value and parse_number(position.value) is None):
            continue
        if not _NUMBERED_FEATURES.isdisjoint(name.lower() for name in siblings):
            continue
        # A data set can have a column named `slope` or `loss`; a table of results has several such names.
        is_corroborated = sum(bool(_find_label_term(name)) for name in siblings) > 1
        if (
            is_corroborated
            or "_test_" in label
            or (term not in _EVERYDAY_TERMS and len(siblings) <= _MAX_RESULT_LABELS)
        ):
            quantity = Quantity(term, position.value, None if other.isdecimal() else quote_name(other))
            return quantity if quantity.is_in_bounds else None
    return None


def _find_label_term(label: str) -> str:
    if label.startswith(("mean of ", "mean in group ", "mean difference")):
        return "sample_mean"
    return find_term(label) or (find_literal_term(label) if re.search(r"[_>#]| Sq", label) else "")


def _identify_frequency(position: TablePosition, producer: Producer) -> Quantity:
    table, label = position.table, position.row_name
    quantity = Quantity(producer.term, position.value, quote_name(producer.subject), scale=producer.scale)
    if producer.variant == "grouped":
        return replace(quantity, subject=build_message("group_only", group=label))
    if producer.term == "proportion":
        return replace(
            quantity,
            interpretation=build_message("share", label=label, percent=format_percent(quantity.number or 0)),
        )
    total = sum(number or 0 for number in table.get_numbers(position.column or 0))
    if table.is_truncated or producer.variant or not total:
        return replace(
            quantity, interpretation=build_message("occurrences", label=label, count=position.value)
        )
    percent = format_percent((quantity.number or 0) / total)
    interpretation = build_message(
        "share_of_count", label=label, count=position.value, total=f"{total:,.0f}", percent=percent
    )
    return replace(quantity, interpretation=interpretation)


def _identify_crosstab(position: TablePosition, producer: Producer) -> Quantity | None:
    table, normalize = position.table, producer.get_option("normalize", False)
    term = "crosstab" if normalize is False else "crosstab_share"
    quantity = Quantity(term, position.value, scale=producer.scale)
    labels = (position.row_name, position.column_name)
    if (
        producer.get_option("margins", False) is not False
        and str(producer.get_option("margins_name", "All")) in labels
    ):
        return replace(
            quantity,
            subject=quote_name(format_label(labels)),
            interpretation=build_message("crosstab_margin"),
        )
    row, column = (
        build_message("category", name=name, label=label) if name and len(levels) == 1 else quote_name(label)
        for name, label, levels in zip(
            (table.index_name, table.columns_name),
            labels,
            (table.rows[position.row or 0], table.columns[0]),
            strict=True,
        )
    )
    if not (row and column) or normalize is ...:
        return None
    if normalize == "columns" or (normalize == 1 and normalize is not True):
        row, column = column, row
    key = (
        "crosstab"
        if normalize is False
        else "crosstab_all"
        if normalize is True or normalize == "all"
        else "crosstab_index"
    )
    return replace(
        quantity,
        interpretation=build_message(
            key, row=row, column=column, percent=format_percent(quantity.number or 0)
        ),
    )
