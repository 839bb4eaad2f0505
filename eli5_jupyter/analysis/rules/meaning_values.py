"""Identify a value outside a table: from its producer, its line's format, its caption or its notation."""

import re
from dataclasses import replace
from decimal import Decimal
from statistics import fmean

from ..context import AnalysisContext
from ..messages import Message, join_messages
from .meaning_reports import describe_change, get_report_classes, identify_confusion_value, interpret_interval
from .meaning_text import Quantity, build_message, quote_name
lazy from ..glossary import find_literal_term, find_term, load_glossary
lazy from ..outputs.arrays import find_array
lazy from ..outputs.captions import find_caption
lazy from ..outputs.line_formats import find_line_fields, parse_duration
lazy from ..outputs.numbers import MISSING_MARKERS, NUMBER, format_number, format_percent
lazy from ..outputs.producer_names import STATISTICAL_TESTS
lazy from ..outputs.producers import Producer, select_test_field
lazy from ..outputs.selected_output import SelectedOutput
lazy from ..outputs.selected_producer import find_selected_producer, is_scalar_text

_VARIANT_REMARKS = frozendict(
    folds="fold_score", fold_mean="fold_mean", search="search_best", training="training_rows"
)
_R_HYPOTHESES = frozendict(
    {
        "Two Sample t-test": "null_means",
        "One Sample t-test": "null_mean",
        "Paired t-test": "null_mean",
        "Shapiro-Wilk": "null_normal",
        "Pearson's Chi-squared": "null_uncorrelated",
        "product-moment correlation": "null_uncorrelated",
    }
)
_MAX_LABEL_LINE_WORDS = 5
_TRAINING_CODE = re.compile(r"\.fit\(|\.backward\(|\.evaluate\(|epoch|gradient|predict|sklearn")
# Without `_TRAINING_CODE` in the notebook, these may be money, acceleration or a tolerance.
_AMBIGUOUS_CAPTIONS = frozenset({"loss", "acc", "precision"})
_STATISTIC_CAPTIONS = frozendict(mean="mean", average="mean", median="median", variance="variance", std="std")
_RESULT_CLASS = re.compile(r"\b(\w{1,40}Result)\(")
_RESULT_FIELD = re.compile(r"\b(\w{1,30})=(?:np\.\w+\()?([-+\w.]+)")
_SHAPE = re.compile(r"\(\d{1,15}(?:,|(?:, \d{1,15}){1,7})\)")
_UNDISPLAYED_FIELDS = frozenset(
    {"significance_codes", "alternative_hypothesis", "axes_repr", "shape", "grad_fn", "progress_bar"}
)


def build_quantity(producer: Producer, value: str) -> Quantity | None:
    """Return `value` as the quantity of `producer`, unless it is impossible for that quantity."""
    if producer.term not in load_glossary() or producer.term in ("confusion_matrix", "crosstab"):
        return None
    subject = quote_name(producer.subject)
    if producer.model and producer.subject:
        subject = build_message("scored_on", model=producer.model, data=producer.subject)
    quantity = Quantity(producer.term, value, subject, scale=producer.scale)
    number, remarks, interpretation = quantity.number, [], None
    if producer.scale < 0 and number is not None:
        remarks.append(build_message("negated", value=format_number(number)))
    if key := _VARIANT_REMARKS.get(producer.variant):
        remarks.append(build_message(key))
    if producer.variant in STATISTICAL_TESTS:
        is_two_sided = producer.get_option("alternative", "two-sided") == "two-sided"
        hypothesis = STATISTICAL_TESTS[producer.variant].hypothesis if is_two_sided else "null_unknown"
        quantity = replace(quantity, hypothesis=build_message(hypothesis))
    elif number is not None and producer.variant == "regressor":
        interpretation = describe_change("linear_weight", number)
    elif producer.term == "shape" and producer.variant:
        interpretation = build_message("row_count") if producer.variant == "0" else None
    elif (
        number is not None
        and producer.term in ("precision", "recall")
        and producer.call
        and producer.get_option("average", "binary") == "binary"
    ):
        key, label = (
            "precision" if producer.term == "precision" else "positive_recall",
            producer.get_option("pos_label", 1),
        )
        interpretation = (
            None
            if label is ... or not number
            else build_message(key, label=label, percent=format_percent(number))
        )
    quantity = replace(
        quantity, interpretation=interpretation, remark=join_messages(*remarks) if remarks else None
    )
    return quantity if quantity.is_in_bounds else None


def get_displayed_value(selected: SelectedOutput, number: re.Match[str]) -> str:
    """Return `number` with the `<` before it or the `%` after it."""
    prefix = "< " if selected.text[max(number.start() - 2, 0) : number.start()].strip() == "<" else ""
    has_percent = selected.text[number.end() : number.end() + 2].lstrip(" ").startswith("%")
    return prefix + number[0].removesuffix(".") + "%" * has_percent


