"""Identify the fields of one-line formats: timings, R's test results and notations."""

import re
from typing import NamedTuple

from .numbers import NUMBER_PATTERN
from .table import Line

_DURATION = r"(?:\d++(?:h|min) )*+[\d.e+]++ ?(?:ns|[µμu]s|ms|s|min)\b"
_NUMBER = rf"(?:< ?)?{NUMBER_PATTERN}"
# The name of each group is its glossary term.
_FORMATS = tuple(
    re.compile(pattern)
    for pattern in (
        rf"^(?P<timeit_mean>{_DURATION}) (?P<timeit_spread>(?:±|\+-) {_DURATION}) per loop "
        r"\(mean \S+ std\. dev\. of (?P<timeit_runs>\d+) runs?, (?P<timeit_loops>[\d,]+) loops? each\)",
        rf"^(?P<timeit_loops>\d+) loops?, best of (?P<timeit_runs>\d+): "
        rf"(?P<timeit_best>{_DURATION}) per loop",
        rf"^CPU times: user (?P<user_time>{_DURATION}), sys: (?P<system_time>{_DURATION}), "
        rf"total: (?P<cpu_time>{_DURATION})",
        rf"^CPU times: total: (?P<cpu_time>{_DURATION})",
        rf"^Wall time: (?P<wall_time>{_DURATION})",
        r"^Fitting (?P<folds>\d+) folds for each of (?P<candidates>\d+) candidates, "
        r"totalling (?P<fits>\d+) fits",
        r"^\w*Index: (?P<entries>\d+) entries",
        r"^memory usage: (?P<memory_usage>.+)",
        r"^Epoch (?P<epoch>\d+/\d+)",
        r"^ *(?P<steps>\d+/\d+) (?:\[[=>.]|━|- \d)",
        r"\b(?P<step_time>\d++(?:ms|us|s)/step)",
        r"(?<![\d.])(?P<iteration_rate>[\d.]++ ?it/s)",
        r"\bon (?P<residual_degrees>\d+) +degrees of freedom",
        rf"^F-statistic: +(?P<f_statistic>{_NUMBER}) on (?P<model_degrees>\d+) "
        rf"and (?P<residual_degrees>\d+) DF, +p-value: (?P<f_p_value>{_NUMBER})",
        rf"^t = (?P<t_statistic>{_NUMBER}), df = (?P<degrees_of_freedom>{_NUMBER}),",
        rf"^X-squared = (?P<chi_squared>{_NUMBER}), df = (?P<degrees_of_freedom>{_NUMBER}),",
        r"^(?P<significance_codes>Signif\. codes:.*)",
        r"\d (?P<significance_codes>\*{1,3}) *$",
        r"^(?P<alternative_hypothesis>alternative hypothesis: .*)",
        r"^(?P<axes_repr><(?:Axes|AxesSubplot|matplotlib\.|seaborn\.axisgrid).*>"
        r"|\[<matplotlib\..*>\]|Text\([\d.]+, .*\))$",
        r"^(?P<progress_bar>[^|]{0,80}\d%\|[^|]*\| *\d+/\d+ \[[\d:]+<[\d:?]+)",
        r"^(?!\[?<(?:matplotlib|seaborn)).*?\bat (?P<memory_address>0x[0-9a-fA-F]+)>",
        r"(?P<dtype_unicode><U\d+)",
        r"(?P<unnamed_column>Unnamed: \d+)",
        r"^(?P<shape>\[\d+ rows x \d+ columns\]|shape: \([\d_]+, [\d_]+\))",
        r"(?P<grad_fn>grad_fn=<\w+>)",
    )
)
_SECONDS_PER_UNIT = frozendict({"ns": 1e-9, "ms": 1e-3, "s": 1, "min": 60, "h": 3600})


class LineField(NamedTuple):
    term: str
    text: str


def find_line_fields(line: Line, start: int, end: int) -> list[LineField]:
    """Return the known fields of `line` that overlap the range from `start` to `end` of the output."""
    return [
        LineField(term, text)
        for pattern in _FORMATS
        for match in pattern.finditer(line.text)
        for term, text in match.groupdict().items()
        if line.start + match.start(term) < end and start < line.start + match.end(term)
    ]


def parse_duration(text: str) -> float:
    """Return the seconds in `text`, such as `1min 3s` or `12.5 μs`."""
    parts = re.findall(rf"({NUMBER_PATTERN}) ?([a-zµμ]+)", text)
    return sum(float(number) * _SECONDS_PER_UNIT.get(unit, 1e-6) for number, unit in parts)
