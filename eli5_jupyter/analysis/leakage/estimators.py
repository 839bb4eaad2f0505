"""Calls that create, fit, apply or score an estimator."""

import re
from collections.abc import Iterator

from .detector import LeakDetector
from .indexing import take_subset
from .rows import Site, Subset, SubsetKind, create_source, select_subset
from .tables import TRANSFORMER_KINDS, get_names
from .values import (
    Call,
    Container,
    Data,
    Estimator,
    Fit,
    Instance,
    Training,
    Value,
    convert_to_data,
    require_data,
)

_FIT_METHODS = frozenset({"fit", "partial_fit", "fit_generator", "fit_on_texts", "fit_transform"})
_TRANSFORM_METHODS = frozenset({"transform", "fit_transform", "texts_to_sequences", "texts_to_matrix"})
_RESAMPLE_METHODS = frozenset({"fit_resample", "fit_sample"})
_PREDICT_METHODS = frozenset({"predict", "predict_proba", "predict_classes", "decision_function"})
_SCORE_METHODS = frozenset({"score", "evaluate"})
_FEATURE_PARAMETERS = ("X", "x", "data", "raw_documents")
_METRIC = re.compile(r"(?!silhouette|calinski|davies).*_(?:score|error|loss|curve|report|matrix|support)$")

# On a value of unknown type, these methods show that it is an estimator.
ESTIMATOR_METHODS = _FIT_METHODS | _RESAMPLE_METHODS | _PREDICT_METHODS | _SCORE_METHODS


def create_estimator(call: Call) -> Estimator | None:
    """Return the result of `call` if it constructs a listed transformer, pipeline, search or splitter."""
    name = call.name
    if name in TRANSFORMER_KINDS:
        is_constant = call.get_literal(None, "strategy") == "constant"
        transformer = Estimator(name, "stateless" if is_constant else TRANSFORMER_KINDS[name])
        model = call.get_argument(0, "estimator")
        if call.get_literal(None, "prefit") is True and isinstance(model, Estimator) and model.training:
            transformer.fit = _get_selection_fit(model.training)
        return transformer
    if name in get_names("stateless_transformers"):
        return Estimator(name, "stateless")
    if name in get_names("splitters"):
        shuffles = name in get_names("shuffling_splitters") or call.get_literal(None, "shuffle") is True
        return Estimator(name, "splitter", shuffles=shuffles)
    if name in get_names("searches"):
        model = call.get_argument(0, "estimator")
        is_pipeline = not isinstance(model, Estimator) or model.is_pipeline
        return Estimator(_get_model_name(model), "search", is_pipeline, _has_shuffled_folds(call))
    if name in get_names("pipelines"):
        steps = list(_iter_estimators(call.arguments))
        learned = [step for step in steps if step.kind != "stateless"]
        step = steps[-1] if steps and steps[-1].kind == "model" else next(iter(learned), None)
        return Estimator(step.name, step.kind, True) if step else Estimator(name, "stateless", True)
    return None


def create_folds(splitter: Estimator, site: Site) -> Container:
    """Return the training and test indexes that `splitter` yields."""
    key, rows = object(), create_source()
    is_fold = "ShuffleSplit" not in splitter.name
    subsets = (
        Subset(key, part, "shuffled" if splitter.shuffles else "ordered", site, is_fold) for part in (0, 1)
    )
    return Container([Container([Data(select_subset(rows, subset)) for subset in subsets])], is_exact=False)


