"""Describe a value of a training log, and the trend of each metric."""

import math
from collections.abc import Iterator

from ..fact import Fact
from ..messages import Message
from .meaning_text import Quantity, build_message, describe_quantity
lazy from ..outputs.selected_output import SelectedOutput
lazy from ..outputs.training_logs import LogPoint, LogSeries, parse_training_runs

_MAX_TREND_COUNT = 4
_MIN_RELATIVE_WORSENING = 0.05


def describe_log(selected: SelectedOutput, level: str) -> Iterator[Fact]:
    """Yield the facts about the selected metric, or about the last run that the selection overlaps."""
    runs = [
        run for run in parse_training_runs(selected.lines) if any(len(series.points) > 1 for series in run)
    ]
    for run in reversed(runs):
        matches = [
            (series, point)
            for series in run
            for point in series.points
            if point.start < selected.end and selected.start < point.end
        ]
        if not matches:
            continue
        if len(matches) == 1:
            yield Fact(describe_quantity(_build_quantity(*matches[0]), level))
        if overfitting := _describe_overfitting(run):
            overfitting_facts = [Fact(overfitting, is_heuristic=True)]
        else:
            overfitting_facts = []
        selected_series = {series.name: series for series, _ in matches if len(series.points) > 1}.values()
        ordered = sorted(selected_series, key=lambda series: (series.sign < 0, not series.is_held_out))
        trends = [Fact(_describe_trend(series)) for series in ordered[:_MAX_TREND_COUNT]]
        yield from (*trends[:2], *overfitting_facts, *trends[2:])
        return


def _describe_step(series: LogSeries, point: LogPoint) -> Message:
    return build_message(series.unit, number=point.step)


def _build_quantity(series: LogSeries, point: LogPoint) -> Quantity:
    subject = build_message("logged_at", name=series.name, step=_describe_step(series, point))
    remark = build_message("held_out") if series.is_held_out and series.term != "validation_loss" else None
    is_percentage = series.term == "accuracy" and any(item.value > 1 for item in series.points)
    return Quantity(series.term, point.text, subject, remark=remark, scale=100 if is_percentage else 1)


def _describe_trend(series: LogSeries) -> Message:
    if invalid := next((point for point in series.points if math.isnan(point.value)), None):
        return build_message("trend_nan", name=series.name, step=_describe_step(series, invalid))
    first, best, last = series.points[0], series.find_best_point(), series.points[-1]
    if best.value not in (first.value, last.value):
        key = "trend_turned_up" if series.sign > 0 else "trend_turned_down"
    else:
        key = (
            "trend_flat"
            if first.value == last.value
            else "trend_rose"
            if last.value > first.value
            else "trend_fell"
        )
    points = {"first": first, "best": best, "last": last}
    return build_message(
        key,
        name=series.name,
        **{name: point.text for name, point in points.items()},
        **{f"{name}_step": _describe_step(series, point) for name, point in points.items()},
    )


def _describe_overfitting(run: list[LogSeries]) -> Message | None:
    """Describe a held-out loss that stayed worse than its minimum while the training loss fell."""
    losses = [series for series in run if series.sign > 0 and len(series.points) > 2]
    training = next((series for series in losses if not series.is_held_out), None)
    validation = next((series for series in losses if series.is_held_out), None)
    if not (training and validation):
        return None
    best = validation.find_best_point()
    later = [point.value for point in validation.points if point.step > best.step]
    earlier = [point.value for point in training.points if point.step <= best.step]
    threshold = best.value + abs(best.value) * _MIN_RELATIVE_WORSENING
    if (
        len(later) < 2
        or not earlier
        or not (later[-1] > threshold and later[-1] >= later[0] and training.points[-1].value < earlier[-1])
    ):
        return None
    return build_message(
        "overfitting",
        step=_describe_step(validation, best),
        training=training.name,
        validation=validation.name,
    )
