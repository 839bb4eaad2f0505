"""Parse the metrics of a training log."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..glossary import find_term, load_glossary, split_words
from .numbers import NUMBER_PATTERN
from .table import Line

_MAX_LINE_CHARS = 1000
_STEP = re.compile(
    r"\b(epoch|iteration|iter|step)\b['\s:=#\[(]{0,5}(\d{1,9})|^\[(\d{1,9})\]\s", re.IGNORECASE
)
_METRIC = re.compile(
    r"(?<![\w-])(?:(?P<phase>train(?:ing)?|val(?:id(?:ation)?)?(?:_\d)?|test(?:ing)?|eval|dev)"
    r"(?:'s| set)?[ :-]{1,3}(?:average |avg )?)?(?P<name>[a-z]\w{0,40}+)'?"
    rf"(?: ?[:=] *+| )(?P<value>(?>{NUMBER_PATTERN})|nan)(?![\w/])",
    re.IGNORECASE,
)
_FINISHED_PROGRESS_BAR = re.compile(r"\s*(\d+)/\1 ")
_HELD_OUT_WORDS = frozenset({"val", "valid", "validation", "test", "testing", "eval", "dev"})


class LogPoint(NamedTuple):
    step: int
    text: str
    start: int  # the range of the name and the value in the output's text
    end: int

    @property
    def value(self) -> float:
        return float(self.text.replace(",", ""))


@dataclass
class LogSeries:
    name: str
    term: str
    unit: str  # what `LogPoint.step` counts: "epoch" or "step"
    points: list[LogPoint] = field(default_factory=list)

    @property
    def is_held_out(self) -> bool:
        """Whether the name says so. XGBoost's `validation_0` is often the training set."""
        words = split_words(self.name)
        return not _HELD_OUT_WORDS.isdisjoint(words) and not any(word.isdecimal() for word in words)

    @property
    def sign(self) -> int:
        """1 if a lower value is better, else -1."""
        return 1 if load_glossary()[self.term].better == "lower" else -1

    def find_best_point(self) -> LogPoint:
        sign = self.sign
        return min(self.points, key=lambda point: sign * point.value)


def _find_metric_term(name: str) -> str:
    words = [
        word
        for word in split_words(name)
        if word not in ("eval", "dev", "average", "avg", "s") and not word.isdecimal()
    ]
    term = find_term(" ".join(words))
    return term if term and load_glossary()[term].better else ""


def _find_metrics(text: str) -> dict[str, re.Match[str]]:
    """Return the last match of each metric. In `val Loss: 1 Acc: 0.5`, the phase applies to both."""
    metrics, phase = {}, ""
    for match in _METRIC.finditer(text):
        phase = match["phase"] or phase
        if match["phase"]:
            metrics[text[match.start() : match.end("name")]] = match
        else:
            metrics[f"{phase} {match['name']}" if phase and "_" not in match["name"] else match["name"]] = (
                match
            )
    return metrics


def parse_training_runs(lines: Sequence[Line]) -> list[list[LogSeries]]:
    """Return the series of each run in `lines`. A run ends where the step counter goes back."""
    runs: list[dict[str, LogSeries]] = [{}]
    terms: dict[str, str] = {}
    step, unit, is_active = -1, "step", False
    for line in lines:
        text = line.text[-_MAX_LINE_CHARS:]
        offset = line.start + len(line.text) - len(text)
        counters = list(_STEP.finditer(text))
        epochs = [counter for counter in counters if (counter[1] or "").lower() == "epoch"]
        if epochs or (counters and unit != "epoch"):
            counter = (epochs or counters)[0]
            next_step, unit = int(counter[2] or counter[3]), "epoch" if epochs else "step"
            if next_step < step:
                runs.append({})
            step, is_active = next_step, True
        metrics = _find_metrics(text) if is_active else {}
        for name, match in metrics.items():
            if name not in terms:
                terms[name] = _find_metric_term(name)
            if terms[name]:
                series = runs[-1].setdefault(name, LogSeries(name, terms[name], unit))
                series.points.append(
                    LogPoint(step, match["value"], offset + match.start(), offset + match.end())
                )
        if metrics and not counters and _FINISHED_PROGRESS_BAR.match(line.text):
            is_active = False  # metrics before the next epoch come from `evaluate`
    return [list(run.values()) for run in runs if run]
