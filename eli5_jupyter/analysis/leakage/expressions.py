"""Abstract evaluation of expressions."""

import ast
import builtins
import re
from abc import ABC, abstractmethod
from dataclasses import replace

from ..libraries import load_tables
from ..syntax import SourceUnit
from .data_calls import call_data_method, concatenate_data
from .detector import LeakDetector
from .estimators import ESTIMATOR_METHODS, EstimatorCalls
from .indexing import INDEXERS, Key, Slice, build_mask, get_item, set_item
from .library_calls import call_container_method, call_library_function, get_items
from .rows import Site, Subset
from .values import (
    MAX_ITEM_COUNT,
    Call,
    Closure,
    Constant,
    Container,
    Data,
    Estimator,
    Instance,
    Reference,
    Scalar,
    Scope,
    Value,
    combine_values,
    convert_to_data,
)

_EVALUATION_FUNCTION = re.compile("predict|forward")
_VIEW_ATTRIBUTES = INDEXERS | {"values", "str", "dt", "cat"}


class ExpressionEvaluator(ABC):
    """Evaluates expressions in `scope`. A subclass executes the statements."""

    def __init__(self, detector: LeakDetector) -> None:
        self.scope = self.global_scope = Scope()
        self.unit = SourceUnit("")
        self._estimators = EstimatorCalls(detector)
        self._inferred_estimators: dict[Value, Estimator] = {}

    @abstractmethod
    def call_closure(self, closure: Closure, call: Call) -> Value: ...

    @abstractmethod
    def assign_target(self, target: ast.expr, value: Value) -> None: ...

    def evaluate(self, node: ast.expr | None) -> Value:
        match node:
            case ast.Name():
                return self._get_variable(node.id)
            case ast.Constant():
                return Data() if node.value is ... else Constant(node.value)
            case ast.Call():
                return self._evaluate_call(node)
            case ast.Attribute():
                return self._get_attribute(self.evaluate(node.value), node)
            case ast.Subscript():
                return self._evaluate_subscript(node)
            case ast.List() | ast.Tuple() | ast.Set():
                items = self._evaluate_items(node.elts[: 4 * MAX_ITEM_COUNT])
                return Container(items, len(items) == len(node.elts))
            case ast.Dict():
                keys = [self.evaluate(key) for key in node.keys[:MAX_ITEM_COUNT]]
                return Container(self._evaluate_items(node.values[:MAX_ITEM_COUNT]), keys=keys)
            case ast.BinOp(op=ast.Add()) if _is_list_conversion(node.left) or _is_list_conversion(node.right):
                operands = self._evaluate_items([node.left, node.right])
                if all(isinstance(operand, Data) for operand in operands):
                    return concatenate_data(operands, is_columnwise=False)
                return self.apply_operator(operands[0], operands[1], node.op, node)
            case ast.BinOp():
                return self.apply_operator(self.evaluate(node.left), self.evaluate(node.right), node.op, node)
            case ast.Compare():
                return self._evaluate_comparison(node)
            case ast.UnaryOp():
                return self._evaluate_unary(node)
            case ast.IfExp():
                condition = self.evaluate(node.test)
                if isinstance(condition, Constant):
                    return self.evaluate(node.body if condition.value else node.orelse)
                branches = [self.evaluate(node.body), self.evaluate(node.orelse)]
                is_statistic = any(isinstance(item, Data) and item.statistics for item in branches)
                if is_statistic:
                    return combine_values(branches)
                return next((item for item in branches if not isinstance(item, Constant)), None)
            case ast.Lambda():
                return Closure(node, self.unit, self.scope)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._evaluate_comprehension(node)
            case ast.NamedExpr():
                self.assign_target(node.target, value := self.evaluate(node.value))
                return value
            case ast.JoinedStr() | ast.BoolOp():
                self._evaluate_items(node.values)
            case ast.FormattedValue() | ast.Await() | ast.Starred() | ast.Yield():
                return self.evaluate(node.value)
        return None

    def evaluate_keys(self, node: ast.Subscript) -> list[Key]:
        def evaluate_bound(bound: ast.expr | None) -> Value:
            return self.evaluate(bound) if bound else Constant(None)

        keys = node.slice.elts if isinstance(node.slice, ast.Tuple) and node.slice.elts else [node.slice]
        return [
            Slice(evaluate_bound(key.lower), evaluate_bound(key.upper))
            if isinstance(key, ast.Slice)
            else self.evaluate(key)
            for key in keys
        ]

    def apply_operator(self, left: Value, right: Value, operator: ast.operator, node: ast.expr) -> Value:
        if isinstance(left, Container) and isinstance(right, Container):
            is_exact = left.is_exact and right.is_exact and isinstance(operator, ast.Add)
            items = [*left.items, *right.items]
            return Container(items[:MAX_ITEM_COUNT], is_exact and len(items) <= MAX_ITEM_COUNT)
        if isinstance(left, Data) and isinstance(right, Data) and isinstance(operator, ast.Sub):
            for operand in (left, right):
                self._estimators.check_comparison(operand, Site(self.unit, node), is_metric=False)
        if isinstance(operator, ast.Sub | ast.Add):
            left, right = _ignore_offset(left, right), _ignore_offset(right, left)
        if isinstance(operator, ast.MatMult) and isinstance(left, Data):
            self._estimators.predict_rows(None, left, Site(self.unit, node))
        if isinstance(operator, ast.Mult) and isinstance(left, Container) and convert_to_data(left):
            return Container(left.items, is_exact=False)
        counters = (item for item in (left, right) if isinstance(item, Scalar) and item.loop)
        if result := combine_values([left, right]):
            if isinstance(operator, ast.BitAnd | ast.BitOr):
                result.mask = Subset(object(), 0, "filter", Site(self.unit, node))
            return result
        if counter := next(counters, None):
            is_sliding = counter.is_sliding and isinstance(operator, ast.Add | ast.Sub)
            return Scalar(loop=counter.loop, is_sliding=is_sliding)
        return Scalar()

    def call_function(self, function: Value, call: Call) -> Value:
        match function:
            case Closure():
                if _EVALUATION_FUNCTION.match(getattr(function.node, "name", "")):
                    for argument in call.positional[:2]:
                        if isinstance(argument, Data) and not argument.inputs:
                            self._estimators.predict_rows(None, argument, call.site)
                return self.call_closure(function, call)
            case Reference(name=name):
                call.name = name.rpartition(".")[2]
                return call_library_function(name, call, self._estimators)
        features = convert_to_data(call.get_argument(0))
        if features and isinstance(function, Instance | Estimator):
            return self._estimators.predict_rows(None, features, call.site)
        return call_library_function("", call, self._estimators) if features else None

    def _get_variable(self, name: str, is_callee: bool = False) -> Value:
        scope: Scope | None = self.scope
        while scope:
            if name in scope.variables:
                return scope.variables[name]
            scope = scope.parent
        if hasattr(builtins, name) or name in ("xrange", "display"):
            return Reference(f"builtins.{name}")
        if module := load_tables().import_aliases.get(name):
            return Reference(module)
        # An undefined name comes from a star import, a magic or a deleted cell.
        return Reference(name) if is_callee else self.global_scope.variables.setdefault(name, Data())

    def _get_attribute(self, owner: Value, node: ast.Attribute) -> Value:
        name = node.attr
        match owner:
            case Reference():
                return Reference(f"{owner.name}.{name}")
            case Instance():
                return owner.attributes.get(name)
            case Estimator():
                return self._estimators.get_attribute(owner, name)
            case Data() if name in _VIEW_ATTRIBUTES:
                return owner
            case Data() if name == "shape":
                return Container([Scalar(owner.rows), Scalar(), Scalar()], is_exact=False)
            case Data() if name in ("columns", "dtypes", "feature_names", "target_names", "size"):
                return Data(kind="labels", statistics=owner.statistics)
            case Data() if name in ("index", "T") or not owner.has_rows:
                return owner.derive()
            case Data():
                return get_item(owner, [Constant(name)], Site(self.unit, node), has_indexer=False)
        return None

    def _evaluate_items(self, nodes: list[ast.expr]) -> list[Value]:
        items: list[Value] = []
        for node in nodes:
            value = self.evaluate(node)
            if isinstance(node, ast.Starred):
                items += value.items[:MAX_ITEM_COUNT] if isinstance(value, Container) else [None]
            else:
                items.append(value)
        return items

    def _evaluate_subscript(self, node: ast.Subscript) -> Value:
        owner, keys = self.evaluate(node.value), self.evaluate_keys(node)
        match owner, keys[0]:
            case Reference(name="numpy.c_" | "numpy.r_" as name), _:
                values = [key for key in keys if not isinstance(key, Slice)]
                return concatenate_data(values, is_columnwise=name == "numpy.c_")
            case Container(keys=list(dict_keys)), key:
                return owner.items[dict_keys.index(key)] if key in dict_keys else _get_representative(owner)
            case Container(), Constant(value=int(index)) if -len(owner.items) <= index < len(owner.items):
                return owner.items[index]
            case Container(), key if owner.is_exact or not convert_to_data(owner):
                return Container(owner.items, False) if isinstance(key, Slice) else _get_representative(owner)
        data = convert_to_data(owner)
        return get_item(data, keys, Site(self.unit, node), has_indexer(node)) if data else None

    def _evaluate_comparison(self, node: ast.Compare) -> Value:
        operands, operator = self._evaluate_items([node.left, *node.comparators]), node.ops[0]
        match operands, operator:
            case [Constant() as left, Constant() as right], ast.Eq() | ast.Is() | ast.NotEq() | ast.IsNot():
                return Constant((left == right) == isinstance(operator, ast.Eq | ast.Is))
            case _, ast.Is() | ast.IsNot():
                return None
            case [Data() as first, Data() as second], ast.Eq() | ast.NotEq():
                for operand in (first, second):
                    self._estimators.check_comparison(operand, Site(self.unit, node), is_metric=True)
        result = combine_values(operands)
        return result and build_mask(operands, operator, result, Site(self.unit, node))

    def _evaluate_unary(self, node: ast.UnaryOp) -> Value:
        match node.op, self.evaluate(node.operand):
            case ast.Not(), Constant(value=value):
                return Constant(not value)
            case ast.USub(), Constant(value=int() | float() as number):
                return Constant(-number)
            case _, Data() as operand:
                result = operand.copy()
                result.mask = operand.mask and operand.mask.get_complement()
                return result
        return Scalar()

    def _evaluate_comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
    ) -> Container:
        outer_scope, self.scope = self.scope, Scope(parent=self.scope)
        for generator in node.generators:
            item = get_items(self.evaluate(generator.iter), Site(self.unit, generator.iter))[0]
            self.assign_target(generator.target, None if isinstance(item, Constant) else item)
        item = self.evaluate(node.value if isinstance(node, ast.DictComp) else node.elt)
        conditions = self._evaluate_items(node.generators[-1].ifs)
        self.scope = outer_scope
        selection = combine_values(conditions)
        if selection and selection.statistics and not (isinstance(item, Data) and item.has_rows):
            item = selection
        return Container([item], is_exact=False)

    def _evaluate_call(self, node: ast.Call) -> Value:
        function = node.func
        if isinstance(function, ast.Attribute):
            receiver = self.evaluate(function.value)
        elif isinstance(function, ast.Name):
            receiver = self._get_variable(function.id, is_callee=True)
        else:
            receiver = self.evaluate(function)
        positional = self._evaluate_items(node.args)
        keywords = {keyword.arg or "**": self.evaluate(keyword.value) for keyword in node.keywords}
        call = Call(getattr(function, "attr", ""), positional, keywords, Site(self.unit, node))
        if not isinstance(function, ast.Attribute):
            return self.call_function(receiver, call)
        result = self._call_method(receiver, call)
        if keywords.get("inplace") == Constant(True) and isinstance(result, Data):
            self._update_in_place(function.value, receiver, result)
        return result

    def _call_method(self, receiver: Value, call: Call) -> Value:
        match receiver:
            case Reference():
                return self.call_function(Reference(f"{receiver.name}.{call.name}"), call)
            case Estimator():
                return self._estimators.call_method(receiver, call)
            case Container():
                return call_container_method(receiver, call)
            case Instance() if call.name == "fit_transform" and call.name not in receiver.attributes:
                self._call_method(receiver, replace(call, name="fit"))
                return self._call_method(
                    receiver, replace(call, name="transform", positional=call.positional[:1])
                )
            case Instance() if call.name in receiver.attributes:
                method = receiver.attributes[call.name]
                if not isinstance(method, Closure):
                    return self.call_function(method, call)
                result = self.call_closure(method, replace(call, positional=[receiver, *call.positional]))
                is_model = "predict" in receiver.attributes and "fit" in receiver.attributes
                if not (is_model and call.name in ESTIMATOR_METHODS and call.positional):
                    return result
        if call.name in ESTIMATOR_METHODS:
            estimator = (
                self._inferred_estimators.setdefault(receiver, Estimator("")) if receiver else Estimator("")
            )
            result = self._estimators.call_method(estimator, call)
            return receiver if result is estimator and receiver else result
        if isinstance(receiver, Data):
            return call_data_method(receiver, call, self.call_function)
        data = convert_to_data(call.get_argument(0))
        return data.derive() if data and call.name != "format" else None

    def _update_in_place(self, node: ast.expr, receiver: Value, result: Data) -> None:
        """Store `result` in `receiver`, the value of `node`, and in the table that it is a column of."""
        if isinstance(node, ast.Subscript | ast.Attribute):
            owner = self.evaluate(node.value)
            if isinstance(owner, Data):
                keys: list[Key] = (
                    self.evaluate_keys(node) if isinstance(node, ast.Subscript) else [Constant(node.attr)]
                )
                set_item(owner, keys, result, has_indexer(node))
        if isinstance(receiver, Data):
            receiver.overwrite(result)


def _ignore_offset(operand: Value, other: Value) -> Value:
    """Return None for a minimum or maximum that only shifts the table `other`, as in `date - date.min()`."""
    if isinstance(operand, Data) and operand.statistics and isinstance(other, Data) and other.has_rows:
        return None if all(fit.name in ("min", "max") for fit in operand.statistics) else operand
    return operand


def _is_list_conversion(node: ast.expr) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="list") | ast.Attribute(attr="tolist" | "to_list")):
            return True
    return False


def has_indexer(node: ast.Subscript | ast.Attribute) -> bool:
    return isinstance(node.value, ast.Attribute) and node.value.attr in INDEXERS


def _get_representative(container: Container) -> Value:
    """Return an item that can stand for an unknown one. A particular constant or row set cannot."""
    item = container.items[-1] if container.items else None
    if isinstance(item, Data) and item.has_rows and len(container.items) > 1:
        return Data()
    return None if isinstance(item, Constant) else item
