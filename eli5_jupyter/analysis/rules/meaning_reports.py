"""Identify the values of classification reports, confusion matrices and regression summaries."""

import math
import re
from dataclasses import replace

from ..messages import Message, join_messages
from .meaning_text import Quantity, build_message, quote_name, translate_text
lazy from ..glossary import find_literal_term, load_glossary
lazy from ..outputs.numbers import format_number, format_percent, parse_number
lazy from ..outputs.producers import Producer
lazy from ..outputs.table import Table, TablePosition

INTERCEPT_NAMES = frozenset({"Intercept", "(Intercept)", "const"})
_REPORT_TERMS = ("precision", "recall", "f1", "support")
_COLUMN_TERMS = frozendict(
    dict.fromkeys(("coef", "Coef.", "Estimate"), "coefficient")
    | dict.fromkeys(("std err", "Std.Err.", "Std. Error"), "standard_error")
    | dict.fromkeys(("t", "t value"), "t_statistic")
    | dict.fromkeys(("z", "z value"), "z_statistic")
    | {"Df": "degrees_of_freedom", "F value": "f_statistic"}
)
_PLAIN_NAME = re.compile(r"[\w. ]+")
_ORDINAL_SUFFIXES = frozendict({1: "st", 2: "nd", 3: "rd"})


def get_report_classes(table: Table) -> dict[str, list[str]]:
    """Return the values of each class in a classification report, without its averages."""
    rows = zip(table.get_row_names(), table.values, strict=True)
    return {
        name: values
        for name, values in rows
        if values[0] and not find_literal_term(name).endswith("_average")
    }


def format_score(text: str) -> str:
    return format_percent(parse_number(text) or 0)


def identify_report_value(position: TablePosition, is_swapped: bool) -> Quantity | None:
    table, row, column = position
    if row is None:
        return None if column is None else Quantity(_REPORT_TERMS[column])
    label, classes = position.row_name, get_report_classes(table)
    precision, recall, f1, support = table.values[row]
    supports = {name: int(parse_number(values[3]) or 0) for name, values in classes.items()}
    total = sum(supports.values())
    if label not in classes and column == 3:
        return Quantity("support", support, interpretation=build_message("support_total"))
    if label == "accuracy" and label not in classes:
        if is_swapped or not total:
            return Quantity("accuracy", f1)
        majority = max(supports, key=supports.__getitem__)
        baseline = format_percent(supports[majority] / total)
        interpretation = build_message(
            "report_accuracy", percent=format_score(f1), total=total, label=majority, baseline=baseline
        )
        return Quantity("accuracy", f1, interpretation=interpretation)
    if label not in classes:
        average = find_literal_term(label)
        if column is None:
            return Quantity(average)
        remark = translate_text(load_glossary()[average].text)
        return Quantity(_REPORT_TERMS[column], position.value, quote_name(label), remark)
    if is_swapped:
        return Quantity(
            _REPORT_TERMS[column or 0], position.value, quote_name(label), build_message("swapped")
        )
    if column is None:
        interpretation = build_message(
            "report_class",
            label=label,
            recall=format_score(recall),
            support=support,
            precision=format_score(precision),
        )
        return Quantity("f1", f1, quote_name(label), interpretation)
    term = _REPORT_TERMS[column]
    interpretation = build_message(
        "precision_zero" if term == "precision" and not parse_number(precision) else term,
        label=label,
        percent=format_score(position.value),
        precision=precision,
        recall=recall,
        support=support,
        total=total,
    )
    return Quantity(term, position.value, quote_name(label), interpretation)


def identify_confusion_value(
    matrix: list[list[float]],
    indexes: tuple[int, int] | None,
    value: str,
    producer: Producer,
    labels: list[str],
) -> Quantity | None:
    """Identify `value`, at `indexes` of `matrix`, or summarize the matrix. `labels` may be empty."""
    size, is_swapped = len(matrix), producer.variant == "swapped"
    if any(len(row) != size for row in matrix):
        return None
    if is_swapped:
        matrix = [list(column) for column in zip(*matrix, strict=True)]
    remark = build_message("confusion_swapped") if is_swapped else None
    has_counts, total = producer.get_option("normalize") is None, int(sum(map(sum, matrix)))
    if indexes is None:
        if not (has_counts and total):
            return Quantity("confusion_matrix", remark=remark)
        correct = int(sum(matrix[index][index] for index in range(size)))
        percent, baseline = format_percent(correct / total), format_percent(max(map(sum, matrix)) / total)
        interpretation = build_message(
            "confusion_summary", correct=correct, total=total, percent=percent, baseline=baseline
        )
        return Quantity("confusion_matrix", interpretation=interpretation, remark=remark)
    actual, predicted = indexes[::-1] if is_swapped else indexes
    argument = producer.get_option("labels")
    if not labels and isinstance(argument, list | tuple):
        labels = [str(label) for label in argument]
    labels = labels if len(labels) == size else []
    interpretation = build_message(
        "confusion_count" if has_counts else "confusion_share",
        count=value,
        total=f"{sum(matrix[actual]):,.0f}",
        actual=_describe_class(labels, actual),
        predicted=_describe_class(labels, predicted),
        verdict=build_message("correct" if actual == predicted else "mistake"),
    )
    if size == 2 and argument is None and labels in ([], ["0", "1"]):
        outcome = build_message(f"outcome_{actual}{predicted}")
        interpretation = join_messages(
            interpretation,
            build_message("confusion_binary", actual=actual, predicted=predicted, outcome=outcome),
        )
    return Quantity("confusion_matrix", interpretation=interpretation, remark=remark)


