"""Causes of errors in how an estimator is created, fitted and configured."""

import ast
import re
from collections.abc import Iterator

from ..expression import Expression, create_expression
from ..fact import Fact
from ..failure import Failure, create_fact, create_message, describe_definition, failure_rule
from ..libraries import load_tables
from ..messages import DataValue, Message
from ..similarity import find_closest_match
from ..syntax import walk

STATSMODELS_CLASSES = ("OLS", "Logit", "GLM", "WLS", "Probit", "Poisson")
_FIT_METHODS = frozenset({"fit", "fit_transform", "fit_predict", "partial_fit"})
_CLONING_CALLS = frozenset(
    {
        "cross_val_score",
        "cross_validate",
        "cross_val_predict",
        "GridSearchCV",
        "RandomizedSearchCV",
        "ColumnTransformer",
    }
)
_MAX_SCANNED_STATEMENTS = 200
_MAX_CALL_COUNT = 40


def get_estimator_kind(estimator: Expression) -> str:
    """Return "classifier", "regressor" or "" for the estimator that `estimator` evaluates to."""
    if estimator.value and estimator.value.estimator:
        return estimator.value.estimator.kind
    statement = estimator.statement
    tags = (
        load_tables().get_tags(estimator.context.resolver.infer_type(statement, estimator.node))
        if statement
        else ()
    )
    return next((kind for kind in ("classifier", "regressor") if kind in tags), "")


def find_constructor(estimator: Expression) -> Expression | None:
    """Return the call that created `estimator`."""
    return next((step for step in estimator.lineage if step.is_call and step.name[:1].isupper()), None)


def find_fit_call(estimator: Expression) -> Expression | None:
    """Return the last call that fitted `estimator` before its statement."""
    fits = (call for call in estimator.iter_mutating_calls() if call.name in _FIT_METHODS)
    return next(fits, None) or estimator.find_step(*_FIT_METHODS)


def iter_configuring_calls(failure: Failure) -> Iterator[Expression]:
    """Yield the failed calls, and the calls that built their inputs, such as the steps of a pipeline."""
    expressions, visited = list(failure.candidates), set[ast.AST]()
    for expression in expressions:
        for item in expression.iter_descendants():
            if item.node not in visited and len(expressions) < _MAX_CALL_COUNT:
                visited.add(item.node)
                expressions += filter(None, [item.definition])
                yield from [item] if item.is_call else ()


def _iter_calls_since_definition(estimator: Expression) -> Iterator[Expression]:
    definition, use = estimator.defining_statement, estimator.statement
    statements = estimator.graph.all_statements[definition.index : use.index] if definition and use else []
    for statement in statements[:_MAX_SCANNED_STATEMENTS]:
        calls = (node for node in statement.expressions if isinstance(node, ast.Call))
        yield from (create_expression(estimator.context, statement, node) for node in calls)


def _describe_missing_fit(estimator: Expression) -> Message | None:
    context, name, definition = estimator.context, estimator.code, estimator.defining_statement
    if definition is None:
        return None
    own_fits = [
        create_expression(context, statement, node)
        for statement in context.graph.get_uses(name)[:_MAX_SCANNED_STATEMENTS]
        for node in statement.expressions
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) in {f"{name}.{item}" for item in _FIT_METHODS}
    ]
    location = estimator.resolved.location
    previous = estimator.graph.find_definition(definition, name)
    was_fitted = previous and (
        ".fit" in previous.source or estimator.graph.find_reaching_mutations(definition, name, 1)
    )
    if was_fitted:
        return create_message("estimators.recreated", name=estimator, location=location)
    if own_fits:
        fit = own_fits[-1]
        has_failed = (
            fit.unit.cell
            and fit.unit.cell.error
            and fit.unit.cell.number != getattr(context.cell, "number", 0)
        )
        key = "estimators.fit_failed" if has_failed else "estimators.fit_not_run"
        return create_message(key, name=estimator, call=fit, location=fit.location)
    calls = list(_iter_calls_since_definition(estimator))
    for call in calls:
        if call.name in _CLONING_CALLS and any(getattr(node, "id", "") == name for node in walk([call.node])):
            return create_message(
                "estimators.copy_fitted", name=estimator, function=call.name, location=call.location
            )
    for call in calls:
        if call.name in _FIT_METHODS and call.receiver and call.unit is definition.unit:
            return create_message(
                "estimators.other_fitted", name=estimator, other=call.receiver, location=call.location
            )
    return create_message("estimators.never_fitted", name=estimator, location=location)


