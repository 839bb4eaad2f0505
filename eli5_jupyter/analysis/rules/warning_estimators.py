"""Causes of scikit-learn warnings."""

import re

from ..data_columns import find_columns
from ..expression import Expression
from ..fact import Fact
from ..failure import (
    Failure,
    create_fact,
    create_message,
    describe_definition,
    failure_rule,
)
from ..messages import DataValue, Message
from .data_missing import describe_missing_values
from .estimator_classes import explain_single_class
from .estimator_features import ESTIMATOR_CALLS, find_separate_encoding
from .estimator_searches import explain_inner_error
from .estimator_state import find_constructor, find_fit_call
from .estimator_targets import (
    describe_small_classes,
    describe_target,
    find_metric_arguments,
    find_target,
)

_MIN_SCALE_RATIO = 100


def _describe_scales(features: Expression) -> Message | None:
    """Return the widest and the narrowest column of `features` if their ranges differ greatly."""
    ranges = {}
    for column in find_columns(features):
        profile = column.profile
        if (
            profile
            and profile.kind == "number"
            and profile.minimum
            and profile.maximum
            and "…" not in profile.maximum.literal
        ):
            ranges[column.label] = float(profile.maximum.literal) - float(profile.minimum.literal)
    ordered = sorted(filter(ranges.get, ranges), key=lambda label: ranges[label])
    if not ordered or (ratio := ranges[ordered[-1]] / ranges[ordered[0]]) < _MIN_SCALE_RATIO:
        return None
    return create_message(
        "warnings.scales",
        name=features,
        widest=ordered[-1],
        narrowest=ordered[0],
        ratio=DataValue(int(float(f"{ratio:.2g}"))),
    )


@failure_rule(
    "not-converged",
    r"ConvergenceWarning.*(?:failed to converge|Maximum (?:number of )?iteration|max_iter|did not converge)",
    trigger="warning",
)
def explain_convergence(failure: Failure) -> Fact | None:
    call = failure.find_call(r"fit\w*|cross_val\w+")
    if call is None or "Likelihood" in failure.message:
        return None
    estimator, features = (
        (call.receiver, call.get_argument(0, "X"))
        if call.receiver
        else (call.get_argument(0), call.get_argument(1, "X"))
    )
    if estimator is None or features is None:
        return None
    constructor = find_constructor(estimator)
    limit = constructor and constructor.keywords.get("max_iter")
    is_scaled = features.find_step("fit_transform", "transform", "scale") or estimator.find_step(
        "make_pipeline", "Pipeline"
    )
    return create_fact(
        create_message(
            "warnings.iteration_limit", name=estimator, limit=limit.source, location=limit.location
        )
        if limit
        else create_message("warnings.default_iteration_limit", name=estimator),
        None
        if is_scaled
        else _describe_scales(features) or create_message("warnings.maybe_unscaled", name=features),
        Message("warnings.not_converged"),
    )


@failure_rule("column-vector", r"column-vector y was passed", trigger="warning")
def explain_column_vector(failure: Failure) -> Fact | None:
    arguments, call = find_target(failure), failure.find_call(ESTIMATOR_CALLS)
    target = arguments[1] if arguments else call and call.get_argument(0)
    if not target:
        return None
    suffix = {"DataFrame": ".iloc[:, 0]", "ndarray": ".ravel()"}.get(target.type_name)
    origin = next(
        (
            step
            for step in target.lineage
            if step.name == "reshape" or (step.name == "__getitem__" and step.operands[0].type_name == "list")
        ),
        None,
    )
    return create_fact(
        create_message("warnings.column_vector", name=target),
        create_message("warnings.column_vector_origin", step=origin, location=origin.location)
        if origin and origin is not target
        else None,
        Message("warnings.unaffected"),
        fix=target.create_fix(target.primary_source + suffix)
        if suffix and not target.is_read_again
        else None,
    )


@failure_rule("feature-names", r"X (does not have valid|has) feature names", trigger="warning")
def explain_feature_names(failure: Failure) -> Fact | None:
    call = failure.find_call(ESTIMATOR_CALLS)
    features, estimator = (call.get_argument(0, "X"), call.receiver) if call else (None, None)
    if features is None or estimator is None:
        return None
    fit = find_fit_call(estimator)
    training = fit and fit.get_argument(0, "X")
    key = "warnings.names_only_now" if failure.match[1] == "has" else "warnings.names_only_at_fit"
    return create_fact(
        create_message(key, name=estimator, data=features),
        create_message("estimators.fitted_on", name=estimator, data=training, location=fit.location)
        if fit and training
        else None,
        encoding[0]
        if training and (encoding := find_separate_encoding(training, features))
        else describe_definition(features),
        Message("warnings.matched_by_position"),
    )


