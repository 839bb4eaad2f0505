"""Causes of errors in the features given to an estimator: their rank, count, names and categories."""

import ast
import re

from ..data_columns import find_column_assignment, find_columns, get_selected_labels
from ..expression import Expression
from ..fact import Fact, Fix
from ..failure import (
    Failure,
    create_fact,
    create_message,
    describe_definition,
    describe_expression,
    failure_rule,
)
from ..messages import DataValue, Message
from ..operands import FUNCTION_TYPES
from .estimator_state import find_fit_call, iter_configuring_calls

ESTIMATOR_CALLS = r"(?:partial_)?fit\w*|predict\w*|\w*transform|score|decision_function"
_SPLIT_NAME = re.compile(r"(?i)(?=.*(?P<part>train|test|val))")


def _get_split_part(name: str) -> str:
    match = _SPLIT_NAME.match(name)
    return match["part"].lower() if match else ""


def describe_split_order(failure: Failure) -> Fact | None:
    """Report targets of `train_test_split` whose names say train, train, test, test."""
    for step in (step for item in failure.inputs for step in item.lineage):
        if step.unpacking is None:
            continue
        call, targets = step.unpacking
        parts = [*map(_get_split_part, targets)]
        if call.name != "train_test_split" or len(targets) != 4 or len(call.operands) != 2:
            continue
        if parts[0] == parts[1] == "train" and parts[2] == parts[3] != "train":
            order = ", ".join(targets[index] for index in (0, 2, 1, 3))
            assert call.statement and isinstance(call.statement.node, ast.Assign)
            target_node = call.statement.node.targets[0]
            message = create_message(
                "estimators.split_order",
                location=call.location,
                order=order,
                second=targets[1],
                third=targets[2],
                features=call.operands[0],
                target=call.operands[1],
            )
            return create_fact(message, fix=call.wrap_node(target_node).create_fix(order))
    return None


@failure_rule("split-order", r"ValueError", priority=23)
def explain_split_order(failure: Failure) -> Fact | None:
    is_shape_error = re.search(
        r"1d array|2D array|2-dimensional|inconsistent|feature|Unknown label|mix of", failure.message
    )
    return describe_split_order(failure) if is_shape_error else None


def find_features(call: Expression) -> Expression | None:
    """Return the argument `X` of an estimator's method or of a cross-validation function."""
    return call.get_argument(int(call.name.startswith("cross_val")), "X")


def find_column_transformer(failure: Failure) -> Expression | None:
    """Return the call that created a `ColumnTransformer` which the failed call uses."""
    calls = iter_configuring_calls(failure)
    return next(
        (call for call in calls if call.name in ("ColumnTransformer", "make_column_transformer")), None
    )


def _explain_single_column_selector(failure: Failure) -> Fact | None:
    transformer = find_column_transformer(failure)
    entries = [
        item.operands
        for argument in (transformer.inputs if transformer else ())
        for item in argument.resolved.iter_descendants()
        if isinstance(item.node, ast.Tuple) and len(item.operands) > 1
    ]
    # A vectorizer takes a single column.
    keys = [
        key
        for *_, step, key in entries
        if isinstance(key.literal, str) and "Vectorizer" not in step.resolved.source
    ]
    if not keys:
        return None
    message = Message("estimators.single_selector", label=keys[0].literal, location=keys[0].location)
    return create_fact(message, fix=keys[0].create_fix(f"[{keys[0].source}]") if len(keys) == 1 else None)


def _explain_non_data(features: Expression) -> Fact | None:
    """Report `features` that hold an uncalled method, an estimator, or a tuple from a trailing comma."""
    value = features.resolved
    if isinstance(value.node, ast.Tuple) and len(value.operands) == 1:
        message = create_message("estimators.trailing_comma", name=features, location=value.location)
        return create_fact(message, fix=value.create_fix(value.operands[0].source))
    if features.type_name in FUNCTION_TYPES and isinstance(value.node, ast.Attribute):
        return create_fact(
            create_message("estimators.uncalled", name=features, method=value, location=value.location)
        )
    if features.value and features.value.estimator and value.name == "fit":
        return create_fact(
            describe_expression(features),
            describe_definition(features),
            Message("estimators.fit_returns_self"),
        )
    return None


def describe_training_step(failure: Failure, label: object) -> Message | None:
    """Return the imputation, or the conversion of the column `label`, that only the training data had."""
    call = failure.find_call(r"predict\w*|transform|score|decision_function")
    fit = call and call.receiver and find_fit_call(call.receiver)
    training, features = (item.get_argument(0, "X") if item else None for item in (fit, call))
    if training is None or features is None:
        return None
    training_steps, steps = (
        [*filter(None, [find_column_assignment(data, label)]), *filter(_is_preparation, data.lineage)]
        for data in (training, features)
    )
    if steps or not training_steps:
        return None
    step = training_steps[0]
    return create_message("estimators.step_skipped", call=step, location=step.location, name=features)


