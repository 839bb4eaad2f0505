"""Compose the text of a `meaning` fact from a glossary entry, a value and a level."""

import math
from dataclasses import dataclass

from ..messages import Message, join_messages
lazy from ..glossary import GlossaryEntry, Translations, load_glossary
lazy from ..outputs.numbers import format_number, format_percent, parse_number

SIGNIFICANCE_LEVEL = 0.05
_MAX_LABEL_CHARS = 80
_DEFAULT_HYPOTHESES = frozendict(
    p_value="null_unknown",
    f_p_value="null_model",
    normality_p_value="null_normal_residuals",
    ljung_box_p_value="null_autocorrelation",
)


@dataclass(frozen=True)
class Quantity:
    """An identified value, or a term if `value` is empty."""

    term: str
    value: str = ""  # as displayed
    subject: Message | None = None
    interpretation: Message | None = None  # replaces the entry's own interpretation of the value
    remark: Message | None = None  # follows the interpretation
    scale: float = 1  # the displayed number divided by the quantity
    hypothesis: Message | None = None  # of a p-value

    @property
    def number(self) -> float | None:
        number = parse_number(self.value)
        return None if number is None else number / (100 if self.value.endswith("%") else self.scale)

    @property
    def is_in_bounds(self) -> bool:
        lower, upper = load_glossary()[self.term].bounds
        return self.number is None or lower <= self.number <= upper


def build_message(key: str, /, **parameters: object) -> Message:
    return Message(f"meaning.{key}", **parameters)


def quote_name(name: str) -> Message | None:
    """Return `name` as code, or None if it is empty or too long."""
    return build_message("code", name=name) if 0 < len(name) <= _MAX_LABEL_CHARS else None


def translate_text(translations: str | Translations, **parameters: str) -> Message:
    texts = (translations, translations) if isinstance(translations, str) else translations
    english, chinese = (text.format(**parameters) if parameters else text for text in texts)
    return build_message("translated", en=english, zh=chinese)


def describe_quantity(quantity: Quantity, level: str) -> Message:
    """Return the explanation of `quantity`. An expert gets no definition if there is anything else to say."""
    entry = load_glossary()[quantity.term]
    sentences = list(
        filter(None, [quantity.interpretation or _interpret_value(quantity, entry), quantity.remark])
    )
    if level != "expert" or not (sentences or (isinstance(entry.note, str) and entry.note)):
        sentences.append(translate_text(entry.text))
    if level != "newcomer" and entry.note:
        sentences.append(translate_text(entry.note))
    return build_message(
        "explanation",
        name=translate_text(entry.name),
        value=build_message("value", value=quantity.value) if quantity.value else "",
        subject=build_message("subject", subject=quantity.subject) if quantity.subject else "",
        body=join_messages(*sentences),
    )


def _interpret_value(quantity: Quantity, entry: GlossaryEntry) -> Message | None:
    number = quantity.number
    if number is None or not quantity.is_in_bounds:
        return None
    if hypothesis := _DEFAULT_HYPOTHESES.get(quantity.term):
        return _interpret_p_value(quantity, number, quantity.hypothesis or build_message(hypothesis))
    if quantity.term in ("correlation", "rank_correlation"):
        return interpret_correlation(number)
    template = next((band[1:] for band in entry.bands if number < band[0]), entry.interpretation)
    if template is None:
        return None
    return translate_text(
        template,
        value=quantity.value if quantity.scale == 1 and len(quantity.value) < 10 else format_number(number),
        percent=format_percent(number),
        complement=format_percent(1 - number),
        root=format_number(math.sqrt(abs(number))),
    )


def _interpret_p_value(quantity: Quantity, number: float, hypothesis: Message) -> Message | None:
    if number == 0 and len(quantity.value) < len("0.000"):
        frequency = build_message("frequency_zero")
    elif number < 0.001 or (number == 0.001 and quantity.value.startswith("<")):
        frequency = build_message("frequency_rare")
    elif quantity.value.startswith("<"):
        return None
    else:
        frequency = build_message("frequency", percent=format_percent(number))
    verdict = "significant" if number < SIGNIFICANCE_LEVEL else "not_significant"
    return join_messages(
        build_message("p_value", hypothesis=hypothesis, frequency=frequency),
        build_message("borderline" if number == SIGNIFICANCE_LEVEL else verdict),
    )


def interpret_correlation(number: float) -> Message:
    if abs(number) < 0.1:
        return build_message("correlation_none")
    strength = "weak" if abs(number) < 0.3 else "moderate" if abs(number) < 0.7 else "strong"
    key = "correlation_positive" if number > 0 else "correlation_negative"
    return build_message(key, strength=build_message(strength))