def _describe_class(labels: list[str], index: int) -> Message:
    if labels:
        return build_message("class_label", label=labels[index])
    position = index + 1
    suffix = "th" if 10 < position % 100 < 14 else _ORDINAL_SUFFIXES.get(position % 10, "th")
    return build_message("class_position", ordinal=f"{position}{suffix}", position=position)


def identify_coefficient_value(position: TablePosition, preceding_text: str) -> Quantity | None:
    """Identify a position of a coefficient or ANOVA table that follows `preceding_text`."""
    table, row, column = position
    name, heading, value = position.row_name, position.column_name, position.value
    term = _COLUMN_TERMS.get(heading) or find_literal_term(heading)
    if heading.startswith("[") or heading.endswith("]"):
        term = "confidence_interval"
    if row is None:
        return Quantity(term) if term else None
    values, subject = table.values[row], quote_name(name)
    if column is None and table.kind == "coefficients":
        term, value = "coefficient", values[0]
    if not term:
        return None
    quantity = Quantity(term, value, subject)
    if term == "p_value":
        key = (
            "null_factor"
            if table.kind == "anova"
            else "null_intercept"
            if name in INTERCEPT_NAMES
            else "null_coefficient"
        )
        return replace(quantity, hypothesis=build_message(key, name=name))
    if term == "coefficient" and name in INTERCEPT_NAMES:
        return replace(quantity, term="intercept", subject=None)
    interpretation = None
    if term == "coefficient":
        interpretation = _interpret_coefficient(name, value, table, preceding_text)
    elif term == "standard_error":
        interpretation = build_message("standard_error", estimate=values[0])
    elif term in ("t_statistic", "z_statistic"):
        interpretation = build_message("ratio", estimate=values[0], error=values[1])
    elif term == "confidence_interval":
        interpretation = interpret_interval(*values[-2:])
    return replace(quantity, interpretation=interpretation)


def interpret_interval(lower: str, upper: str) -> Message:
    product = (parse_number(lower) or 0) * (parse_number(upper) or 0)
    key = "interval_with_zero" if product < 0 else "interval_without_zero" if product > 0 else "interval"
    return build_message(key, lower=lower, upper=upper)


def describe_change(key: str, number: float, **parameters: object) -> Message:
    direction = build_message("higher" if number >= 0 else "lower")
    return build_message(key, size=format_number(abs(number)), direction=direction, **parameters)


def _interpret_coefficient(name: str, value: str, table: Table, preceding_text: str) -> Message | None:
    """Return the effect of one input, unless the model's link is unknown or the input has further terms."""
    header = preceding_text[max(preceding_text.rfind("Dep. Variable:"), preceding_text.rfind("Call:"), 0) :]
    header, number = header[:3000], parse_number(value)
    others = [other for other in table.get_row_names() if other != name]
    variable = name.partition("[")[0]
    has_further_terms = any(variable in other and re.search(r"[:^*]|^I\(|^poly\(", other) for other in others)
    if (
        number is None
        or has_further_terms
        or not (_PLAIN_NAME.fullmatch(name) or re.fullmatch(r"[^:]+\[T\.[^:]+\]", name))
    ):
        return None
    match = re.search(r"Dep\. Variable: +(\S+(?: \S+)*?)(?:  |\n| R-sq)|formula = (\S+) ~", header)
    outcome = (quote_name(match[1] or match[2]) if match else None) or build_message("outcome")
    if re.search(r"Model: +(?:OLS|WLS|GLS)\b|\nlm\(", header):
        return describe_change(
            "category_coefficient" if "[T." in name else "linear_coefficient",
            number,
            name=name,
            outcome=outcome,
        )
    is_logit = re.search(r"""Model: +Logit|Link Function: +[Ll]ogit|family = "?binomial(?!\(link)""", header)
    if is_logit and abs(number) < 50 and "probit" not in header:
        return build_message(
            "logit_coefficient", name=name, outcome=outcome, factor=format_number(math.exp(number))
        )
    return None