def _is_preparation(step: Expression) -> bool:
    is_transformer = (
        step.name.endswith("transform") and step.receiver and not step.receiver.type_name.endswith("Scaler")
    )
    return bool(is_transformer) or step.name in ("fillna", "dropna", "get_dummies")


def _explain_argument_order(call: Expression, features: Expression) -> Fact | None:
    target = call.get_argument(1, "y") if len(call.operands) == 2 else None
    if target and call.name == "score" and target.find_step("predict"):
        return create_fact(create_message("estimators.score_arguments", truth=features, prediction=target))
    if target and call.name == "fit" and len(features.shape or ()) == 1 and (target.shape or ())[1:] > (1,):
        fix = features.create_fix(target.source, (target, features.source))
        return create_fact(
            create_message("estimators.swapped_arguments", first=features, second=target), fix=fix
        )
    return None


@failure_rule(
    "feature-rank",
    r"Expected 2D array, got (?:1D|scalar)|Expected a 2-dimensional container|Found array with dim (\d)",
)
def explain_feature_rank(failure: Failure) -> Fact | None:
    call = failure.find_call(ESTIMATOR_CALLS + r"|cross_val\w+") or failure.find_call()
    features = call and find_features(call)
    if call is None or features is None:
        return None
    if fact := _explain_non_data(features):
        return fact
    is_table = len(features.shape or ()) == 2 or features.type_name == "DataFrame"
    if not failure.match[1] and (is_table or find_column_transformer(failure)):
        return _explain_single_column_selector(failure)
    if not failure.match[1] and (fact := _explain_argument_order(call, features)):
        return fact
    description, source = describe_expression(features), features.primary_source
    if failure.match[1]:
        is_array = features.type_name == "ndarray" and call.name.startswith("fit")
        fix = features.create_fix(f"{source}.reshape(len({features.source}), -1)") if is_array else None
        return create_fact(description, create_message("estimators.too_many_axes", name=features), fix=fix)
    info = call.receiver and call.receiver.value and call.receiver.value.estimator
    feature_count = 1 if call.name.startswith("fit") else info.feature_count if info else None
    fix = None
    if feature_count and feature_count > 1:
        if features.length == feature_count and not features.is_read_again:
            forms = {"ndarray": f"{source}.reshape(1, -1)", "Series": f"{source}.to_frame().T"}
            fix = features.create_fix(forms.get(features.type_name, f"[{features.source}]"))
        return create_fact(
            description, create_message("estimators.one_sample", name=features, count=feature_count), fix=fix
        )
    selection = features.resolved
    is_selection = selection.name == "__getitem__" and selection.operands[0].type_name == "str"
    assigns_column = failure.assignment and failure.assignment[0].name == "__getitem__"
    is_only_use = len(re.findall(r"\.(?:fit|predict|transform|score)\w*\(", features.unit.text)) == 1
    if is_selection and is_only_use and selection is features:
        fix = selection.operands[0].create_fix(f"[{selection.operands[0].source}]")
    elif feature_count and is_only_use and not assigns_column:
        forms = {"ndarray": f"{source}.reshape(-1, 1)", "Series": f"{source}.to_frame()"}
        forms |= dict.fromkeys(("int", "float"), f"[[{features.source}]]")
        fix = features.create_fix(forms[features.type_name]) if features.type_name in forms else None
    has_missing_values = any(item.profile and item.profile.missing_count for item in find_columns(features))
    return create_fact(
        description,
        create_message("estimators.needs_table", name=features, method=call.name),
        create_message("estimators.single_brackets", selection=selection, location=selection.location)
        if is_selection
        else describe_definition(features),
        subject=features,
        fix=None if has_missing_values else fix,
    )


def find_separate_encoding(training: Expression, features: Expression) -> tuple[Message, Fix | None] | None:
    first, second = (item.find_step("get_dummies", "fit_transform") for item in (training, features))
    if first and second and first.node is not second.node and first.name == second.name:
        if second.name == "get_dummies":
            return Message("estimators.separate_dummies", location=second.location), None
        is_same_encoder = first.receiver and second.receiver and first.receiver.code == second.receiver.code
        is_refitted_only_here = is_same_encoder and first.unit is second.unit
        fix = second.create_fix(second.format_call(name="transform")) if is_refitted_only_here else None
        return create_message("estimators.refitted", call=second, location=second.location), fix
    if first and not second:
        return create_message(
            "estimators.step_skipped", call=first, location=first.location, name=features
        ), None
    return None


