"""Causes of errors in which a target or prediction is of the wrong kind for an estimator or metric."""

import re

from ..data_columns import describe_column_assignment, find_column_assignment, find_columns
from ..expression import Expression
from ..fact import Fact
from ..failure import (
    Failure,
    create_fact,
    create_message,
    describe_definition,
    describe_expression,
    failure_rule,
)
from ..messages import DataValue, Message
from .estimator_state import find_constructor, get_estimator_kind

METRIC_CALLS = r"\w+_(?:score|error|loss|curve|report|matrix|support)|from_predictions"
_AVERAGED_METRICS = frozenset({"precision_score", "recall_score", "f1_score", "fbeta_score", "jaccard_score"})
_BINARY_METRICS = _AVERAGED_METRICS | {"roc_curve", "precision_recall_curve", "average_precision_score"}
_MAX_CLASS_COUNT = 10
_POSITIVE_LABELS = ("yes", "y", "true", "positive", "spam", "fraud")


def find_target(failure: Failure) -> tuple[Expression, Expression] | None:
    """Return the estimator and the target of the failed fit or cross-validation."""
    if call := failure.find_call(r"(?:partial_)?fit\w*|score"):
        estimator, target = call.receiver, call.get_argument(1, "y")
    elif call := failure.find_call(r"cross_val\w+"):
        estimator, target = call.get_argument(0, "estimator"), call.get_argument(2, "y")
    else:
        return None
    return (estimator, target) if estimator and target else None


def find_metric_arguments(failure: Failure) -> tuple[Expression, Expression, Expression] | None:
    """Return the failed metric call, its true values and its predictions."""
    call = failure.find_call(f"(?!cross_val)(?:{METRIC_CALLS})")
    truth = call and call.get_argument(0, "y_true")
    prediction = call and call.get_argument(1, "y_pred", "y_score")
    return (call, truth, prediction) if call and truth and prediction else None


def describe_target(target: Expression) -> object:
    """Return the noun phrase for `target`, with its column name if that is known."""
    columns = find_columns(target)
    return columns[0].describe() if len(columns) == 1 else target.node


def _find_label_conversion(target: Expression) -> Expression | None:
    """Return the scaling or imputation that gave the few classes in `target` fractional values."""
    columns = find_columns(target)
    profile = columns[0].profile if len(columns) == 1 else None
    if not (profile and profile.distinct_count and profile.distinct_count <= _MAX_CLASS_COUNT):
        return None
    assigned = find_column_assignment(target, columns[0].label)
    calls = (call for step in target.lineage for call in (*step.iter_mutating_calls(), step))
    steps = [*(assigned.iter_descendants() if assigned else ()), *calls]
    return next(
        (step for step in steps if step.name in ("fit_transform", "transform", "fillna", "interpolate")), None
    )


@failure_rule("target-kind", r"Unknown label type: \(?'?(continuous|unknown)")
def explain_target_kind(failure: Failure) -> Fact | None:
    if (arguments := find_target(failure)) is None:
        return None
    estimator, target = arguments
    columns = find_columns(target)
    if failure.match[1] == "unknown":
        profile = columns[0].profile if len(columns) == 1 else None
        is_integral = (
            profile
            and profile.kind in ("number", "boolean")
            and not (profile.fractional_count or profile.missing_count)
        )
        if not (columns and columns[0].dtype == "object"):
            return create_fact(
                describe_expression(target),
                Message("estimators.unknown_target", target=describe_target(target)),
            )
        fix = target.create_fix(f"{target.primary_source}.astype(int)") if is_integral else None
        return create_fact(
            Message("estimators.object_target", target=describe_target(target)),
            describe_definition(target),
            fix=fix,
        )
    if conversion := _find_label_conversion(target):
        return create_fact(
            create_message(
                "estimators.converted_labels",
                target=describe_target(target),
                step=conversion,
                location=conversion.location,
            )
        )
    constructor = find_constructor(estimator)
    name = constructor.name if constructor else estimator.type_name
    regressor = {"LogisticRegression": "LinearRegression", "SVC": "SVR"}.get(name) or (
        name.replace("Classifier", "Regressor") if name.endswith("Classifier") else ""
    )
    return create_fact(
        create_message(
            "estimators.continuous_target", target=describe_target(target), name=constructor or estimator
        ),
        Message("estimators.regressor", name=regressor) if regressor else None,
        describe_column_assignment(columns[0]) if len(columns) == 1 else None,
        describe_definition(target),
    )


def _describe_continuous_prediction(prediction: Expression) -> Message | None:
    step = prediction.find_step("predict", "predict_proba", "decision_function")
    if step is None or step.receiver is None:
        return None
    if step.name != "predict":
        return create_message(
            "estimators.probabilities", name=prediction, method=step.name, location=step.location
        )
    if get_estimator_kind(step.receiver) == "regressor":
        return create_message(
            "estimators.regression_output",
            name=prediction,
            estimator=step.receiver,
            type=step.receiver.type_name,
            location=step.location,
        )
    return None