@failure_rule(
    "undefined-metric", r"(Precision|Recall|F-score) is ill-defined.*?no (predicted|true)", trigger="warning"
)
def explain_undefined_metric(failure: Failure) -> Fact | None:
    if (arguments := find_metric_arguments(failure)) is None:
        return None
    _, truth, prediction = arguments
    subject, other = (prediction, truth) if failure.match[2] == "predicted" else (truth, prediction)
    profiles = [next((column.profile for column in find_columns(item)), None) for item in (subject, other)]
    absent = []
    if (
        profiles[0]
        and profiles[1]
        and profiles[0].distinct_count == len(profiles[0].value_counts)
        and profiles[0].kind == profiles[1].kind
    ):
        present = {item.literal.removesuffix(".0") for item in profiles[0].value_counts}
        absent = [item for item in profiles[1].value_counts if item.literal.removesuffix(".0") not in present]
    key = "never_predicted" if subject is prediction else "never_true"
    classes = Message("warnings.classes", values=absent) if absent else ""
    return create_fact(
        create_message(f"warnings.{key}", name=subject, classes=classes),
        describe_definition(subject),
        Message("warnings.metric_zero", metric=failure.match[1]),
    )


@failure_rule("small-class-warning", r"least populated class.*n_splits=(\d+)", trigger="warning")
def explain_small_class_warning(failure: Failure) -> Fact | None:
    fact = describe_small_classes(failure, int(failure.match[1]))
    return fact and create_fact(fact.message, Message("warnings.unreliable_folds"))


@failure_rule(
    "single-class-warning",
    r"Only one class is present|No (?:positive|negative) (?:samples in|class found in) y_true"
    r"|A single label was found",
    trigger="warning",
)
def explain_single_class_warning(failure: Failure) -> Fact | None:
    fact = explain_single_class(failure)
    key = "warnings.result_is_nan" if "Only one" in failure.message else "warnings.result_not_meaningful"
    return fact and create_fact(fact.message, Message(key))


@failure_rule("failed-fits", r"FitFailedWarning|Scoring failed|test scores are non-finite", trigger="warning")
def explain_failed_fits(failure: Failure) -> Fact | None:
    if (call := failure.find_call(r"fit|cross_val\w+")) is None:
        return None
    text = failure.context.selection.focus.output.text if failure.context.selection.focus.output else ""
    parameter = re.search(r"The '(\w+)' parameter of (\w+) must be", text)
    reason = describe_missing_values(call.operands) if "contains NaN" in text else None
    reason = (
        Message("warnings.invalid_candidate", name=parameter[1], owner=parameter[2]) if parameter else reason
    )
    if re.search(r"continuous (?:format )?is not supported|mix of .* continuous", text):
        reason = Message("warnings.scoring_needs_labels")
    if re.search(r"Target is multiclass but average|multi_class must be|multiclass format is not", text):
        reason = Message("warnings.scoring_needs_two_classes")
    elif "pos_label=1 is not a valid label" in text:
        reason = Message("warnings.scoring_needs_label_one")
    elif re.search(r"Solver ([\w-]+) supports only|Only 'saga' solver", text):
        reason = Message("warnings.solver_combination")
    elif "Found unknown categories" in text:
        reason = Message("warnings.fold_category")
    if reason is None and (cause := explain_inner_error(failure, text)):
        reason = cause.message
    if reason is None and (errors := re.findall(r"^[\w.]*Error: .{1,200}", text, re.MULTILINE)):
        reason = Message("warnings.inner_error", error=DataValue(errors[-1]))
    return create_fact(reason, create_message("warnings.failed_fits", call=call))


@failure_rule("many-classes", r"number of unique classes is greater", trigger="warning")
def explain_many_classes(failure: Failure) -> Fact | None:
    arguments = find_target(failure) or find_metric_arguments(failure)
    return arguments and create_fact(Message("warnings.many_classes", target=describe_target(arguments[1])))