@failure_rule("unfitted-estimator", r"NotFitted|object has no attribute '(\w+[a-z]_)'")
def explain_unfitted_estimator(failure: Failure) -> Fact | None:
    if failure.match[1]:
        access = failure.find_attribute(failure.match[1])
        estimator = access and access.receiver
    else:
        call = failure.find_call(
            r"predict\w*|\w*transform|score|decision_function|get_feature_names_out|plot_tree|export_text"
        )
        access = call or failure.find_unique(lambda item: item.name.endswith("_"))
        estimator = access and (access.receiver or access.get_argument(0))
    if estimator is None:
        return None
    info = estimator.value and estimator.value.estimator
    is_unfitted = (
        info.is_fitted is False if info else find_constructor(estimator) and not find_fit_call(estimator)
    )
    if failure.match[1] and not is_unfitted:
        return None
    finding = _describe_missing_fit(estimator) or create_message("estimators.not_fitted", name=estimator)
    attribute = Message("estimators.fitted_attribute", name=failure.match[1]) if failure.match[1] else None
    return create_fact(finding, attribute, subject=estimator)


@failure_rule(
    "estimator-class",
    r"_validate_params|missing \d required positional|estimator class instead|Cannot clone object"
    r"|has no attribute '(?:_\w+|get_params)'",
    priority=24,
)
def explain_uninstantiated_class(failure: Failure) -> Fact | None:
    for call in (item for item in failure.candidates if item.is_call):
        function = call.function.node
        owner = (
            call.wrap_node(function.value)
            if isinstance(function, ast.Attribute)
            and call.name in {*_FIT_METHODS, "predict", "transform", "split"}
            else None
        )
        for item in filter(None, [owner, *call.operands[:1]]):
            name = item.resolved.reference
            if (
                name.rpartition(".")[2][:1].isupper()
                and not name.startswith("__main__")
                and (item is owner or "class" in failure.message)
            ):
                source = item.resolved
                message = create_message(
                    "estimators.class", name=item, type=name.rpartition(".")[2], location=source.location
                )
                is_complete = (
                    name.startswith("sklearn")
                    and name in load_tables().operations
                    and not load_tables().get_tags(name) & {"search", "pipeline"}
                )
                return create_fact(
                    message, fix=source.create_fix(f"{source.source}()") if is_complete else None
                )
    return None


@failure_rule("estimator-parameter-value", r"The '(\w+)' parameter of (\w+) must be (.*)\. Got (.*) instead")
def explain_parameter_value(failure: Failure) -> Fact | None:
    parameter, owner, allowed, received = failure.match.groups()
    steps = (step for item in [*failure.candidates, *failure.inputs] for step in item.lineage)
    call = next((step for step in steps if step.is_call and step.name == owner), None)
    argument = call and call.keywords.get(parameter)
    if call is None or argument is None:
        return None
    options = re.findall(r"'([\w-]+)'", allowed)
    literal = argument.literal
    match = None
    if isinstance(literal, str):
        match = f"neg_{literal}" if f"neg_{literal}" in options else find_closest_match(literal, options)
    return create_fact(
        create_message(
            "estimators.parameter_value",
            parameter=parameter,
            owner=owner,
            value=argument,
            location=call.location,
        ),
        None if literal is not None else Message("estimators.received", value=DataValue(received[:60])),
        Message("estimators.similar_option", match=match) if match else None,
        fix=argument.create_fix(repr(match)) if match else None,
    )


