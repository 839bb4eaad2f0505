"""Causes of errors about dates: parsing, text that was never parsed, time zones and time-based indexes."""

import re
from collections.abc import Sequence
from datetime import datetime

from ..data_columns import (
    Column,
    describe_column_assignment,
    find_columns,
    get_selected_labels,
    select_columns,
)
from ..discarded_results import add_discarded_result, describe_discarded_result, find_discarded_result
from ..expression import Expression
from ..fact import Fact
from ..failure import Failure, create_fact, create_message, describe_definition, failure_rule
from ..messages import DataValue, Message
from .data_types import get_pandas_alias, select_used_columns

_DATE_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%Y%m%d")
_TIME_FORMATS = ("", " %H:%M", " %H:%M:%S", "T%H:%M:%S")
_MISMATCH = re.compile(
    r"""time data ['"](?P<text>[^'"]*)['"] does(?:n't| not) match format ['"](?P<format>[^'"]*)"""
)


def _matches_format(text: str, date_format: str) -> bool:
    try:
        datetime.strptime(text, date_format)
    except ValueError:
        return False
    return True


def _find_formats(texts: Sequence[str]) -> list[str]:
    formats = (date + time for date in _DATE_FORMATS for time in _TIME_FORMATS)
    return [item for item in formats if all(_matches_format(text, item) for text in texts)]


def _has_date_text(column: Column) -> bool:
    return bool(column.profile and column.profile.date_formats)


def _format_parsing(series: Expression, column: Column) -> str:
    """Return source that parses the text `series`, or "" unless exactly one format fits its profile."""
    profile, pandas = column.profile, get_pandas_alias(series)
    if not (profile and pandas and len(profile.date_formats) == 1 and series.type_name == "Series"):
        return ""
    formats = _find_formats([item.literal[1:-1] for item in profile.value_counts])
    if len(formats) != 1 or profile.non_date_count or column.is_sample:
        return ""
    keyword = "" if formats[0].startswith("%Y-") else f", format={formats[0]!r}"
    return f"{pandas}.to_datetime({series.source}{keyword})"


@failure_rule(
    "date-parsing",
    r"time data .* match format|unconverted data remains|DateParseError|Unknown datetime|OutOfBoundsDatetime"
    r"|is out of range|must be in (?:range )?1\.\.",
    priority=24,
)
def explain_date_parsing(failure: Failure) -> Fact | None:
    call = failure.find_call("to_datetime|strptime|astype|DatetimeIndex|Timestamp")
    series = call and (call.receiver if call.name == "astype" else call.get_argument(0, "arg"))
    if call is None or series is None:
        return None
    column = next(iter(find_columns(series)), None)
    profile, name = column and column.profile, column.describe() if column else series.node
    is_pandas = call.name == "to_datetime"
    if column and profile and profile.non_date_count:
        count = column.describe_count(profile.non_date_count)
        message = Message("dates.not_dates", column=name, count=count, examples=profile.non_date_examples[:3])
        is_only_problem = is_pandas and len(profile.date_formats) == 1
        return create_fact(
            message,
            fix=call.create_fix(call.format_call({"errors": "'coerce'"})) if is_only_problem else None,
        )
    if profile and len(profile.date_formats) > 1:
        message = Message(
            "dates.mixed_formats", column=name, count=len(profile.date_formats), examples=profile.date_formats
        )
        return create_fact(message)  # the order of day and month is ambiguous, so there is no fix
    if (mismatch := _MISMATCH.search(failure.message)) is None:
        has_no_dates = profile and profile.kind == "text" and not profile.date_formats
        return create_fact(Message("dates.no_dates", column=name)) if has_no_dates else None
    texts = [mismatch["text"], *(item.literal[1:-1] for item in (profile.value_counts if profile else ()))]
    formats, used_format = _find_formats(texts), mismatch["format"]
    argument = call.get_argument(1 if call.name == "strptime" else None, "format")
    is_day_first = [used_format.replace("%m", "%_").replace("%d", "%m").replace("%_", "%d")] == formats
    key = "dates.day_first" if is_day_first and used_format.startswith("%m") else "dates.other_format"
    fix = None
    if len(formats) == 1 and (profile or is_day_first or call.name == "strptime"):
        fix = argument.create_fix(repr(formats[0])) if argument else None
        fix = call.create_fix(call.format_call({"format": repr(formats[0])})) if is_pandas else fix
    return create_fact(
        Message(key, column=name, example=DataValue(mismatch["text"]), format=used_format),
        Message("dates.matching_format", format=formats[0]) if len(formats) == 1 else None,
        None if argument else Message("dates.inferred_format"),
        fix=fix,
    )