def identify_array_value(context: AnalysisContext, selected: SelectedOutput) -> Quantity | None:
    array = find_array(selected.text, selected.start, selected.end)
    if array is None:
        return None
    layout, start = "matrix" if array.dimension_count == 2 else "vector", array.rows[0][0].start()
    producer = find_selected_producer(context, selected, start, layout)
    if producer is None:
        return None
    indexes = array.find_indexes(selected.number.start()) if selected.number else None
    value, values = selected.number[0] if selected.number and indexes else "", array.get_values()
    if producer.term == "confusion_matrix":
        reports = [table for table in selected.text_tables if table.kind == "report"]
        labels = (
            list(get_report_classes(reports[0])) if reports and producer.get_option("labels") is None else []
        )
        return identify_confusion_value(values, indexes, value, producer, labels)
    quantity = build_quantity(producer, value)
    if quantity and producer.variant == "folds" and len(values[0]) > 1:
        scores = values[0]
        minimum, maximum, mean = map(format_number, (min(scores), max(scores), fmean(scores)))
        summary = build_message("fold_scores", count=len(scores), minimum=minimum, maximum=maximum, mean=mean)
        return replace(
            quantity, remark=join_messages(quantity.remark, summary) if value and quantity.remark else summary
        )
    return quantity


def identify_test_result(context: AnalysisContext, selected: SelectedOutput) -> list[Quantity]:
    """Identify the selected fields of a SciPy result such as `TtestResult(statistic=…, pvalue=…)`."""
    line = selected.line
    result_class = _RESULT_CLASS.search(line.text) if line else None
    if line is None or result_class is None or "pvalue=" not in line.text:
        return []
    test = find_selected_producer(context, selected, line.start + result_class.start(), "tuple")
    if test is None or test.term != "test":
        names = (name for name, item in STATISTICAL_TESTS.items() if item.result_class == result_class[1])
        test = Producer("test", variant=next(names, "unknown"))
    fields = list(_RESULT_FIELD.finditer(selected.text, line.start, line.start + len(line.text)))
    fields = [
        field for field in fields if field.start() < selected.end and selected.start < field.end()
    ] or fields
    producers = [(select_test_field(test, field[1]), field[2]) for field in fields]
    quantities = [build_quantity(producer, value) for producer, value in producers if producer]
    return sorted(filter(None, quantities), key=lambda quantity: quantity.term != "p_value")


def identify_shape(context: AnalysisContext, selected: SelectedOutput) -> Quantity | None:
    line = selected.line
    matches = _SHAPE.finditer(selected.text, line.start, line.start + len(line.text)) if line else ()
    for match in matches:
        if match.start() < selected.end and selected.start < match.end():
            producer = find_selected_producer(context, selected, match.start(), "tuple")
            if producer and producer.term == "shape":
                interpretation = _describe_shape([int(size) for size in re.findall(r"\d+", match[0])])
                return Quantity("shape", match[0], quote_name(producer.subject), interpretation)
    return None


def _describe_shape(sizes: list[int]) -> Message:
    if len(sizes) == 1:
        return build_message("shape_vector", count=sizes[0])
    if len(sizes) > 2:
        return build_message("shape_stack", count=sizes[0], sizes=" × ".join(map(str, sizes[1:])))
    return build_message("shape_table", rows=sizes[0], columns=sizes[1])


def identify_scalar(
    context: AnalysisContext, selected: SelectedOutput, number: re.Match[str]
) -> Quantity | None:
    """Identify `number` through the expression that was printed or displayed."""
    is_stream, value = "text" in selected.output.raw, get_displayed_value(selected, number)
    producer = find_selected_producer(context, selected, number.start(), "scalar")
    if producer is None and is_stream and selected.line and selected.line.text.startswith("("):
        producer = find_selected_producer(context, selected, number.start(), "tuple")
        producer = producer if producer and producer.term == "test" else None
    if producer is None:
        return None
    if producer.term == "best_parameters":
        return Quantity(producer.term, subject=quote_name(producer.subject))
    if producer.term == "test":
        preceding = selected.text[selected.text.rfind("\n(", 0, number.start()) + 1 : number.start()]
        index = len(NUMBER.findall(preceding))
        field = (
            select_test_field(producer, index) if preceding.startswith("(") and "[" not in preceding else None
        )
        return build_quantity(field, value) if field else None
    is_whole_value = is_stream or selected.text.startswith("(") or is_scalar_text(selected.text)
    if not (
        is_whole_value
        or producer.term in ("prediction", "probability", "feature_importance", "linear_weight")
    ):
        return None
    if (
        value.endswith("%")
        and abs(producer.scale) == 1
        and "%}" not in (context.cell.source if context.cell else "")
    ):
        value = value.removesuffix("%")  # a percent sign after a fraction that was not multiplied by 100
    return build_quantity(producer, value)


def identify_line_fields(selected: SelectedOutput) -> list[Quantity]:
    quantities = []
    for term, text in find_line_fields(selected.line, selected.start, selected.end) if selected.line else ():
        interpretation = None
        if term == "shape":
            interpretation = _describe_shape([int(size) for size in re.findall(r"\d[\d_]{0,20}", text)])
        elif (
            term in ("timeit_mean", "timeit_best", "wall_time", "cpu_time")
            and 0 < (seconds := parse_duration(text)) < 1
        ):
            interpretation = build_message("duration", seconds=f"{Decimal(f'{seconds:.3g}'):f}")
            if term.startswith("timeit"):
                interpretation = join_messages(
                    interpretation, build_message("rate", count=format_number(float(f"{1 / seconds:.2g}")))
                )
        quantities.append(
            Quantity(term, "" if term in _UNDISPLAYED_FIELDS else text, interpretation=interpretation)
        )
    return quantities


