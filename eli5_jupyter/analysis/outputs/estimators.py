"""Determine what the `score` method of a scikit-learn estimator returns."""

import ast
from typing import NamedTuple

from ..dataflow import NotebookGraph, Statement
from ..dataflow.operation import evaluate_literal
from ..libraries import load_tables
from .producer_names import METRIC_TERMS
lazy from ..context import AnalysisContext

_MAX_DEPTH = 12
_ESTIMATOR_PACKAGES = frozenset({"sklearn", "xgboost", "lightgbm"})
_LINEAR_REGRESSORS = frozenset({"LinearRegression", "Ridge", "RidgeCV", "Lasso", "LassoCV", "ElasticNet"})
# Their `score` is the share of deviance explained, not R².
_DEVIANCE_REGRESSORS = frozenset({"PoissonRegressor", "GammaRegressor", "TweedieRegressor"})


class Estimator(NamedTuple):
    kind: str = ""  # "classifier", "regressor", or empty if unknown
    is_linear: bool = False
    scoring: object = None  # the `scoring` argument of a search; `...` if it is not a literal

    def find_score_term(self) -> tuple[str, float]:
        """Return the term of the score, or "" if it is unknown, and the sign with which it is reported."""
        if self.scoring is not None:
            return find_scoring_term(self.scoring)
        return {"classifier": "accuracy", "regressor": "r_squared"}.get(self.kind, ""), 1


def find_scoring_term(scoring: object) -> tuple[str, float]:
    """Return the term and sign of a `scoring` argument such as "neg_mean_squared_error"."""
    if not isinstance(scoring, str):
        return "", 1
    name = scoring.removeprefix("neg_")
    for suffix in ("_macro", "_micro", "_weighted"):
        name = name.removesuffix(suffix)
    term = METRIC_TERMS.get(name) or METRIC_TERMS.get(f"{name}_score", "")
    return term, -1 if term and scoring.startswith("neg_") else 1


def get_argument(call: ast.Call, name: str, index: int | None = None) -> ast.expr | None:
    """Return the keyword argument `name` of `call`, or else its positional argument at `index`."""
    positional = call.args[index] if index is not None and index < len(call.args) else None
    return next((keyword.value for keyword in call.keywords if keyword.arg == name), positional)


def resolve_variable(
    graph: NotebookGraph, statement: Statement, node: ast.expr
) -> tuple[Statement, ast.expr]:
    """Return the only value that can have been assigned to the variable `node`, or else `node` itself."""
    if isinstance(node, ast.Name):
        definitions = graph.find_reaching_definitions(statement, node.id)
        if len(definitions) == 1 and (value := definitions[0].get_assigned_value(node.id)):
            return definitions[0], value
    return statement, node


def find_estimator(context: AnalysisContext, statement: Statement, node: ast.expr) -> Estimator:
    """Return the estimator that `node` evaluates to, looking inside pipelines and searches."""
    scoring = None
    for _ in range(_MAX_DEPTH):
        statement, value = resolve_variable(context.graph, statement, node)
        inner: ast.expr | None = value
        match value:
            case ast.Call(func=ast.Attribute(attr="fit" | "set_params", value=receiver)):
                inner = receiver
            case ast.Attribute(attr="best_estimator_", value=search):
                return find_estimator(context, statement, search)._replace(scoring=scoring)
            case ast.List(elts=[*_, last]) | ast.Tuple(elts=[*_, last]):
                inner = last
            case ast.Call(func=function):
                qualified_name = context.graph.resolve_reference(statement, function)
                name = qualified_name.rpartition(".")[2]
                if name.endswith(("SearchCV", "RegressionCV")) and (
                    argument := get_argument(value, "scoring")
                ):
                    scoring = evaluate_literal(argument, ...)
                if name.endswith("SearchCV"):
                    inner = get_argument(value, "estimator", 0)
                elif name in ("Pipeline", "make_pipeline"):
                    inner = value.args[-1] if value.args else get_argument(value, "steps")
                else:
                    return Estimator(_classify_estimator(qualified_name), name in _LINEAR_REGRESSORS, scoring)
        if inner is None or inner is node:
            break
        node = inner
    return Estimator(scoring=scoring)


def _classify_estimator(qualified_name: str) -> str:
    package, name = qualified_name.partition(".")[0], qualified_name.rpartition(".")[2]
    if package not in _ESTIMATOR_PACKAGES or name in _DEVIANCE_REGRESSORS:
        return ""
    tags = load_tables().get_tags(qualified_name)
    return next(
        (kind for kind in ("classifier", "regressor") if kind in tags or name.lower().endswith(kind)), ""
    )