@failure_rule("estimator-parameter-name", r"Invalid parameter '(\w+)' for estimator (\w+)(.*)")
def explain_parameter_name(failure: Failure) -> Fact | None:
    parameter, owner, rest = failure.match.groups()
    if owner == "Pipeline":
        steps = re.findall(r"\('(\w+)',", rest.partition("Valid parameters")[0])
        if not steps:
            return None
        return create_fact(
            Message(
                "estimators.pipeline_parameter",
                name=parameter,
                steps=steps,
                example=f"{steps[-1]}__{parameter}",
            )
        )
    match = find_closest_match(parameter, re.findall(r"'(\w+)'", rest.partition("Valid parameters")[2]))
    message = Message("estimators.unknown_parameter", name=parameter, owner=owner)
    return create_fact(message, Message("estimators.similar_option", match=match) if match else None)


@failure_rule(
    "estimator-attribute",
    r"'(\w+)'(?: object)? has no attribute '(predict_proba|coef_|feature_importances_|summary|best_\w+_"
    r"|predict|transform|intercept_)'",
    priority=26,
)
def explain_estimator_attribute(failure: Failure) -> Fact | None:
    owner, attribute = failure.match.groups()
    access = failure.find_attribute(attribute)
    if access is None or (estimator := access.receiver) is None:
        return None
    kind, fix = get_estimator_kind(estimator), None
    if owner == "Pipeline" and attribute.endswith("_") and not attribute.startswith("best"):
        key = "in_pipeline"
    elif owner.endswith("SearchCV") and attribute in ("coef_", "feature_importances_", "intercept_"):
        key = "in_search"
    elif attribute == "summary":
        key = "no_summary" if kind else "summary_of_result"
        is_model = owner in (*STATSMODELS_CLASSES, "ARIMA", "SARIMAX")
        if not (kind or is_model):
            return None
        fix = estimator.create_fix(f"{estimator.primary_source}.fit()") if is_model else None
    elif attribute == "predict_proba" and kind:
        key = "no_probabilities" if kind == "regressor" else "no_classifier_probabilities"
    elif attribute == "feature_importances_" and re.search("Regression|Ridge|Lasso|Linear|SGD", owner):
        key = "linear_weights"
    elif attribute == "coef_" and re.search("Tree|Forest|GradientBoosting", owner):
        key = "tree_weights"
    elif attribute.startswith("best_") and kind and not owner.endswith("CV"):
        key = "not_a_search"
    elif attribute == "predict" and owner in ("DBSCAN", "AgglomerativeClustering", "SpectralClustering"):
        key = "no_predict"
    else:
        return None
    message = create_message(f"estimators.{key}", name=estimator, type=owner, attribute=attribute)
    return create_fact(message, describe_definition(estimator), fix=fix)


@failure_rule(
    "result-attribute",
    rf"'(?:{'|'.join(STATSMODELS_CLASSES)}|ARIMA|SARIMAX)' object has no attribute "
    r"'(params|pvalues|rsquared\w*|resid|fittedvalues|aic|bic|bse|conf_int|forecast|get_forecast)'",
    priority=24,
)
def explain_result_attribute(failure: Failure) -> Fact | None:
    access = failure.find_attribute(failure.match[1])
    if access is None or access.receiver is None:
        return None
    message = create_message("estimators.result_attribute", name=access.receiver, attribute=failure.match[1])
    return create_fact(message, describe_definition(access.receiver))


@failure_rule(
    "search-not-refitted",
    r"'\w+SearchCV'(?: object)? has no attribute '(predict\w*|best_estimator_|score)'",
    priority=24,
)
def explain_search_without_refit(failure: Failure) -> Fact | None:
    access = failure.find_attribute(failure.match[1])
    constructor = find_constructor(access.receiver) if access and access.receiver else None
    refit = constructor.keywords.get("refit") if constructor else None
    if refit is None or refit.literal is not False:
        return None
    return create_fact(Message("estimators.no_refit", location=refit.location))
