"""Identify the quantity that an expression computes, by following its definitions backwards."""

import ast
import re
from dataclasses import dataclass, replace

from ..dataflow import Statement
from ..dataflow.operation import evaluate_literal
from ..messages import format_code
from .estimators import find_estimator, find_scoring_term, get_argument, resolve_variable
from .producer_names import (
    ATTRIBUTE_TERMS,
    METRIC_TERMS,
    STATISTIC_TERMS,
    STATISTICAL_TESTS,
    TABLE_METHODS,
    TRANSPARENT_FUNCTIONS,
    TRANSPARENT_METHODS,
)
lazy from ..context import AnalysisContext
lazy from ..expression import create_expression

_MAX_STEP_COUNT = 24
# An array-based model, which adds no intercept itself, or a formula that removes it.
_NO_INTERCEPT_MODEL = re.compile(r"\b[OWG]LS\(|~[^'\"]*(?:- *1\b|\+ *0\b)|~ *0\b")


@dataclass(frozen=True)
class Producer:
    """The quantity that an expression computes."""

    term: str  # a glossary term, or "describe", "dtypes", "report", "missing_mask", "duplicate_mask", "test"
    call: ast.Call | None = None
    subject: str = ""  # the data, as source code
    model: str = ""
    scale: float = 1  # the displayed value divided by the quantity
    # "folds", "fold_mean", "search", "training", "swapped", "grouped", "regressor", or a test's function
    variant: str = ""

    def get_option(self, name: str, default: object = None) -> object:
        """Return the literal keyword argument `name`: `default` if it is absent, `...` if it is computed."""
        node = get_argument(self.call, name) if self.call else None
        return default if node is None else evaluate_literal(node, ...)


def find_producer(context: AnalysisContext, statement: Statement, node: ast.expr) -> Producer | None:
    """Return the quantity that `node`, an expression of `statement`, evaluates to."""
    return _Tracer(context).trace(statement, node)


def select_test_field(test: Producer, field: object) -> Producer | None:
    """Return the quantity in the result of `test` whose name or index is `field`."""
    fields = STATISTICAL_TESTS[test.variant].fields
    names = {"pvalue": "p_value", "statistic": fields[0], "correlation": fields[0], "rvalue": "correlation"}
    names |= {"df": "degrees_of_freedom", "dof": "degrees_of_freedom", "stderr": "standard_error"}
    names |= {"intercept_stderr": "standard_error", "expected_freq": "expected_frequency"}
    if isinstance(field, int):
        term = fields[field] if 0 <= field < len(fields) else ""
    else:
        term = names.get(str(field), str(field) if field in fields else "")
    return replace(test, term=term) if term else None