def identify_interval(selected: SelectedOutput) -> Quantity | None:
    """Identify the line after R's `95 percent confidence interval:`."""
    line = selected.line
    if line and selected.text.endswith("percent confidence interval:\n", 0, line.start):
        bounds = line.text.split()
        return (
            Quantity("confidence_interval", interpretation=interpret_interval(*bounds))
            if len(bounds) == 2
            else None
        )
    return None


def identify_caption(context: AnalysisContext, selected: SelectedOutput) -> Quantity | None:
    """Identify the selected caption or its number. Its producer takes precedence over the caption."""
    caption = (
        find_caption(selected.text, selected.line, selected.start, selected.end) if selected.line else None
    )
    number = caption.number if caption else selected.number
    quantity = identify_scalar(context, selected, number) if number else None
    label = caption.label.lower() if caption else ""
    term = find_term(label) or ("" if quantity else _STATISTIC_CAPTIONS.get(label, ""))
    sources = (cell.source for cell in context.selection.cells)
    if label in _AMBIGUOUS_CAPTIONS and not any(map(_TRAINING_CODE.search, sources)):
        term = ""
    if not (caption and term) or (quantity and quantity.term not in ("model_score", "best_score", "mean")):
        return quantity
    captioned = Quantity(term, get_displayed_value(selected, caption.number))
    preceding_text = selected.text[max(selected.start - 500, 0) : selected.start]
    if term == "p_value":
        index, key = max((preceding_text.rfind(title), key) for title, key in _R_HYPOTHESES.items())
        captioned = replace(captioned, hypothesis=build_message(key) if index >= 0 else None)
    elif term in ("skew", "kurtosis") and "Prob(" in preceding_text:
        captioned = replace(captioned, remark=build_message("residuals"))
    elif term in ("accuracy", "precision", "recall", "f1") and not captioned.is_in_bounds:
        captioned = replace(captioned, scale=100)
    return captioned if captioned.is_in_bounds else quantity


def identify_term(selected: SelectedOutput) -> Quantity | None:
    """Identify selected text that is itself a glossary term, such as `NaN` or `dtype: object`."""
    text = selected.selected_text.rstrip(":,")
    if len(text) > 80 or (selected.focus.whole and "\n" in text):
        return None
    line_text = selected.line.text if selected.line else ""
    if match := re.fullmatch(r"(?:Name: .*, )?dtype(?:: |=|\()'?([\w\[\].]+)'?\)?", text):
        text = "object" if match[1] == "O" else match[1]
    if (match := re.fullmatch(r"(\S+)\((\d+)\)", text)) and line_text.startswith("dtypes: "):
        term = find_literal_term(match[1])
        return (
            Quantity(term, interpretation=build_message("dtype_count", count=int(match[2]))) if term else None
        )
    if text in ("...", "…") and (selected.text_tables or "[" in selected.text):
        return Quantity("ellipsis")
    position = selected.position
    is_data = position is not None and position.table.kind != "info"
    # In a table or a sentence, a word such as `loss` or `category` belongs to the data.
    is_prose = len(line_text.split()) > _MAX_LABEL_LINE_WORDS and not re.search(r"[:=]", line_text)
    term = find_literal_term(text) or ("" if is_data or is_prose else find_term(text))
    if term.startswith("dtype_") and text.isalpha() and not re.search(r"[Dd]type|┆|<class", selected.text):
        return None
    is_word = text.isalpha() and text not in MISSING_MARKERS
    if position and position.table.kind == "frame" and (is_word or not position.value):
        return None
    if text == "NA" and selected.is_python:
        return None  # pandas displays a missing value as `<NA>`
    is_footer = term.startswith("dtype_") and "dtype: " in line_text
    return (
        Quantity(term, interpretation=build_message("dtype_footer") if is_footer else None) if term else None
    )


def identify_notation(selected: SelectedOutput) -> Quantity | None:
    """Identify an unusual way of writing the selected number."""
    text = selected.number[0] if selected.number else ""
    if match := re.fullmatch(r"[-+]?[\d.]{1,25}[eE]([-+]\d{1,3})", text):
        is_short = abs(int(match[1])) <= 20
        interpretation = (
            build_message("decimal", decimal=f"{Decimal(text).normalize():,f}") if is_short else None
        )
        return Quantity("scientific_notation", text, interpretation=interpretation)
    if re.fullmatch(r"-0\.0*", text):
        return Quantity("negative_zero", text)
    if re.fullmatch(r"-?\d+\.\d{1,5}(?:0{10,}|9{10,})\d{1,2}", text) and not text.endswith("0"):
        return Quantity("rounding_error")
    if text.endswith(".") and find_array(selected.text, selected.start, selected.end):
        return Quantity("trailing_point")
    return None