class EstimatorCalls:
    """Evaluates calls that involve estimators, and reports them to `detector`."""

    def __init__(self, detector: LeakDetector) -> None:
        self._detector = detector

    def call_method(self, estimator: Estimator, call: Call) -> Value:
        name = call.name
        if estimator.kind == "splitter":
            return create_folds(estimator, call.site) if name == "split" else None
        if name in ("get_support", "get_feature_names_out"):
            return self.get_attribute(estimator, "support_")
        if name == "set_params" or name == "set_output":
            return estimator
        argument = call.get_argument(0, *_FEATURE_PARAMETERS)
        features = require_data(argument) if isinstance(argument, Container | Data) else None
        if features is None:
            if name in _FIT_METHODS:
                estimator.fit = estimator.training = None
                self._record_unobserved_validation(estimator, call)
                return estimator if name == "fit" else Data()
            if name in _SCORE_METHODS:
                self._detector.record_validation(estimator.name)
            return Data()
        if name in _RESAMPLE_METHODS:
            fits = [Fit("resampler", estimator.name, features.rows, call.site)]
            resampled = features.copy().add_fits(fits if estimator.kind == "resampler" else [])
            return Container([resampled, call.get_argument(1, "y")])
        if name in _FIT_METHODS:
            self._fit_estimator(estimator, features, call)
        if name in _TRANSFORM_METHODS:
            keeps_columns = estimator.kind in ("scaler", "imputer", "stateless") and not estimator.is_pipeline
            result = features.copy() if keeps_columns else features.derive()
            return result.add_fits([estimator.fit] if estimator.fit else [])
        if name in _PREDICT_METHODS:
            return self.predict_rows(estimator.training, features, call.site)
        if name in _SCORE_METHODS:
            self._detector.check_evaluation(estimator.training, features, call.site, is_scored=True)
            return None
        return estimator if name in _FIT_METHODS else features.derive()

    def get_attribute(self, estimator: Estimator, name: str) -> Value:
        if name == "best_estimator_":
            return Estimator(estimator.name, is_pipeline=estimator.is_pipeline, training=estimator.training)
        if name in ("best_score_", "cv_results_", "grid_scores_") and estimator.training:
            training = estimator.training
            self._detector.check_cross_validation(training.features, training.site, estimator.shuffles, True)
        elif name == "oob_score_":
            self._detector.record_validation(estimator.name)
        elif name == "feature_importances_" and estimator.training:
            return Data(kind="statistic", statistics=(_get_selection_fit(estimator.training),))
        elif estimator.fit and name.endswith("_"):
            return Data(kind="statistic", statistics=(estimator.fit,))
        return None

    def predict_rows(self, training: Training | None, features: Data, site: Site) -> Data:
        self._detector.check_evaluation(training, features, site, is_scored=False)
        return Data(features.rows, prediction=(training, features.copy()))

    def split_arrays(self, call: Call) -> Container:
        """Return the result of `train_test_split`."""
        kind: SubsetKind = "shuffled" if call.get_literal(None, "shuffle", True) is True else "ordered"
        test_subset = Subset(object(), 1, kind, call.site)
        parts = [
            take_subset(require_data(argument), subset)
            for argument in call.positional
            for subset in (test_subset.get_complement(), test_subset)
        ]
        for part in parts:
            part.kind, part.mask = "table", None
        if parts:
            self._detector.record_test_set(test_subset, parts[1], call.site)
        return Container([*parts])

    def cross_validate(self, call: Call) -> Data:
        model = call.get_argument(0, "estimator")
        self._detector.record_validation(_get_model_name(model))
        features = convert_to_data(call.get_argument(1, "X", "dtrain", "train_set"))
        if features:
            self._detector.check_cross_validation(features, call.site, _has_shuffled_folds(call), True)
            target = convert_to_data(call.get_argument(2, "y"))
            if target and isinstance(model, Estimator) and not model.is_pipeline:
                self._detector.check_target(features, target, call.site)
        return Data()

    def train_booster(self, call: Call) -> Estimator:
        """Return the result of `xgboost.train` or `lightgbm.train`."""
        booster = Estimator("Booster")
        if features := convert_to_data(call.get_argument(1, "dtrain", "train_set")):
            booster.training = Training(booster.name, features.copy(), call.site, True)
            self._check_validation_sets(booster, call.get_argument(3, "evals", "valid_sets"), call.site)
        return booster

    def check_metric(self, call: Call) -> bool:
        """Report the predictions that `call` scores, and return whether it is a metric."""
        is_metric = _METRIC.match(call.name) is not None
        arrays = [
            data
            for argument in call.arguments[:3]
            if (data := require_data(argument) if is_metric else convert_to_data(argument)) and data.has_rows
        ]
        if len(arrays) < 2 or call.name in ("DataFrame", "Series", "zip"):
            return False
        predictions = [data for data in arrays if data.prediction]
        for prediction in predictions:
            self.check_comparison(prediction, call.site, is_metric)
        if is_metric and not predictions:
            self._detector.record_validation("")
        return is_metric

    def check_comparison(self, data: Data, site: Site, is_metric: bool) -> None:
        """Report that `data` is compared with other data. Unless `is_metric`, that is no training score."""
        if data.prediction:
            training, features = data.prediction
            self._detector.check_evaluation(training, features, site, True, is_metric)

    def _fit_estimator(self, estimator: Estimator, features: Data, call: Call) -> None:
        if estimator.kind not in ("model", "search", "stateless"):
            previous_rows = estimator.fit.rows if estimator.fit else ()
            estimator.fit = Fit(estimator.kind, estimator.name, features.rows, call.site, previous_rows)
        if call.name != "fit" and call.name != "partial_fit" and call.name != "fit_generator":
            return
        target = convert_to_data(call.get_argument(1, "y"))
        is_supervised = len(call.positional) > 1 or "y" in call.keywords or "epochs" in call.keywords
        estimator.training = Training(estimator.name, features.copy(), call.site, is_supervised)
        if estimator.kind not in ("model", "search"):
            return
        if target and estimator.name and not estimator.is_pipeline:
            self._detector.check_target(features, target, call.site)
        if estimator.kind == "search" or estimator.name.endswith("CV"):
            self._detector.record_validation(estimator.name)
            has_test_set = any(
                subset.kind in ("shuffled", "ordered") for path in features.rows for subset in path
            )
            is_reported = estimator.kind == "search" and not has_test_set
            self._detector.check_cross_validation(features, call.site, estimator.shuffles, is_reported)
        self._record_unobserved_validation(estimator, call)
        if "validation_split" in call.keywords:
            validation = take_subset(features, Subset(object(), 1, "ordered", call.site))
            if not any(subset.kind in ("shuffled", "ordered") for path in features.rows for subset in path):
                self._detector.check_evaluation(None, validation, call.site, is_scored=True)
        self._check_validation_sets(
            estimator, call.get_argument(None, "validation_data", "eval_set"), call.site
        )

    def _record_unobserved_validation(self, estimator: Estimator, call: Call) -> None:
        if not call.keywords.keys().isdisjoint(("validation_split", "validation_data", "eval_set")):
            self._detector.record_validation(estimator.name)

    def _check_validation_sets(self, estimator: Estimator, sets: Value, site: Site) -> None:
        """Check `sets`: a pair of features and target, or a list of such pairs."""
        items: list[Value] = sets.items if isinstance(sets, Container) else [sets]
        pairs = [item.items for item in items if isinstance(item, Container) and item.is_exact]
        for pair in pairs or (items,):
            if pair and (features := convert_to_data(pair[0])):
                self._detector.check_evaluation(estimator.training, features, site, True, is_metric=False)


def _get_selection_fit(training: Training) -> Fit:
    return Fit("selector", training.model_name or "fit", training.features.rows, training.site)


def _get_model_name(model: Value) -> str:
    return model.name if isinstance(model, Estimator) else ""


def _has_shuffled_folds(call: Call) -> bool:
    splitter = call.get_argument(None, "cv")
    return isinstance(splitter, Estimator) and splitter.shuffles


def _iter_estimators(values: list[Value], depth: int = 4) -> Iterator[Estimator]:
    for value in values:
        if isinstance(value, Estimator):
            yield value
        elif isinstance(value, Instance):
            yield Estimator("", "stateless")
        elif isinstance(value, Container) and depth:
            yield from _iter_estimators(value.items[:12], depth - 1)
