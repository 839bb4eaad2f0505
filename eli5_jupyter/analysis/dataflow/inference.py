"""Static type inference, evaluated on demand and without recursion."""

import ast
import builtins
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..libraries import load_tables
from ..syntax import Function, get_imported_name
from .operation import Operation, bind_arguments, normalize_axis_arguments
from .result_types import LITERAL_TYPES, OPERATOR_NAMES, infer_operator_type, infer_subscript_type
from .statement import Statement
lazy from .graph import NotebookGraph

_INDEXERS = frozenset({"loc", "iloc", "at", "iat"})
_NOTEBOOK_MODULE = "__main__"


class Inferred(NamedTuple):
    """An instance of the type `name`, or with `is_reference`, the module, class or function `name` itself."""

    name: str = ""
    is_reference: bool = False
    definition: Statement | None = None  # of a notebook function or class

    @property
    def type_name(self) -> str:
        return "" if self.is_reference else self.name


_UNKNOWN = Inferred()
_CONSTANT_TYPES: dict[type, Inferred] = {
    constant_type: Inferred(f"builtins.{constant_type.__name__}")
    for constant_type in (str, bytes, int, float, complex, bool, type(None))
}


@dataclass(slots=True)
class _Evaluation:
    statement: Statement
    names: dict[str, Inferred]
    values: dict[ast.AST, Inferred] = field(default_factory=dict)
    operations: dict[ast.AST, Operation] = field(default_factory=dict)

    def get_type(self, node: ast.AST | None) -> str:
        return self.values.get(node, _UNKNOWN).type_name if node else ""