class _Tracer:
    def __init__(self, context: AnalysisContext) -> None:
        self._context, self._graph, self._step_count = context, context.graph, 0

    def trace(self, statement: Statement, node: ast.expr) -> Producer | None:
        self._step_count += 1
        if self._step_count > _MAX_STEP_COUNT:
            return None
        match node:
            case ast.Name():
                return self._trace_name(statement, node)
            case ast.Call():
                return self._trace_call(statement, node)
            case ast.Attribute():
                return self._trace_attribute(statement, node)
            case ast.Subscript():
                return self._trace_subscript(statement, node)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self._apply_scale(self.trace(statement, operand), -1)
            case (
                ast.BinOp(left=operand, op=ast.Mult(), right=ast.Constant(value=100))
                | ast.BinOp(left=ast.Constant(value=100), op=ast.Mult(), right=operand)
            ):
                return self._apply_scale(self.trace(statement, operand), 100)
            case ast.BinOp(left=left, op=ast.Div(), right=right):
                count, total = self.trace(statement, left), self.trace(statement, right)
                is_row_count = total and (total.term, total.variant) in (("length", ""), ("shape", "0"))
                if (
                    count
                    and total
                    and is_row_count
                    and (count.term, count.subject, count.variant) == ("null_count", total.subject, "")
                ):
                    return replace(count, term="null_fraction")
            case ast.BinOp(left=operand, op=ast.Pow(), right=ast.Constant(value=0.5)):
                return self._apply_sqrt(self.trace(statement, operand))
        return None

    def _apply_scale(self, producer: Producer | None, factor: float) -> Producer | None:
        return replace(producer, scale=producer.scale * factor) if producer else None

    def _apply_sqrt(self, producer: Producer | None) -> Producer | None:
        term = {"mse": "rmse", "msle": "rmsle", "variance": "std"}.get(producer.term if producer else "", "")
        return replace(producer, term=term) if producer and term and producer.scale == 1 else None

    def _trace_name(self, statement: Statement, node: ast.Name) -> Producer | None:
        if self._graph.find_reaching_mutations(statement, node.id, 1):
            return None
        definition, value = resolve_variable(self._graph, statement, node)
        if value is not node:
            return self.trace(definition, value)
        definitions = self._graph.find_reaching_definitions(statement, node.id)
        match [item.node for item in definitions]:
            case [ast.Assign(targets=[ast.Tuple(elts=targets)], value=value)]:
                names = [target.id if isinstance(target, ast.Name) else "" for target in targets]
                producer = self.trace(definitions[0], value)
                if producer and names.count(node.id) == 1 and all(names):
                    if producer.term == "test":
                        return select_test_field(producer, names.index(node.id))
                    if producer.variant == "flattened" and len(names) == 4:
                        terms = ("true_negatives", "false_positives", "false_negatives", "true_positives")
                        return Producer(terms[names.index(node.id)])
        return None

    def _trace_attribute(self, statement: Statement, node: ast.Attribute) -> Producer | None:
        subject = format_code(node.value)
        if node.attr in ("best_score_", "coef_"):
            estimator = find_estimator(self._context, statement, node.value)
            if node.attr == "coef_":
                return Producer("linear_weight", subject=subject, variant="regressor" * estimator.is_linear)
            term, scale = estimator.find_score_term()
            return Producer(term or "best_score", subject=subject, scale=scale, variant="search" * bool(term))
        if node.attr.startswith("rsquared") and self._may_lack_intercept(statement):
            return None  # Without an intercept, statsmodels reports the uncentered value.
        if term := ATTRIBUTE_TERMS.get(node.attr, ""):
            return Producer(term, subject=subject)
        producer = self.trace(statement, node.value)
        if producer and producer.term == "test":
            return select_test_field(producer, node.attr)
        is_transposable = producer and producer.term in ("describe", "correlation", "rank_correlation")
        return producer if node.attr == "style" or (node.attr == "T" and is_transposable) else None

    def _may_lack_intercept(self, statement: Statement) -> bool:
        statements = [statement, *self._graph.compute_backward_slice(statement, limit=_MAX_STEP_COUNT)]
        source = "\n".join(item.source for item in statements if not item.is_import)
        return bool(_NO_INTERCEPT_MODEL.search(source)) and "add_constant" not in source

    def _trace_subscript(self, statement: Statement, node: ast.Subscript) -> Producer | None:
        is_indexer = isinstance(node.value, ast.Attribute) and node.value.attr in ("loc", "iloc")
        value = node.value.value if is_indexer and isinstance(node.value, ast.Attribute) else node.value
        producer, key = self.trace(statement, value), evaluate_literal(node.slice)
        if producer is None:
            return None
        if producer.term == "test":
            return select_test_field(producer, key)
        if producer.term == "shape":
            return replace(producer, variant=str(key)) if key in (0, 1) else None
        if producer.term in ("correlation", "rank_correlation"):
            return replace(producer, variant="column", subject=key if isinstance(key, str) else "")
        if producer.term in ("confusion_matrix", "crosstab", "report", "describe", "dtypes", "aggregates"):
            return None
        if producer.term in ("value_count", "proportion"):
            return replace(producer, variant="subset")
        if producer.variant == "grouped" and isinstance(key, str):
            return replace(producer, subject=key)
        return producer

    def _trace_call(self, statement: Statement, call: ast.Call) -> Producer | None:
        qualified_name = self._graph.resolve_reference(statement, call.func)
        package, name = qualified_name.partition(".")[0], qualified_name.rpartition(".")[2]
        if not qualified_name:
            return (
                self._trace_method(statement, call, call.func)
                if isinstance(call.func, ast.Attribute)
                else None
            )
        if package == "sklearn":
            return self._trace_sklearn_function(statement, call, name)
        if package in ("scipy", "statsmodels") and name in STATISTICAL_TESTS:
            is_odds_ratio = name == "fisher_exact" and self._is_two_by_two(statement, call)
            return Producer("test", call, variant="fisher_exact_2x2" if is_odds_ratio else name)
        if qualified_name == "pandas.crosstab":
            return None if get_argument(call, "values", 2) else Producer("crosstab", call)
        if qualified_name == "pandas.pivot_table":
            return self._trace_pivot_table(call)
        if package not in ("builtins", "numpy", "math", "statistics", "pandas") or not call.args:
            return None
        if name == "len":
            return Producer("length", subject=format_code(call.args[0]))
        if name == "corrcoef":
            return Producer("correlation")
        if name in STATISTIC_TERMS and len(call.args) == 1:
            return self._trace_statistic(statement, call, name, call.args[0])
        if name == "sqrt":
            return self._apply_sqrt(self.trace(statement, call.args[0]))
        return self.trace(statement, call.args[0]) if name in TRANSPARENT_FUNCTIONS else None

    def _is_two_by_two(self, statement: Statement, call: ast.Call) -> bool:
        """Return whether `call` is known to pass a 2x2 `table` and no `method`."""
        node = get_argument(call, "table", 0)
        if node is None or get_argument(call, "method"):
            return False
        table = create_expression(self._context, statement, node)
        rows = table.labels
        is_literal = len(rows) == 2 and all(isinstance(row, list | tuple) and len(row) == 2 for row in rows)
        return is_literal or table.shape == (2, 2)

    def _trace_sklearn_function(self, statement: Statement, call: ast.Call, name: str) -> Producer | None:
        if name == "cross_val_score" and (model := get_argument(call, "estimator", 0)):
            term, scale = find_estimator(self._context, statement, model).find_score_term()
            if scoring := get_argument(call, "scoring"):
                term, scale = find_scoring_term(
                    evaluate_literal(resolve_variable(self._graph, statement, scoring)[1])
                )
            return Producer(
                term or "cross_validation", subject=format_code(model), scale=scale, variant="folds"
            )
        if name not in METRIC_TERMS:
            return None
        producer = Producer(METRIC_TERMS[name], call)
        if producer.get_option("squared", True) is not True:
            return self._apply_sqrt(producer) if producer.get_option("squared") is False else None
        if producer.term in ("accuracy", "log_loss") and producer.get_option("normalize", True) is not True:
            return None
        if producer.term in ("confusion_matrix", "report", "precision", "recall"):
            actual, predicted = (
                (traced := argument and find_producer(self._context, statement, argument)) and traced.term
                for argument in (get_argument(call, "y_true", 0), get_argument(call, "y_pred", 1))
            )
            if actual == "prediction" != predicted:
                term = {"precision": "recall", "recall": "precision"}.get(producer.term, producer.term)
                return replace(producer, term=term, variant="swapped")
        return producer

    def _trace_method(self, statement: Statement, call: ast.Call, method: ast.Attribute) -> Producer | None:
        name, receiver = method.attr, method.value
        if name == "score" and call.args:
            return self._trace_score(statement, call, receiver)
        if name in ("predict", "predict_proba"):
            return Producer(
                "prediction" if name == "predict" else "probability", subject=format_code(receiver)
            )
        if name in STATISTIC_TERMS:
            return self._trace_statistic(statement, call, name, receiver)
        if name == "pivot_table":
            return self._trace_pivot_table(call)
        if name in ("agg", "aggregate") and call.args:
            function = evaluate_literal(call.args[0])
            if isinstance(function, str) and function in STATISTIC_TERMS:
                return self._trace_statistic(statement, call, function, receiver)
            return Producer("aggregates", call)
        if term := TABLE_METHODS.get(name):
            producer = Producer(term, call, format_code(receiver))
            if name == "corr":
                method_name = evaluate_literal(call.args[0]) if call.args else None
                if (method_name or producer.get_option("method", "pearson")) != "pearson":
                    return replace(producer, term="rank_correlation")
            if name == "value_counts" and (call.args or producer.get_option("normalize", False) is not False):
                is_normalized = (
                    evaluate_literal(call.args[0]) if call.args else producer.get_option("normalize")
                )
                producer = replace(producer, term="proportion" if is_normalized is True else "")
            if name == "value_counts" and self._is_grouped(statement, receiver):
                producer = replace(producer, variant="grouped")
            return producer if producer.term else None
        inner = self.trace(statement, receiver) if name in TRANSPARENT_METHODS | {"ravel"} else None
        if inner and inner.term == "confusion_matrix" and name == "ravel":
            return None if inner.variant else Producer("", variant="flattened")
        if inner and inner.term == "value_count" and name in ("head", "tail", "nlargest", "nsmallest"):
            return replace(inner, variant="subset")
        return inner

    def _trace_pivot_table(self, call: ast.Call) -> Producer | None:
        function = Producer("", call).get_option("aggfunc", "mean") if len(call.args) < 4 else None
        term = STATISTIC_TERMS.get(function) if isinstance(function, str) else None
        return Producer(term, call, variant="pivot") if term else None

    def _trace_score(self, statement: Statement, call: ast.Call, model: ast.expr) -> Producer | None:
        term, scale = find_estimator(self._context, statement, model).find_score_term()
        data, variant = call.args[0], ""
        if isinstance(model, ast.Name) and isinstance(data, ast.Name):
            for fit in self._graph.find_reaching_mutations(statement, model.id, 1):
                match fit.node:
                    case ast.Expr(
                        value=ast.Call(func=ast.Attribute(attr="fit"), args=[ast.Name(id=data.id), *_])
                    ):
                        definitions = (
                            self._graph.find_definition(item, data.id) for item in (fit, statement)
                        )
                        variant = "training" if len(set(definitions)) == 1 else ""
        return Producer(term or "model_score", None, format_code(data), format_code(model), scale, variant)

    def _is_grouped(self, statement: Statement, node: ast.expr) -> bool:
        while isinstance(node, ast.Subscript | ast.Attribute):
            node = node.value
        match resolve_variable(self._graph, statement, node)[1]:
            case ast.Call(func=ast.Attribute(attr="groupby" | "resample")):
                return True
        return False

    def _trace_statistic(
        self, statement: Statement, call: ast.Call, name: str, data: ast.expr
    ) -> Producer | None:
        term, inner = STATISTIC_TERMS[name], self.trace(statement, data)
        if inner and inner.variant == "folds":
            if term == "std":
                return Producer("cross_validation_spread", subject=inner.subject)
            return replace(inner, variant="fold_mean") if term == "mean" else None
        if inner and inner.term in ("missing_mask", "duplicate_mask", "null_count"):
            terms = {("missing_mask", "sum"): "null_count", ("missing_mask", "mean"): "null_fraction"}
            terms |= {("null_count", "sum"): "null_count", ("duplicate_mask", "sum"): "duplicate_count"}
            term = terms.get((inner.term, term), "")
            is_total = inner.term == "null_count"
            variant = "by_row" if call.args or call.keywords else "total" if is_total else ""
            return replace(inner, term=term, variant=variant) if term else None
        if self._is_grouped(statement, data):
            key = (
                evaluate_literal(data.slice) if isinstance(data, ast.Subscript) else getattr(data, "attr", "")
            )
            return Producer(term, call, key if isinstance(key, str) else "", variant="grouped")
        if any(
            isinstance(node, ast.Attribute) and node.attr in ("rolling", "expanding", "ewm")
            for node in ast.walk(data)
        ):
            return None
        return (
            Producer(term, call, format_code(data))
            if term != "group_size" and (name != "count" or not call.args)
            else None
        )
