"""Notebook rules: a model is evaluated with the wrong inputs, or its score says nothing."""

import ast
import re
from collections.abc import Iterator

from ..context import AnalysisContext
from ..fact import Fact
from ..fixes import replace_nodes
from ..libraries import load_tables
from ..mistakes import Site, get_callee_name, iter_sites, mistake_rule
from ..mistakes.evidence import find_column_profile, find_fit_call, get_output_text
from ..syntax import get_root_name, walk

# Metrics whose value or labelled output changes when the two arguments are exchanged.
_ASYMMETRIC_METRICS = [
    "balanced_accuracy_score",
    "classification_report",
    "mean_absolute_percentage_error",
    "precision_score",
    "r2_score",
    "recall_score",
    "roc_auc_score",
    "roc_curve",
    "explained_variance_score",
]
_ACCURACY_FUNCTIONS = ("accuracy_score", "cross_val_score", "score")
_DECIMAL = re.compile(r"(?<![\w.])(\d{1,3}\.\d+|\d{1,3}(?=\s*%))")
_REPORT_ROW = re.compile(r"^ *(\S.*?) +([01]\.\d+) +([01]\.\d+) +[01]\.\d+ +(\d+)(?:\.0)? *$", re.M)
_SPLIT = "from sklearn.model_selection import train_test_split\n"
_MODEL = (
    "from sklearn.datasets import load_breast_cancer\nfrom sklearn.linear_model import LogisticRegression\n"
    + _SPLIT
    + "X, y = load_breast_cancer(return_X_y=True)\n"
    "X_train, X_test, y_train, y_test = train_test_split(X, y)\n"
)
_FITTED_MODEL = _MODEL + "model = LogisticRegression().fit(X_train, y_train)\n"


def _find_prediction(site: Site | None) -> Site | None:
    """Return the `predict` call whose unchanged result `site` is."""
    origin = site.follow_definitions() if site else None
    return origin if origin and get_callee_name(origin.node) == "predict" else None


@mistake_rule(
    "swapped-metric-arguments",
    "Predictions are passed where a metric expects the true values.",
    _FITTED_MODEL
    + "from sklearn.metrics import recall_score\nprint(recall_score(model.predict(X_test), y_test))",
)
def find_swapped_metric_arguments(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, *_ASYMMETRIC_METRICS, "confusion_matrix"):
        actual, predicted = site.get_argument(0, "y_true"), site.get_argument(1, "y_pred", "y_score")
        operation = site.operation
        if not (actual and predicted and operation and operation.name.startswith("sklearn.")):
            continue
        if (
            _find_prediction(actual)
            and not predicted.follow_definitions().contains_call("predict")
            and "pred" not in predicted.source.lower()
        ):
            fix = replace_nodes(
                site.statement.unit, (actual.node, predicted.source), (predicted.node, actual.source)
            )
            key = "metrics.transposed" if operation.short_name == "confusion_matrix" else "metrics.swapped"
            yield site.build_finding(key, fix, metric=operation.short_name, predictions=actual.node)


@mistake_rule(
    "split-unpacking-order",
    "The results of `train_test_split` are unpacked in the wrong order.",
    _SPLIT
    + "X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]\nX_train, y_train, X_test, y_test = train_test_split(X, y)",
)
def find_misordered_splits(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, "train_test_split"):
        match site.statement.node:
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Call(args=arrays) as call) if (
                call is site.node and len(targets) == 2 * len(arrays)
            ):
                names = [getattr(target, "id", "").lower() for target in targets]
            case _:
                continue
        roles = [
            "train" if "train" in name else "test" if re.search("test|val", name) else "" for name in names
        ]
        if (
            roles.count("train") != len(arrays)
            or roles.count("test") != len(arrays)
            or roles == ["train", "test"] * len(arrays)
        ):
            continue
        test_size, train_size = (
            site.get_literal_argument(None, name) for name in ("test_size", "train_size")
        )
        is_compensated = (isinstance(test_size, float) and test_size >= 0.5) or (
            isinstance(train_size, float) and train_size <= 0.5
        )
        if roles == ["test", "train"] * len(arrays) and is_compensated:
            continue
        training, testing = (
            [target for target, role in zip(targets, roles, strict=True) if role == expected]
            for expected in ("train", "test")
        )
        ordered = [
            site.with_node(target).source for pair in zip(training, testing, strict=True) for target in pair
        ]
        fix = replace_nodes(site.statement.unit, *zip(targets, ordered, strict=True))
        yield site.build_finding("metrics.split_order", fix, order=", ".join(ordered))