class TypeInference:
    """`get_runtime_type(statement, name)` returns a type that overrides the inferred one, or ""."""

    def __init__(
        self, graph: NotebookGraph, get_runtime_type: Callable[[Statement, str], str] | None = None
    ) -> None:
        self._graph = graph
        self._get_runtime_type = get_runtime_type
        self._evaluations: dict[Statement, _Evaluation] = {}
        self._bindings: dict[tuple[Statement, str], Inferred] = {}

    def get_operations(self, statement: Statement) -> list[Operation]:
        operations = self._evaluate(statement).operations.values()
        return sorted(operations, key=lambda item: (item.node.end_lineno, item.node.end_col_offset))

    def resolve_operation(self, statement: Statement, node: ast.AST) -> Operation | None:
        evaluation = self._evaluate(statement)
        return evaluation.operations.get(_find_own_node(evaluation, node))

    def infer_type(self, statement: Statement, node: ast.AST) -> str:
        return self._infer(statement, node).type_name

    def resolve_reference(self, statement: Statement, node: ast.AST) -> str:
        inferred = self._infer(statement, node)
        return inferred.name if inferred.is_reference else ""

    def _infer(self, statement: Statement, node: ast.AST) -> Inferred:
        evaluation = self._evaluate(statement)
        if isinstance(node, ast.Name) and isinstance(getattr(node, "ctx", None), ast.Store):
            return self._infer_binding(statement, node.id)
        return evaluation.values.get(_find_own_node(evaluation, node), _UNKNOWN)

    def _evaluate(self, statement: Statement) -> _Evaluation:
        """Evaluate `statement` after the definitions that it depends on."""
        if evaluation := self._evaluations.get(statement):
            return evaluation
        pending = [statement]
        started: dict[Statement, dict[str, list[Statement]]] = {}
        while pending:
            current = pending[-1]
            if current in self._evaluations:
                pending.pop()
            elif current in started:
                names = {
                    name: self._infer_name(current, name, items) for name, items in started[current].items()
                }
                evaluation = _Evaluation(current, names)
                for node in reversed(current.expressions):
                    evaluation.values[node] = _evaluate_node(evaluation, node)
                self._evaluations[current] = evaluation
            else:
                started[current] = {
                    name: self._graph.find_reaching_definitions(current, name) for name in current.uses
                }
                pending += (
                    item for items in started[current].values() for item in items if item not in started
                )
        return self._evaluations[statement]

    def _infer_name(self, statement: Statement, name: str, definitions: list[Statement]) -> Inferred:
        candidates = {self._infer_binding(definition, name) for definition in definitions}
        inferred = candidates.pop() if len(candidates) == 1 else _UNKNOWN
        if not definitions:
            inferred = self._infer_undefined_name(name)
        if self._get_runtime_type and not inferred.is_reference:
            return Inferred(self._get_runtime_type(statement, name) or inferred.name)
        return inferred

    def _infer_undefined_name(self, name: str) -> Inferred:
        tables = load_tables()
        for statement in self._graph.unknown_definitions[:20]:
            if isinstance(statement.node, ast.ImportFrom):
                qualified_name = tables.normalize_name(f"{statement.node.module}.{name}")
                if qualified_name in tables.operations:
                    return Inferred(qualified_name, True)
        if hasattr(builtins, name):
            return Inferred(f"builtins.{name}", True)
        module = tables.import_aliases.get(name)
        return Inferred(module, True) if module and not self._graph.get_definitions(name) else _UNKNOWN

    def _infer_binding(self, statement: Statement, name: str) -> Inferred:
        """Return what `statement` binds to `name`. The result is cached once `statement` is evaluated."""
        if (inferred := self._bindings.get((statement, name))) is None:
            is_evaluated = statement in self._evaluations
            inferred = self._compute_binding(statement, name)
            if is_evaluated:
                self._bindings[statement, name] = inferred
        return inferred

    def _compute_binding(self, statement: Statement, name: str) -> Inferred:
        node, evaluation, tables = statement.node, self._evaluations.get(statement), load_tables()
        if isinstance(node, ast.Import | ast.ImportFrom):
            alias = next(alias for alias in reversed(node.names) if get_imported_name(alias) == name)
            if isinstance(node, ast.Import):
                return Inferred(tables.normalize_name(alias.name if alias.asname else name), True)
            return Inferred(
                tables.normalize_name(f"{'.' * node.level}{node.module or ''}.{alias.name}"), True
            )
        if isinstance(node, Function | ast.ClassDef):
            return Inferred(f"{_NOTEBOOK_MODULE}.{name}", True, statement) if node.name == name else _UNKNOWN
        if evaluation is None:
            return _UNKNOWN
        if value := statement.get_assigned_value(name):
            return evaluation.values.get(value, _UNKNOWN)
        match node:
            case ast.AugAssign(op=operator, value=value):
                operands = [evaluation.names.get(name, _UNKNOWN).type_name, evaluation.get_type(value)]
                return Inferred(infer_operator_type(OPERATOR_NAMES[type(operator)], operands))
            case ast.Assign(
                targets=[ast.Tuple(elts=targets) | ast.List(elts=targets)], value=ast.Call() as call
            ):
                operation = evaluation.operations[call]
                if operation.short_name == "train_test_split" and len(targets) == 2 * len(call.args):
                    names = [getattr(target, "id", "") for target in targets]
                    return evaluation.values[call.args[names.index(name) // 2]] if name in names else _UNKNOWN
            case ast.For(target=ast.Name(id=target), iter=iterable) if target == name:
                return (
                    Inferred("builtins.int")
                    if evaluation.get_type(iterable) == "builtins.range"
                    else _UNKNOWN
                )
        return _UNKNOWN


def _find_own_node(evaluation: _Evaluation, node: ast.AST) -> ast.AST:
    """Return the node of the evaluated statement that matches `node`, which may be from another parse."""
    if node in evaluation.values:
        return node
    span = _get_span(node)
    expressions = evaluation.statement.expressions
    return next((own for own in expressions if type(own) is type(node) and _get_span(own) == span), node)


def _get_span(node: ast.AST) -> tuple[object, ...]:
    return type(node), *(getattr(node, attribute, None) for attribute in ast.expr._attributes)


def _evaluate_node(evaluation: _Evaluation, node: ast.expr) -> Inferred:
    """Return the value of `node` and record its operation. The children of `node` are already evaluated."""
    if isinstance(node, ast.Name):
        is_local = node in evaluation.statement.summary.shadowed
        return _UNKNOWN if is_local else evaluation.names.get(node.id, _UNKNOWN)
    match node:
        case ast.Constant():
            return _CONSTANT_TYPES.get(type(node.value), _UNKNOWN)
        case ast.Attribute():
            owner = evaluation.values[node.value]
            if owner.is_reference:
                return Inferred(load_tables().normalize_name(f"{owner.name}.{node.attr}"), True)
            operation = _resolve_attribute(evaluation, node)
        case ast.Call():
            operation = _resolve_call(evaluation, node)
        case ast.Subscript():
            operation = _resolve_subscript(evaluation, node)
        case (
            ast.BinOp(left=left, op=operator, right=right)
            | ast.Compare(left=left, ops=[operator], comparators=[right])
        ):
            operation = _resolve_operator(evaluation, node, operator, {"left": left, "right": right})
        case ast.UnaryOp(op=unary_operator, operand=operand):
            operation = _resolve_operator(evaluation, node, unary_operator, {"operand": operand})
        case _:
            return Inferred(LITERAL_TYPES.get(type(node), ""))
    evaluation.operations[node] = operation
    return Inferred(operation.result_type)


def _resolve_operator(
    evaluation: _Evaluation, node: ast.expr, operator: ast.AST, operands: dict[str, ast.expr]
) -> Operation:
    name = OPERATOR_NAMES[type(operator)]
    result_type = infer_operator_type(name, [evaluation.get_type(operand) for operand in operands.values()])
    return Operation(evaluation.statement, node, "operator", name, name, operands, result_type=result_type)


def _resolve_attribute(evaluation: _Evaluation, node: ast.Attribute) -> Operation:
    tables, owner = load_tables(), evaluation.get_type(node.value)
    name = spelled_name = f"{owner or '?'}.{node.attr}"
    arguments: dict[str, ast.expr] = {}
    result_type = tables.attribute_types.get(name, "")
    is_member = result_type or node.attr in tables.dataframe_members or node.attr.startswith("_")
    if owner == "pandas.DataFrame" and not is_member:
        name, result_type = "pandas.DataFrame.__getitem__", "pandas.Series"
        arguments["key"] = ast.copy_location(ast.Constant(node.attr), node)
    elif owner == "pandas.DataFrameGroupBy" and not is_member:
        result_type = "pandas.SeriesGroupBy"
    return Operation(
        evaluation.statement, node, "attribute", name, spelled_name, arguments, node.value, owner, result_type
    )


def _resolve_subscript(evaluation: _Evaluation, node: ast.Subscript) -> Operation:
    receiver, accessor = node.value, "__getitem__"
    if isinstance(receiver, ast.Attribute) and receiver.attr in _INDEXERS:
        evaluation.operations.pop(receiver, None)
        accessor = receiver.attr
        receiver = receiver.value
    owner = evaluation.get_type(receiver)
    name = f"{owner or '?'}.{accessor}"
    keys = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    result_type = infer_subscript_type(owner, accessor, [evaluation.get_type(key) for key in keys])
    return Operation(
        evaluation.statement, node, "subscript", name, name, {"key": node.slice}, receiver, owner, result_type
    )


def _resolve_call(evaluation: _Evaluation, node: ast.Call) -> Operation:
    tables, callee = load_tables(), evaluation.values[node.func]
    if isinstance(node.func, ast.Attribute):
        evaluation.operations.pop(node.func, None)
    receiver, owner = None, ""
    if callee.is_reference:
        spelled_name = callee.name
        entry = tables.find_function(spelled_name)
    elif isinstance(node.func, ast.Attribute):
        receiver, owner = node.func.value, evaluation.get_type(node.func.value)
        spelled_name = f"{owner or '?'}.{node.func.attr}"
        entry = tables.find_method(owner, node.func.attr)
    else:
        receiver, owner = node.func, callee.name
        spelled_name = f"{owner or '?'}.__call__"
        entry = tables.find_method(owner, "__call__")
    parameters, result_type, tags = entry.parameters, entry.returns, entry.tags
    definition = callee.definition.node if callee.definition else None
    if isinstance(definition, Function):
        parameters = tuple(item.arg for item in (*definition.args.posonlyargs, *definition.args.args))
        result_type = ""
    elif isinstance(definition, ast.ClassDef):
        result_type = spelled_name
    arguments = bind_arguments(node, parameters)
    normalize_axis_arguments(spelled_name, arguments)
    name = spelled_name
    if equivalent := tables.equivalents.get(spelled_name):
        name = equivalent.name
        arguments = {"self": receiver, **arguments} if receiver else arguments
        arguments = {equivalent.parameters.get(key, key): value for key, value in arguments.items()}
    if result_type == "self":
        result_type = owner
    elif result_type == "argument":
        first = next(iter(arguments.values()), None)
        first = (
            first.elts[0] if name == "pandas.concat" and isinstance(first, ast.List) and first.elts else first
        )
        result_type = evaluation.get_type(first)
        result_type = result_type if result_type.startswith(("pandas.", "numpy.")) else ""
        if name == "pandas.concat" and "axis" in arguments:
            result_type = result_type if result_type == "pandas.DataFrame" else ""
    if getattr(arguments.get("inplace"), "value", None) is True:
        result_type, tags = "builtins.NoneType", tags - {"pure"} | {"mutates"}
    elif not arguments.keys().isdisjoint(("chunksize", "iterator", "retbins", "return_counts")):
        result_type = ""
    return Operation(
        evaluation.statement,
        node,
        "call",
        name,
        spelled_name,
        arguments,
        receiver,
        owner,
        result_type,
        tags,
        callee.definition,
    )