@failure_rule(
    "feature-mismatch",
    r"feature names should match|X has (\d+) features, but \w+ is expecting (\d+)|columns are missing"
    r"|feature_names mismatch",
)
def explain_feature_mismatch(failure: Failure) -> Fact | None:
    call = failure.find_call(ESTIMATOR_CALLS)
    features, estimator = (call.get_argument(0, "X"), call.receiver) if call else (None, None)
    if features is None or estimator is None:
        return None
    fit = find_fit_call(estimator)
    training = fit and fit.get_argument(0, "X")
    unseen, missing = (
        re.findall(r"^- (?!\.\.\.)(.*)", match[1], re.MULTILINE)
        if (match := re.search(rf"{title}:\n((?:- .*\n?)+)", failure.message))
        else []
        for title in ("unseen at fit time", "now missing")
    )
    sentences = [
        create_message("estimators.fitted_on", name=estimator, data=training, location=fit.location)
        if fit and training
        else None,
        create_message("estimators.unseen_columns", name=features, labels=unseen) if unseen else None,
        create_message("estimators.missing_columns", name=features, labels=missing) if missing else None,
    ]
    info = estimator.value and estimator.value.estimator
    names = (info and info.feature_names) or (
        training and ((training.value and training.value.columns) or get_selected_labels(training.resolved))
    )
    if failure.match[1]:
        counts = {"count": int(failure.match[1]), "expected": int(failure.match[2])}
        sentences.append(create_message("estimators.feature_count", name=features, **counts))
        sentences.append(Message("estimators.feature_names", labels=list(names)) if names else None)
    elif "same order" in failure.message:
        sentences.append(create_message("estimators.column_order", name=features))
    fix = None
    if (
        info
        and info.feature_names
        and features.type_name == "DataFrame"
        and not (missing or failure.match[1])
        and "names should" in failure.message
    ):
        fix = features.create_fix(f"{features.primary_source}[{estimator.primary_source}.feature_names_in_]")
    if encoding := training and find_separate_encoding(training, features):
        sentences.append(encoding[0])
        fix = fix or encoding[1]
        if (
            not fix
            and info
            and info.feature_names
            and "dummies" in encoding[0].key
            and features.type_name == "DataFrame"
        ):
            columns = f"{estimator.primary_source}.feature_names_in_"
            fix = features.create_fix(f"{features.primary_source}.reindex(columns={columns}, fill_value=0)")
    else:
        sentences.append(describe_definition(features))
    return create_fact(*sentences, subject=features, fix=fix) if any(sentences) else None


@failure_rule(
    "unseen-category",
    r"Found unknown categories (\[.*?\]) in column (\d+)|previously unseen labels: (.{0,200})",
)
def explain_unseen_category(failure: Failure) -> Fact | None:
    call = failure.find_call(ESTIMATOR_CALLS)
    data, encoder = (call.get_argument(0, "X"), call.receiver) if call else (None, None)
    if data is None or encoder is None:
        return None
    columns, position = find_columns(data), int(failure.match[2] or 0)
    is_direct = encoder.type_name.endswith("Encoder") and position < len(columns)
    fit = find_fit_call(encoder)
    training = fit and fit.get_argument(0, "X")
    return create_fact(
        create_message(
            "estimators.unseen_category",
            column=columns[position].describe() if is_direct else data,
            values=DataValue(failure.match[1] or failure.match[3]),
            name=encoder,
        ),
        create_message("estimators.fitted_on", name=encoder, data=training, location=fit.location)
        if fit and training
        else None,
        Message("estimators.handle_unknown") if failure.match[1] else None,
    )


@failure_rule(
    "too-few-samples",
    r"n_components=(?P<components>\d+) must be between .*?=(?P<limit>\d+)"
    r"|n_samples=(?P<rows>\d+) should be >= n_clusters=(?P<clusters>\d+)"
    r"|n_neighbors = (?P<neighbors>\d+), n_samples_fit = (?P<fitted>\d+)",
)
def explain_too_few_samples(failure: Failure) -> Fact | None:
    call, match = failure.find_call(ESTIMATOR_CALLS), failure.match
    fit = call and call.receiver and (find_fit_call(call.receiver) if match["neighbors"] else call)
    data = fit and fit.get_argument(0, "X")
    if not data:
        return None
    if match["components"]:
        message = create_message(
            "estimators.too_many_components",
            data=data,
            count=int(match["components"]),
            limit=int(match["limit"]),
        )
        return create_fact(describe_expression(data), message)
    setting = f"n_clusters={match['clusters']}" if match["clusters"] else f"n_neighbors={match['neighbors']}"
    return create_fact(
        create_message(
            "estimators.too_few_rows", data=data, count=int(match["rows"] or match["fitted"]), setting=setting
        )
    )
