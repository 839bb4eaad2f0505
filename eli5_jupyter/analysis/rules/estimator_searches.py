"""Causes of errors in cross-validation, parameter searches and pipelines."""

import re

from ..exception import ExceptionInfo
from ..fact import Fact
from ..failure import Failure, create_fact, create_message, describe_definition, failure_rule
from ..messages import Message
from .estimator_state import iter_configuring_calls
from .estimator_targets import describe_target, find_target
from .state_reruns import find_library_cause

_INNER_ERROR = re.compile(r"^(?:[\w.]+\.)?(\w+Error): (.*?)(?=^-{10}|\Z)", re.MULTILINE | re.DOTALL)
_MAX_MESSAGE_CHARS = 2000


def explain_inner_error(failure: Failure, text: str) -> Fact | None:
    """Return the cause of the last exception in the tracebacks that scikit-learn quotes in `text`."""
    match = next(iter(_INNER_ERROR.findall(text.rpartition("Traceback (most recent call last):")[2])), None)
    if match is None or "fits failed" in match[1][:100]:
        return None
    diagnostic = failure.diagnostic
    exception = ExceptionInfo(
        match[0],
        match[1][:_MAX_MESSAGE_CHARS],
        diagnostic.line,
        diagnostic.regions,
        None,
        is_from_library=True,
    )
    return find_library_cause(failure.context, exception)


@failure_rule("all-fits-failed", r"All the \d+ fits failed", priority=10)
def explain_failed_search(failure: Failure) -> Fact | None:
    error = failure.context.cell and failure.context.cell.error
    fact = explain_inner_error(failure, error.error_value) if error else None
    return fact and create_fact(fact.message, Message("estimators.every_fit_failed"))


@failure_rule("stratified-continuous", r"Supported target types are: .*Got 'continuous")
def explain_stratified_continuous_target(failure: Failure) -> Fact | None:
    call, arguments = failure.find_call("split"), find_target(failure)
    target = call.get_argument(1, "y") if call else arguments and arguments[1]
    if not target:
        return None
    splitter = next((item for item in iter_configuring_calls(failure) if "Stratified" in item.name), None)
    return create_fact(
        Message("estimators.continuous_strata", target=describe_target(target)),
        create_message("estimators.stratified_splitter", call=splitter, location=splitter.location)
        if splitter
        else None,
    )


@failure_rule("label-encoder-step", r"(Label\w+)\.fit_transform\(\) takes 2 positional", priority=24)
def explain_label_encoder_step(failure: Failure) -> Fact | None:
    call = next((item for item in iter_configuring_calls(failure) if item.name == failure.match[1]), None)
    if call is None:
        return None
    return create_fact(Message("estimators.label_encoder", type=call.name, location=call.location))


@failure_rule("unseen-formula-level", r"does not match any of the expected levels", priority=24)
def explain_unseen_level(failure: Failure) -> Fact | None:
    call = failure.find_call("predict|get_prediction")
    if not (call and call.receiver and call.operands):
        return None
    message = create_message("estimators.unseen_level", data=call.operands[0], name=call.receiver)
    return create_fact(message, describe_definition(call.receiver))


@failure_rule("result-key", r"^KeyError: '(.*)'$", priority=24)
def explain_result_key(failure: Failure) -> Fact | None:
    """Report a name that is missing from a pipeline's steps or from the terms of a statsmodels result."""
    label = failure.match[1]
    lookup = failure.find_unique(
        lambda item: item.name == "__getitem__" and item.operands[0].literal == label
    )
    container = lookup.receiver if lookup else None
    if not (lookup and container):
        return None
    if container.name in ("params", "pvalues", "bse", "tvalues") and container.receiver:
        model = container.receiver.find_step(
            "ols", "logit", "glm", "wls", "probit", "poisson", "OLS", "Logit", "GLM"
        )
        if model is None:
            return None
        key = "estimators.formula_terms" if model.name.islower() else "estimators.design_terms"
        return create_fact(create_message(key, name=container, label=label, location=model.location))
    pipeline = container.receiver if container.name == "named_steps" else container
    is_pipeline = pipeline and (container.name == "named_steps" or pipeline.type_name == "Pipeline")
    call = pipeline.find_step("Pipeline", "make_pipeline") if pipeline and is_pipeline else None
    steps = call and call.get_argument(0, "steps")
    if not (call and steps):
        return None
    if call.name == "make_pipeline":
        names: list[object] = [
            (item.resolved.name if item.resolved.is_call else "").lower() for item in call.operands
        ]
    else:
        names = [item.operands[0].literal if item.operands else "" for item in steps.resolved.operands]
    if not (names and all(names)) or label in names or len(set(map(str, names))) < len(names):
        return None
    return create_fact(
        create_message("estimators.no_step", name=pipeline, step=label, steps=names, location=call.location),
        Message("estimators.generated_names") if call.name == "make_pipeline" else None,
    )


@failure_rule("confusion-unpacking", r"(too many|not enough) values to unpack", priority=24)
def explain_confusion_unpacking(failure: Failure) -> Fact | None:
    if failure.assignment is None:
        return None
    target, value = failure.assignment
    is_flattened = value.name in ("ravel", "flatten") and len(target.operands) == 4
    call = value.find_step("confusion_matrix") if is_flattened else None
    if not (call and len(call.operands) > 1):
        return None
    key = "estimators.confusion_many" if failure.match[1] == "too many" else "estimators.confusion_one"
    return create_fact(create_message(key, truth=call.operands[0], prediction=call.operands[1]))
