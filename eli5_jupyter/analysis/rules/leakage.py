"""Notebook rules for data leakage. The `leakage` package finds the leaks; this module words them."""

import ast
from collections.abc import Iterator
from textwrap import dedent
from weakref import WeakKeyDictionary

from ..context import AnalysisContext
from ..fact import Fact, Fix
from ..fixes import get_source, replace_nodes
from ..messages import Message
from ..rule import rule
lazy from ..leakage import Leak, find_leaks

_MAX_QUOTED_LINES = 6
_leaks_by_context: WeakKeyDictionary[AnalysisContext, list[Leak]] = WeakKeyDictionary()

_LOAD = """\
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

df = pd.read_csv("customers.csv")
X, y = df.drop(columns="churn"), df["churn"]
# %%
"""
_SCALER = "from sklearn.preprocessing import StandardScaler\n\n"
_SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y)\n"
_FIT = "model = LogisticRegression().fit(X_train, y_train)\n"
_SCORE = "model.score(X_test, y_test)"


def _register_rule(rule_id: str, *leak_kinds: str, summary: str, example: str) -> None:
    @rule(rule_id, "notebook", "mistake", summary=summary, example=_LOAD + example)
    def find_facts(context: AnalysisContext) -> Iterator[Fact]:
        if context not in _leaks_by_context:
            units = [context.symbols.get_unit(cell) for cell in context.symbols.cells]
            _leaks_by_context[context] = find_leaks(units)
        return (_build_fact(leak) for leak in _leaks_by_context[context] if leak.kind in leak_kinds)


def _build_fact(leak: Leak) -> Fact:
    location, related = leak.site.location, leak.related_site.location
    key = "concatenated" if leak.is_concatenated else leak.kind.replace("-", "_")
    if leak.kind == "resampling" and leak.name == "RandomUnderSampler":
        key = "undersampling"
    message = Message(
        f"leakage.{key}",
        name=leak.name,
        feature=leak.feature,
        fit=_describe_fit(leak),
        correction=Message("leakage.compute_statistic" if _is_function(leak) else "leakage.fit_transformer"),
        location=location,
        code=leak.site.node,
        related=related,
        related_line=related.line,
    )
    lines = leak.site.unit.lines[leak.site.node.lineno - 1 : leak.site.node.end_lineno]
    code = dedent("\n".join(lines)) if len(lines) <= _MAX_QUOTED_LINES else ""
    is_heuristic = leak.kind in ("time-series", "derived-feature")
    return Fact(message, code, location, leak.name, _build_fix(leak), is_heuristic=is_heuristic)


def _is_function(leak: Leak) -> bool:
    """Return whether the fit is a function call such as `mean` or `scale`, not a transformer."""
    return leak.name[:1].islower()


def _describe_fit(leak: Leak) -> Message:
    key = "computed" if _is_function(leak) else "fitted"
    if leak.fit_kind == "selector" and _is_function(leak):
        key = "selected"
    return Message(f"leakage.{key}", name=leak.name, location=leak.site.location)


def _build_fix(leak: Leak) -> Fix | None:
    """Replace `fit_transform` with `transform` if the transformer was already fitted on the training rows."""
    match leak.site.node:
        case ast.Call(func=ast.Attribute(attr="fit_transform") as method, args=[_], keywords=[]) if (
            leak.is_refit
        ):
            return replace_nodes(
                leak.site.unit, (method, f"{get_source(leak.site.unit, method.value)}.transform")
            )
    return None


_register_rule(
    "leakage-preprocessing",
    "preprocessing",
    summary="A transformer or statistic is fitted on rows that include the test set.",
    example=f"{_SCALER}X = StandardScaler().fit_transform(X)\n{_SPLIT}{_FIT}{_SCORE}",
)
_register_rule(
    "leakage-cross-validation",
    "cross-validation",
    summary="A transformer or statistic is fitted on all folds before cross-validation.",
    example=f"from sklearn.model_selection import cross_val_score\n{_SCALER}"
    "X = StandardScaler().fit_transform(X)\ncross_val_score(LogisticRegression(), X, y)",
)
_register_rule(
    "leakage-resampling",
    "resampling",
    summary="Rows are resampled before the split or the cross-validation.",
    example=f"from imblearn.over_sampling import SMOTE\n\nX, y = SMOTE().fit_resample(X, y)\n"
    f"{_SPLIT}{_FIT}{_SCORE}",
)
_register_rule(
    "leakage-fit-on-test",
    "transformer-on-test",
    "model-on-test",
    summary="A transformer is fitted on the test set, or a model is fitted on the test rows that score it.",
    example=f"{_SCALER}{_SPLIT}scaler = StandardScaler()\nX_train = scaler.fit_transform(X_train)\n"
    f"X_test = scaler.fit_transform(X_test)\n{_FIT}{_SCORE}",
)
_register_rule(
    "leakage-target-in-features",
    "target",
    "derived-feature",
    "derived-target",
    summary="The features contain the target, a column computed from it, or the column that defines it.",
    example=f'X = df[["age", "plan", "churn"]]\n{_SPLIT}{_FIT}{_SCORE}',
)
_register_rule(
    "leakage-training-score",
    "training-score",
    summary="A model is scored only on the rows that it was fitted on.",
    example=f"{_SPLIT}{_FIT}model.score(X_train, y_train)",
)
_register_rule(
    "leakage-shuffled-time-series",
    "time-series",
    summary="A time series, or a table with lag or window features, is split at random.",
    example=f'X["previous_sales"] = X["sales"].shift(1)\n{_SPLIT}{_FIT}{_SCORE}',
)