@mistake_rule(
    "wrong-metric-input",
    "ROC AUC is computed from class labels instead of scores, or a mean squared error is reported as RMSE.",
    _FITTED_MODEL
    + "from sklearn.metrics import roc_auc_score\nprint(roc_auc_score(y_test, model.predict(X_test)))",
)
def find_wrong_metric_inputs(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, "roc_auc_score", "roc_curve"):
        prediction = _find_prediction(site.get_argument(1, "y_score"))
        operation = prediction.operation if prediction else None
        if operation and "classifier" in load_tables().get_tags(operation.receiver_type):
            yield site.build_finding("metrics.auc_from_labels", metric=get_callee_name(site.node))
    for site in iter_sites(context, "mean_squared_error"):
        name, parent = site.assigned_name, site.parent
        label = name or (
            str(site.with_node(parent).get_literal_argument(0))
            if get_callee_name(parent) == "print" and len(getattr(parent, "args", ())) == 2
            else ""
        )
        is_rooted = any(
            re.search(r"sqrt|\*\* ?\(?(?:0?\.5|1 ?/ ?2)", use.source) for use in site.iter_later_uses(name)
        )
        if (
            re.search("rmse|root mean", label, re.I)
            and not site.get_argument(None, "squared")
            and not is_rooted
        ):
            yield site.build_finding("metrics.mse_as_rmse", subject=name)


def _find_scaler(site: Site) -> Site | None:
    """Return the scaler call whose result `site` is."""
    origin = site.follow_definitions()
    operation = origin.operation if get_callee_name(origin.node) in ("transform", "fit_transform") else None
    return origin if operation and "scaler" in load_tables().get_tags(operation.receiver_type) else None


@mistake_rule(
    "unscaled-prediction-input",
    "A model is fitted on scaled features and used on unscaled ones, or the reverse.",
    _MODEL + "from sklearn.preprocessing import StandardScaler\n"
    "X_scaled = StandardScaler().fit_transform(X_train)\n"
    "model = LogisticRegression().fit(X_scaled, y_train)\nprint(model.score(X_test, y_test))",
)
def find_unscaled_inputs(context: AnalysisContext) -> Iterator[Fact]:
    graph = context.graph
    for site in iter_sites(context, "predict", "predict_proba", "score"):
        features, model = site.get_argument(0, "X"), site.receiver
        if not (features and model and isinstance(model.node, ast.Name)):
            continue
        fit = find_fit_call(model)
        if not fit or not (training := fit.get_argument(0, "X")):
            continue
        for scaled, raw, key in (
            (training, features, "metrics.unscaled_input"),
            (features, training, "metrics.scaled_input"),
        ):
            scaler = _find_scaler(scaled)
            unscaled = scaler.get_argument(0, "X") if scaler else None
            split = unscaled.find_definition() if unscaled else None
            is_sibling = split and split is raw.find_definition() and "train_test_split" in split.source
            if is_sibling and not graph.find_reaching_mutations(
                raw.statement, get_root_name(raw.node), limit=1
            ):
                yield site.build_finding(
                    key,
                    subject=model.node.id,
                    features=features.node,
                    training=training.node,
                    location=fit.location,
                )


def _read_accuracy_operands(site: Site) -> tuple[Site | None, Site | None, Site | None]:
    """Return the true labels, the predictions and the model of the accuracy `site`; None where absent."""
    match get_callee_name(site.node), site.receiver:
        case "score", model:
            return site.get_argument(1, "y"), None, model
        case "cross_val_score", _ if site.get_literal_argument(None, "scoring") in (None, "accuracy"):
            return site.get_argument(2, "y"), None, site.get_argument(0, "estimator")
        case "accuracy_score", _:
            operands = [site.get_argument(0, "y_true"), site.get_argument(1, "y_pred")]
        case "mean", receiver if (
            (comparison := site.get_argument(0) or receiver)
            and isinstance(comparison.node, ast.Compare)
            and isinstance(comparison.node.ops[0], ast.Eq)
        ):
            operands = [site.with_node(comparison.node.left), site.with_node(comparison.node.comparators[0])]
            if not any(map(_find_prediction, operands)):
                return None, None, None
        case _:
            return None, None, None
    labels, predictions = operands[::-1] if _find_prediction(operands[0]) else operands
    prediction = _find_prediction(predictions)
    return labels, predictions, prediction.receiver if prediction else None