@failure_rule(
    "metric-target-kind",
    r"can't handle a mix of (\S+) and (\S+) targets|(continuous|continuous-multioutput"
    r"|multiclass)(?: format)? is not supported",
)
def explain_metric_target_kind(failure: Failure) -> Fact | None:
    if (arguments := find_metric_arguments(failure)) is None:
        return None
    call, truth, prediction = arguments
    truth_kind, prediction_kind = failure.match[1] or failure.match[3], failure.match[2] or ""
    if "continuous" not in truth_kind + prediction_kind:
        if not prediction_kind:
            return create_fact(
                create_message("estimators.binary_metric", metric=call.name, target=describe_target(truth))
            )
        return create_fact(
            create_message(
                "estimators.target_kinds",
                truth=truth,
                prediction=prediction,
                truth_kind=truth_kind,
                prediction_kind=prediction_kind,
            )
        )
    subject = truth if "continuous" in truth_kind else prediction
    origin = _describe_continuous_prediction(subject) or _describe_continuous_prediction(prediction)
    return create_fact(
        create_message("estimators.continuous_in_metric", metric=call.name, name=subject),
        origin or describe_definition(subject),
        subject=subject,
    )


@failure_rule(
    "metric-labels",
    r"pos_label=1 is not a valid label\. It should be one of (\[.*?\])"
    r"|takes value in (\{.*?\}) and pos_label|Target is multiclass but average|multi_class must be in"
    r"|Mix of label input types|Labels in y_true and y_pred should be of the same type"
    r"|does not match size of target_names",
)
def explain_metric_labels(failure: Failure) -> Fact | None:
    if (arguments := find_metric_arguments(failure)) is None:
        return None
    call, truth, prediction = arguments
    target, message = describe_target(truth), failure.message
    if listed := failure.match[1] or failure.match[2]:
        labels = re.findall(r"'([^']*)'", listed)
        positive = [label for label in labels if label.casefold() in _POSITIVE_LABELS]
        fix = (
            call.create_keyword_fix("pos_label", repr(positive[0]), _BINARY_METRICS)
            if len(positive) == 1
            else None
        )
        key = "estimators.text_labels" if labels else "estimators.other_labels"
        return create_fact(Message(key, target=target, labels=DataValue(listed), metric=call.name), fix=fix)
    if "average" in message:
        fix = call.create_keyword_fix("average", "'macro'", _AVERAGED_METRICS)
        return create_fact(Message("estimators.needs_average", target=target, metric=call.name), fix=fix)
    if "multi_class" in message:
        return create_fact(Message("estimators.multiclass_auc", target=target))
    if "target_names" in message:
        class_count, name_count = failure.numbers[:2]
        return create_fact(
            create_message(
                "estimators.target_names",
                truth=truth,
                prediction=prediction,
                class_count=class_count,
                name_count=name_count,
            )
        )
    return create_fact(
        create_message("estimators.label_types", truth=truth, prediction=prediction),
        describe_expression(truth),
        describe_expression(prediction),
    )


@failure_rule("target-columns", r"y should be a 1d array, got an array of shape \((\d+), (\d+)\)")
def explain_target_columns(failure: Failure) -> Fact | None:
    count = int(failure.match[2])
    if metric := find_metric_arguments(failure):
        scores = metric[2]
        step = scores.resolved
        if step.name == "predict_proba" and count == 2:
            fix = None if scores.is_read_again else scores.create_fix(f"{scores.primary_source}[:, 1]")
            return create_fact(
                create_message("estimators.probability_columns", name=scores, metric=metric[0].name), fix=fix
            )
        return None
    arguments = find_target(failure)
    call = failure.find_call(r"fit\w*")
    target = arguments[1] if arguments else call and call.get_argument(0)
    if not target:
        return None
    return create_fact(
        create_message("estimators.target_columns", name=target, count=count), describe_definition(target)
    )


def describe_small_classes(failure: Failure, required_count: int) -> Fact | None:
    """Report the classes of the stratification target that have fewer than `required_count` rows."""
    call = failure.find_call("train_test_split|split")
    arguments = find_target(failure)
    target = (
        call.get_argument(1 if call.name == "split" else None, "stratify")
        if call
        else arguments and arguments[1]
    )
    if not target:
        return None
    profile = next((column.profile for column in find_columns(target) if not column.is_sample), None)
    if profile and profile.fractional_count:
        return create_fact(Message("estimators.continuous_strata", target=describe_target(target)))
    rare = [item for item in profile.value_counts if item.count < required_count] if profile else []
    key = "estimators.rare_classes" if rare else "estimators.small_class"
    return create_fact(Message(key, target=describe_target(target), count=required_count, values=rare[:3]))


@failure_rule(
    "small-class", r"least populated class|n_splits=(\d+) cannot be greater than the number of members"
)
def explain_small_class(failure: Failure) -> Fact | None:
    return describe_small_classes(failure, int(failure.match[1] or 2))
