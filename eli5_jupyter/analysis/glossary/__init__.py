"""Definitions of the quantities and terms in outputs. docs/meanings.md describes the TOML format."""

import math
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

type Translations = tuple[str, str]  # English, Chinese

# Words that can accompany the name of a metric in a caption without changing the quantity.
_QUALIFIERS = frozenset(
    re.findall(
        r"\w+",
        """the a our my model score scores value train training test testing val valid validation cv set data
        dataset on of for is in best final overall tuned classifier regressor random forest logistic linear
        regression gradient boosting decision tree svm knn xgboost lightgbm naive bayes ridge lasso""",
    )
)


@dataclass(frozen=True)
class GlossaryEntry:
    name: Translations
    text: Translations
    labels: str = ""  # separated by `;`
    literals: str = ""  # separated by `;`
    interpretation: Translations | None = None
    bands: tuple[tuple[float, str, str], ...] = ()  # an exclusive upper bound, English, Chinese
    note: str | Translations = ""
    bounds: tuple[float, float] = (-math.inf, math.inf)
    better: str = ""  # "higher" or "lower"


@cache
def load_glossary() -> Mapping[str, GlossaryEntry]:
    """Return every entry by its term."""
    entries: dict[str, GlossaryEntry] = {}
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        entries |= msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8")), dict[str, GlossaryEntry])
    return entries


def split_words(label: str) -> list[str]:
    """Return the lower-case words of `label`. `R²`, `R^2` and `r2` give the same words."""
    return re.findall(r"[^\W_]+", label.lower().replace("²", "2").replace("^", ""))


@cache
def _index_labels() -> Mapping[str, str]:
    return {
        "".join(split_words(label)): term
        for term, entry in load_glossary().items()
        for label in entry.labels.split(";")
        if label
    }


@cache
def _index_literals() -> Mapping[str, str]:
    return {
        text: term for term, entry in load_glossary().items() for text in entry.literals.split(";") if text
    }


def find_term(label: str) -> str:
    """Return the term that `label` names, ignoring case, punctuation and words such as `test`; else ""."""
    words, index = split_words(label), _index_labels()
    unqualified = [word for word in words if word not in _QUALIFIERS]
    if term := index.get("".join(words)) or index.get("".join(unqualified)):
        return term
    # As in `Mean Absolute Error (MAE)`.
    name, _, abbreviation = label.rpartition("(")
    term = index.get("".join(split_words(name)), "")
    return term if term == index.get("".join(split_words(abbreviation))) else ""


def find_literal_term(text: str) -> str:
    """Return the term of a notation such as `NaN` or `float64` that equals `text`; else ""."""
    return _index_literals().get(text, "")