def _find_accuracy_below_baseline(site: Site) -> Fact | None:
    """Return a finding if the accuracy that `site` prints is at most the kernel's majority-class share."""
    labels, predictions, model = _read_accuracy_operands(site)
    is_method = predictions is None
    profile = find_column_profile(labels) if labels else None
    if not (labels and profile and 2 <= (profile.distinct_count or 0) == len(profile.value_counts)):
        return None
    estimator = model.value.estimator if model and model.value else None
    is_classifier = (
        estimator.kind == "classifier"
        if estimator
        else not is_method or (model and "classifier" in load_tables().get_tags(model.type_name))
    )
    if (
        not is_classifier
        or (model and "Dummy" in model.type_name)
        or re.search("baseline|majority|dummy", site.statement.source, re.I)
    ):
        return None
    row_count = sum(item.count for item in profile.value_counts)
    baseline = profile.value_counts[0].count / row_count
    predicted = find_column_profile(predictions) if predictions else None
    if predicted and predicted.distinct_count == 1:
        return site.build_finding("metrics.constant_prediction", labels=labels.node, baseline=baseline)
    accuracy = _read_accuracy(site)
    # The tolerance covers rounding in the output, but not one more correct row.
    if accuracy is None or accuracy > baseline + min(0.005, 0.5 / row_count):
        return None
    return site.build_finding(
        "metrics.below_baseline", labels=labels.node, accuracy=accuracy, baseline=baseline
    )


def _read_accuracy(site: Site) -> float | None:
    """Return the value of the call `site`, from its variable or from the numbers in the output."""
    value = site.context.live.values.get(site.assigned_name)
    if (
        value
        and value.scalar
        and site.context.graph.get_definitions(site.assigned_name)[-1] is site.statement
        and not site.loop
    ):
        return float(match[0]) if (match := _DECIMAL.search(value.scalar)) else None
    text = (
        "\n".join(output.text for output in site.statement.cell.outputs if output.raw.get("name") != "stderr")
        if get_output_text(site)
        else ""
    )
    numbers = _DECIMAL.findall(text)
    statements = site.context.graph.get_cell_statements(site.statement.cell)
    scores = [
        node
        for item in statements
        for node in item.expressions
        if get_callee_name(node) in _ACCURACY_FUNCTIONS
    ]
    is_printed = all(
        isinstance(item.node, ast.Expr) and not item.parent
        for item in statements
        if any(node in scores for node in item.expressions)
    )
    if len(numbers) != max(len(scores), 1) or not (is_printed and isinstance(site.statement.node, ast.Expr)):
        return None
    if any(get_callee_name(node) in ("std", "min") for node in site.statement.expressions):
        return None
    number = float(numbers[scores.index(site.node) if site.node in scores else 0])
    if any(
        isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub) for node in walk([site.statement.node])
    ):
        return None  # an error rate
    return number / (100 if "%" in text or number > 1 else 1)


def _find_single_class_report(site: Site) -> Fact | None:
    """Return a finding if the only report in the cell's output has a recall of 0 for all classes but one."""
    text = get_output_text(site)
    rows = [row for row in _REPORT_ROW.findall(text) if "avg" not in row[0] and int(row[3])]
    recalls = sorted(float(row[2]) for row in rows)
    if text.count("f1-score") != 1 or len(rows) < 2 or recalls[-1] < 1 or any(recalls[:-1]):
        return None
    if re.search("baseline|majority|dummy|most.frequent", site.statement.unit.text, re.I):
        return None
    supports = [int(row[3]) for row in rows]
    labels = site.get_argument(0, "y_true") or site
    return site.build_finding(
        "metrics.constant_prediction", labels=labels.node, baseline=max(supports) / sum(supports)
    )


@mistake_rule(
    "accuracy-at-baseline",
    "A classifier is no more accurate than always answering the most common class. Needs live values or a "
    "displayed classification report.",
    "from sklearn.linear_model import LogisticRegression\nX_train, y_train = [[0]] * 10, [0] * 9 + [1]\n"
    "model = LogisticRegression().fit(X_train, y_train)\n# %%\nimport numpy as np\n"
    "X_test, y_test = np.zeros((20, 1)), np.array([0] * 18 + [1] * 2)\n# %%\n"
    "print(model.score(X_test, y_test))",
)
def find_baseline_accuracies(context: AnalysisContext) -> Iterator[Fact]:
    reported_cells = set()
    for site in iter_sites(
        context, "classification_report", *((*_ACCURACY_FUNCTIONS, "mean") if context.live.values else ())
    ):
        is_report = get_callee_name(site.node) == "classification_report"
        finding = _find_single_class_report(site) if is_report else _find_accuracy_below_baseline(site)
        if finding and site.statement.cell.number not in reported_cells:
            reported_cells.add(site.statement.cell.number)
            yield finding