@failure_rule("datetime-accessor", r"Can only use \.dt accessor")
def explain_datetime_accessor(failure: Failure) -> Fact | None:
    access = failure.find_attribute("dt")
    if access is None or (series := access.receiver) is None:
        return None
    column = next(iter(find_columns(series)), None)
    discarded = find_discarded_result(series, ("to_datetime",), next(iter(get_selected_labels(series)), None))
    if column is None:
        return add_discarded_result(create_fact(create_message("dates.not_parsed", column=series)), discarded)
    key = "dates.text" if column.is_text else "dates.other_dtype"
    source = _format_parsing(series, column)
    # Every `.dt` on this column needs the conversion, so it is fixable only if there is one.
    is_single_use = series.unit.text.count(".dt.") == 1
    fact = create_fact(
        Message(key, column=column.describe(), dtype=column.dtype),
        describe_column_assignment(column),
        fix=series.create_fix(source) if source and is_single_use else None,
    )
    return add_discarded_result(fact, discarded)


@failure_rule(
    "date-as-text",
    r"(?:unsupported operand|not supported|Invalid comparison|cannot subtract"
    r"|can only concatenate).*\b(?:str|string)\b|operation not supported for dtype `str`|compare 'date",
    priority=24,
)
def explain_date_as_text(failure: Failure) -> Fact | None:
    extremes = [item.receiver for item in failure.inputs if item.name in ("min", "max") and item.receiver]
    for column in select_used_columns(failure, select_columns([*failure.inputs, *extremes], _has_date_text)):
        if len(column.owner.shape or ()) == 1 or column.label in failure.diagnostic.quoted:
            return create_fact(
                Message("dates.text", column=column.describe()), describe_column_assignment(column)
            )
    return None


@failure_rule(
    "date-as-number",
    r"DateTime64DType|datetime64.* does not support|not 'Timestamp'|DatetimeArray.*(?:float|reduction)",
)
def explain_date_as_number(failure: Failure) -> Fact | None:
    for column in select_columns(failure.inputs, lambda item: item.is_datetime):
        return create_fact(Message("dates.as_number", column=column.describe()))
    return None


@failure_rule(
    "time-zone-mismatch", r"tz-naive|offset-naive|Invalid comparison between dtype=datetime64\[\w+, "
)
def explain_time_zone_mismatch(failure: Failure) -> Fact | None:
    operation = failure.find_unique(lambda item: not item.name and len(item.operands) == 2)
    if operation is None or re.search(r"and (?:int|float|date)$", failure.message):
        return None
    left, right = operation.operands
    for aware, naive in ((left, right), (right, left)):
        if aware.value and "," in aware.value.dtype:
            return create_fact(
                create_message("dates.time_zone", aware=aware, naive=naive, dtype=aware.value.dtype)
            )
    return create_fact(create_message("dates.one_time_zone", left=left, right=right))


@failure_rule(
    "index-not-dates",
    r"Only valid with DatetimeIndex|window must be an integer"
    r"|only works on Series or DataFrames with a DatetimeIndex|Index must be DatetimeIndex"
    r"|You must specify a period",
)
def explain_index_without_dates(failure: Failure) -> Fact | None:
    call = failure.find_call("resample|rolling|interpolate|between_time|at_time|seasonal_decompose")
    table = call and (call.receiver or call.get_argument(0))
    if not (call and table) or (
        call.name == "rolling" and not (call.operands and call.operands[0].type_name == "str")
    ):
        return None
    if table.value and table.value.index.startswith("datetime"):
        return (
            create_fact(create_message("dates.no_frequency", table=table))
            if "period" in failure.message
            else None
        )
    is_text = bool(table.value and table.value.index in ("str", "object"))
    tables = [step for step in table.lineage if step.type_name == "DataFrame"][:1]
    dates = (
        []
        if is_text
        else select_columns(tables, lambda item: item.is_datetime) or select_columns(tables, _has_date_text)
    )
    fix = None
    if len(dates) == 1 and dates[0].is_datetime and call.name == "resample":
        owner = dates[0].owner
        is_selected = table.type_name == "Series" and owner.statement is call.statement
        fix = (
            owner.create_fix(f"{owner.primary_source}.set_index({dates[0].label!r})") if is_selected else None
        )
    return create_fact(
        create_message("dates.text_index" if is_text else "dates.index", table=table, method=call.name),
        describe_definition(table) if is_text else None,
        describe_discarded_result(table, ("set_index",)),
        Message("dates.in_column" if dates[0].is_datetime else "dates.text", column=dates[0].describe())
        if dates
        else None,
        fix=fix,
    )
