"""Explain the technical terms of selected Markdown, and the numbers that it quotes from outputs."""

import re
from collections.abc import Iterator
from itertools import islice

from ...notebook.model import Cell, Output
from ...notebook.selection import Focus
from ..context import AnalysisContext
from ..fact import Fact
from ..location import Location
from ..messages import Message, join_messages
from ..rule import rule
from .meaning import explain_output
from .meaning_text import Quantity, describe_quantity
lazy from ..glossary import load_glossary
lazy from ..outputs.numbers import NUMBER, format_number, parse_number
lazy from ..outputs.selected_output import get_selected_output

_MAX_SELECTED_CHARS = 600
_MAX_FACT_COUNT = 2
_MAX_SEARCHED_OUTPUTS = 6
_MAX_OUTPUT_CHARS = 20_000
# Terms without an everyday sense. `loss`, `recall` and `slope` often mean something else in prose.
_UNAMBIGUOUS_TERMS = (
    *("p_value", "confidence_interval", "std", "standard_error", "iqr", "z_score", "odds_ratio"),
    *("correlation", "kurtosis", "r_squared", "adjusted_r_squared", "rmse", "mse", "mae", "roc_auc"),
    *("confusion_matrix", "log_loss", "learning_rate", "cosine_similarity", "degrees_of_freedom"),
)
_MIN_LABEL_CHARS = 4  # of a Latin label; `MAE` and `R2` can be names
_COMPARISON = re.compile(
    r"\b(?:(?:high|low|larg|small|bigg|great|few|strong|weak|long|short)(?:er|est)|most|least|best|worst|than)\b"
    r"|[最更]|[高低多少大小]于",
    re.IGNORECASE,
)
_AMOUNT = (
    r"[$€£¥]?(?<![\d.,])(\d++(?:,\d{3})*+(?:\.\d+)?+)(?![A-Za-z万亿]| ?(?:[%％万亿]|percent|[mb]illion))"
)
_NUMBER_PAIRS = frozendict(
    change=re.compile(rf"(?:[Ff]rom|从) ?{_AMOUNT}(?: to |[^\d，。]{{0,5}}[到至] ?){_AMOUNT}"),
    share=re.compile(rf"{_AMOUNT} (?:out )?of (?:the )?{_AMOUNT}"),
)
# A number after one of these words is a version or a heading, not a result.
_NUMBERED_NOUN = re.compile(
    r"(?:python|version|release|section|chapter|table|figure|版本) ?\Z", re.IGNORECASE
)
_YEAR = re.compile(r"19\d\d|20[0-4]\d")
_QUOTED_NUMBER = re.compile(r"(?<![A-Za-z\d._])(-?\d{1,15}\.(\d{1,15}))(?![A-Za-z\d_]|\.\d)( ?%)?")


def _get_selected_prose(context: AnalysisContext) -> str:
    text = context.selection.target_text
    is_markdown = context.cell is not None and context.cell.kind == "markdown"
    return text if is_markdown and len(text) <= _MAX_SELECTED_CHARS else ""


def _list_earlier_outputs(context: AnalysisContext) -> list[tuple[Cell, Output]]:
    """Return the nearest outputs above the selected cell, nearest first."""
    assert context.cell
    outputs = (
        (cell, output)
        for cell in reversed(context.selection.cells[: context.cell.number - 1])
        for output in reversed(cell.outputs)
        if not output.is_error and len(output.text) <= _MAX_OUTPUT_CHARS
    )
    return list(islice(outputs, _MAX_SEARCHED_OUTPUTS))


