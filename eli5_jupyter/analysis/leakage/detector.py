"""Decide which fits, predictions and scores are leaks."""

from dataclasses import dataclass
from typing import Literal

from .rows import (
    Rows,
    Site,
    Subset,
    exclude_training_paths,
    find_split,
    find_test_subset,
    has_overlap,
    infer_training_rows,
)
from .tables import get_names
from .values import Data, Fit, Training

type LeakKind = Literal[
    "preprocessing",
    "cross-validation",
    "resampling",
    "transformer-on-test",
    "model-on-test",
    "target",
    "derived-feature",
    "derived-target",
    "training-score",
    "time-series",
]


@dataclass(frozen=True, slots=True)
class Leak:
    """A leak at `site`. `related_site` is the split, score or fit that makes it one."""

    kind: LeakKind
    site: Site
    related_site: Site
    name: str  # of the transformer, statistic, model or target column
    fit_kind: str = ""
    feature: str = ""
    is_refit: bool = False  # whether the transformer had been fitted on the training rows before
    is_concatenated: bool = False  # whether the fit combined separately loaded training and test sets


class LeakDetector:
    """Collects leaks from the events that the interpreter reports."""

    def __init__(self) -> None:
        self.is_complete = True  # false if some code was not analysed, so a test score may have been missed
        self._leaks: dict[object, Leak] = {}
        self._training_scores: dict[Rows, tuple[Training, Site]] = {}
        self._validated_models: set[str] = set()
        self._unused_test_sets: dict[Subset, tuple[Data, Site]] = {}

    def collect_leaks(self) -> list[Leak]:
        """Check the test sets that no model was seen to use, and return all leaks."""
        for features, site in list(self._unused_test_sets.values()):
            self.check_evaluation(None, features, site, is_scored=False)
        return list(self._leaks.values())

    def record_test_set(self, subset: Subset, features: Data, site: Site) -> None:
        self._unused_test_sets[subset] = features.copy(), site

    def finish_training_scores(self) -> None:
        """Report the scores so far that are on training rows and have no held-out counterpart."""
        if not self.is_complete or "" in self._validated_models:
            return
        for training, site in self._training_scores.values():
            if not (self._validated_models and self._is_validated(training)):
                self._add(Leak("training-score", site, training.site, training.model_name), site)

    def record_validation(self, model_name: str) -> None:
        """Record that a model of the class `model_name` is scored on held-out rows; "" is any class."""
        self._validated_models.add(model_name)

    def check_target(self, features: Data, target: Data, site: Site) -> None:
        """Report a column of `features` that is `target`, or is computed from it, or determines it."""
        if len(target.inputs) != 1 or features.rows != target.rows:
            return
        [column] = target.inputs
        origins = [column, *column.inputs] if len(column.inputs) == 1 else [column]
        for origin in origins:
            if origin in features.schema:
                kind: LeakKind = "target" if origin.name == column.name else "derived-target"
                self._add(Leak(kind, site, site, column.name, feature=origin.name), column.name)
                return
        versions = {origin for origin in origins if origin.name == column.name}
        for feature in features.schema.iter_assigned_columns():
            if not versions.isdisjoint(feature.inputs):
                self._add(
                    Leak("derived-feature", site, site, column.name, feature=feature.name), feature.name
                )

    def check_cross_validation(self, features: Data, site: Site, shuffles: bool, is_reported: bool) -> None:
        """Report the fits that precede a cross-validation. Unless `is_reported`, it only tunes parameters."""
        for fit, _ in features.taints:
            if not has_overlap(fit.rows, features.rows):
                continue
            if fit.kind == "lag":
                if shuffles:
                    self._add(Leak("time-series", site, fit.site, fit.name), fit.site)
            elif fit.kind == "resampler":
                self._add_fit("resampling", fit, site)
            elif is_reported:
                self._add_fit("cross-validation", fit, site)

    def check_evaluation(
        self, training: Training | None, features: Data, site: Site, is_scored: bool, is_metric: bool = True
    ) -> None:
        """Check the use of a model on `features`. `training` is None if the model's fit was not observed.

        `is_scored` without `is_metric` is any other comparison with the target, such as a residual plot.
        """
        if not features.has_rows:
            return
        for subset in features.rows[0]:
            self._unused_test_sets.pop(subset, None)
        training_rows = training.features.rows if training else infer_training_rows(features.rows)
        test_rows = exclude_training_paths(features.rows, training_rows)
        if training and has_overlap(training_rows, test_rows):
            if is_scored and is_metric and training.is_supervised:
                self._check_overlapping_score(training, features, site)
            return
        if is_scored:
            self.record_validation(training.model_name if training else "")
        if not training_rows or (training and not training.is_supervised and not is_scored):
            return
        split = find_split(training_rows, test_rows)
        for fit in dict.fromkeys(
            fit for fit, _ in (*features.taints, *(training.features.taints if training else ()))
        ):
            if has_overlap(fit.rows, test_rows):
                self._check_fit(fit, training_rows, split, site, is_scored)

    def _check_fit(
        self, fit: Fit, training_rows: Rows, split: Subset | None, site: Site, is_scored: bool
    ) -> None:
        """Report `fit`, whose rows include test rows."""
        split_site = split.site if split and split.site else site
        if not has_overlap(fit.rows, training_rows):
            if fit.kind not in ("lag", "resampler") and (is_scored or fit.kind != "statistic"):
                self._add_fit("transformer-on-test", fit, site, has_overlap(fit.previous_rows, training_rows))
        elif fit.kind == "lag":
            if split and split.kind == "shuffled":
                self._add(Leak("time-series", split_site, fit.site, fit.name), split_site)
        elif fit.kind == "resampler":
            self._add_fit("resampling", fit, split_site)
        elif split is None:
            self._add_fit("preprocessing", fit, site, is_concatenated=True)
        # An unscored prediction for filtered rows usually fills in missing values.
        elif is_scored or split.kind != "filter":
            self._add_fit("cross-validation" if split.is_fold else "preprocessing", fit, split_site)

    def _check_overlapping_score(self, training: Training, features: Data, site: Site) -> None:
        subset = find_test_subset(features.rows)
        training_rows = training.features.rows
        is_test_set = subset is not None and (
            subset.kind == "shuffled" or subset.is_fold or training_rows != features.rows
        )
        if is_test_set:
            self._add(Leak("model-on-test", training.site, site, training.model_name), training.site)
        elif _get_input_names(features) == _get_input_names(training.features):
            is_split = any(subset.kind == "shuffled" for path in training_rows for subset in path)
            # Without a split, two unknown selections from one table may be different rows.
            is_same_table = features.schema.source is training.features.schema.source
            if is_split or (is_same_table and training.model_name not in get_names("descriptive_models")):
                self._training_scores.setdefault(training_rows, (training, site))

    def _is_validated(self, training: Training) -> bool:
        """Return whether the held-out scores may concern `training`, as they do for a final refit."""
        is_split = any(subset.kind == "shuffled" for path in training.features.rows for subset in path)
        return not is_split or not training.model_name or training.model_name in self._validated_models

    def _add_fit(
        self, kind: LeakKind, fit: Fit, site: Site, is_refit: bool = False, is_concatenated: bool = False
    ) -> None:
        leak = Leak(kind, fit.site, site, fit.name, fit.kind, "", is_refit, is_concatenated)
        # The statistics of one cell, such as a mean and a standard deviation, are one finding.
        key = fit.site.unit if fit.kind == "statistic" else fit.site
        if kind == "preprocessing":
            self._leaks.pop(("cross-validation", key), None)
        if kind != "cross-validation" or ("preprocessing", key) not in self._leaks:
            self._add(leak, key)

    def _add(self, leak: Leak, key: object) -> None:
        self._leaks.setdefault((leak.kind, key), leak)


def _get_input_names(data: Data) -> set[str]:
    return {column.name for column in data.inputs}