@rule("compared-table", "selection", "meaning", priority=59)
def describe_compared_table(context: AnalysisContext) -> Iterator[Fact]:
    """For a comparison, yield what stands out in the nearest table that has a label in common with it."""
    text = _get_selected_prose(context)
    for cell, output in _list_earlier_outputs(context) if _COMPARISON.search(text) else ():
        output_context = context.derive(text="", focus=Focus(cell, output, whole=True))
        selected = get_selected_output(output_context)
        labels = [
            label
            for table in (selected.tables if selected else ())
            for label in (*table.get_row_names(), *table.get_column_names(), table.name, table.index_name)
        ]
        if any(_contains_phrase(text, label) for label in labels if re.search(r"[^\W\d]", label)):
            for fact in islice(explain_output(output_context), 1):
                yield Fact(Message("prose.table", location=Location(cell=cell.number), summary=fact.message))
            return


@rule("quoted-number", "selection", "meaning", priority=60)
def explain_quoted_numbers(context: AnalysisContext) -> Iterator[Fact]:
    for quoted in islice(_QUOTED_NUMBER.finditer(_get_selected_prose(context)), _MAX_FACT_COUNT):
        matches = list(islice(_find_quoted_values(context, quoted), 2))
        if len(matches) != 1 or _NUMBERED_NOUN.search(quoted.string, 0, quoted.start()):
            continue
        cell, output, value = matches[0]
        output_context = context.derive(text=value[0], focus=Focus(cell, output, offset=value.start()))
        location = Location(cell=cell.number)
        source = Message("prose.quoted_number", quoted=quoted[0], value=value[0], location=location)
        meanings = [fact.message for fact in islice(explain_output(output_context), 1)]
        yield Fact(join_messages(source, *meanings), is_heuristic=True)


def _find_quoted_values(
    context: AnalysisContext, quoted: re.Match[str]
) -> Iterator[tuple[Cell, Output, re.Match[str]]]:
    """Yield each decimal number in the nearest earlier outputs that rounds to `quoted`."""
    if len(quoted[1].replace(".", "").lstrip("-0")) < 2:
        return  # one significant digit matches by chance
    for cell, output in _list_earlier_outputs(context):
        for value in NUMBER.finditer(output.text):
            number = parse_number(value[0]) if "." in value[0] else None
            scale = 100 if quoted[3] and not output.text.startswith("%", value.end()) else 1
            if number is not None and f"{number * scale:.{len(quoted[2])}f}" == quoted[1]:
                yield cell, output, value


@rule("percentage-arithmetic", "selection", "context", priority=5)
def compute_percentages(context: AnalysisContext) -> Iterator[Fact]:
    """Beside a percentage, yield the relative change of "from A to B" or the ratio of "A of B"."""
    text = _get_selected_prose(context)
    for key, pattern in _NUMBER_PAIRS.items() if re.search("[%％]|percent", text) else ():
        match = pattern.search(text)
        if match and not (_YEAR.fullmatch(match[1]) and _YEAR.fullmatch(match[2])):
            first, second = map(parse_number, match.groups())
            if first and second:
                percent = format_number(100 * (second / first - 1 if key == "change" else first / second))
                yield Fact(Message(f"prose.{key}", first=match[1], second=match[2], percent=percent))


@rule("glossary-term", "selection", "meaning", priority=61, is_fallback=True)
def explain_terms(context: AnalysisContext) -> Iterator[Fact]:
    if text := _get_selected_prose(context):
        terms = [term for term in _UNAMBIGUOUS_TERMS if _mentions_term(text, term)]
        for term in terms[:_MAX_FACT_COUNT]:
            yield Fact(Message("prose.term", definition=describe_quantity(Quantity(term), context.level)))


def _mentions_term(text: str, term: str) -> bool:
    entry = load_glossary()[term]
    labels = [label for label in entry.labels.split(";") if len(label) >= _MIN_LABEL_CHARS]
    labels += [entry.name[1]] * (not entry.name[1].isascii())
    return any(_contains_phrase(text, label) for label in labels)


def _contains_phrase(text: str, phrase: str) -> bool:
    """Return whether `text` has `phrase` or its plural, ignoring case and the separators between words."""
    pattern = "[ _-]?".join(map(re.escape, re.split("[ _-]", phrase)))
    return re.search(rf"(?<![a-z_]){pattern}s?(?![a-z_])", text, re.IGNORECASE) is not None
