"""Abstract execution of statements. Each branch runs, and a loop runs once unless it is over a short list."""

import ast
import re
from collections.abc import Sequence
from typing import override

from ..syntax import SourceUnit, may_bind
from .columns import Schema
from .detector import Leak, LeakDetector
from .expressions import ExpressionEvaluator, has_indexer
from .indexing import Slice, drop_columns, set_item, take_subset
from .library_calls import get_items
from .rows import Site, Subset
from .values import (
    MAX_ITEM_COUNT,
    Call,
    Closure,
    Constant,
    Container,
    Data,
    Instance,
    Reference,
    Scope,
    Value,
)

_MODEL_CODE = re.compile(r"fit|split|cross_val|train")
_MAX_CALL_DEPTH = 8
_MAX_UNROLLED_ITEMS = 12
# Inlining and unrolling stop when this budget of executed statements is spent, which keeps the cost linear.
_INITIAL_BUDGET = 3000
_BUDGET_PER_LINE = 10


def find_leaks(units: Sequence[SourceUnit]) -> list[Leak]:
    """Return the leaks in the code cells `units`, as if they ran in that order."""
    if not any(_MODEL_CODE.search(unit.text) for unit in units):
        return []
    detector = LeakDetector()
    interpreter = _Interpreter(detector)
    for unit in units:
        interpreter.execute_cell(unit)
    interpreter.execute_uncalled_functions()
    return detector.collect_leaks()


class _Interpreter(ExpressionEvaluator):
    def __init__(self, detector: LeakDetector) -> None:
        super().__init__(detector)
        self._detector = detector
        self._budget = _INITIAL_BUDGET
        self._call_stack: list[ast.AST] = []
        self._return_value: Value = None
        self._uncalled_functions: dict[ast.AST, Closure] = {}

    def execute_cell(self, unit: SourceUnit) -> None:
        self._budget += _BUDGET_PER_LINE * len(unit.lines)
        if unit.tree is None:
            self._invalidate_variables(unit.text)
        for statement in unit.tree.body if unit.tree else ():
            self.unit, self.scope, self._call_stack = unit, self.global_scope, []
            try:
                self._execute_statement(statement)
            except RecursionError:
                self._detector.is_complete = False

    def _invalidate_variables(self, source: str) -> None:
        """Forget what the unparsable cell `source` may have changed."""
        self._detector.is_complete &= "score" not in source
        variables = self.global_scope.variables
        for name in set(re.findall(r"\w+", source)):
            if isinstance(value := variables.get(name), Data):
                value.schema = Schema()
                if may_bind(source, name):
                    variables[name] = Data()

    def execute_uncalled_functions(self) -> None:
        """Analyse each function that no cell calls, with unrelated data for its required parameters."""
        self._detector.finish_training_scores()
        for node, closure in reversed(list(self._uncalled_functions.items())):
            if node in self._uncalled_functions and isinstance(node, ast.FunctionDef):
                self._call_stack = []
                try:
                    self.call_closure(closure, Call("", [], {}, Site(closure.unit, ast.Constant(None))))
                except RecursionError:
                    continue

    @override
    def call_closure(self, closure: Closure, call: Call) -> Value:
        node = closure.node
        self._uncalled_functions.pop(node, None)
        if isinstance(node, ast.ClassDef):
            instance = Instance(dict(closure.scope.variables))
            if isinstance(initializer := instance.attributes.get("__init__"), Closure):
                call.positional.insert(0, instance)
                self.call_closure(initializer, call)
            return instance
        if self._budget <= 0 or len(self._call_stack) >= _MAX_CALL_DEPTH or node in self._call_stack:
            self._detector.is_complete = False
            for argument in call.arguments:
                if isinstance(argument, Data):
                    argument.schema = Schema()  # the function may drop columns in place
            return None
        caller_state = self.unit, self.scope, self._return_value
        self.unit, self.scope, self._return_value = closure.unit, Scope(parent=closure.scope), None
        self._call_stack.append(node)
        self._budget -= 1
        self._bind_parameters(node.args, call)
        if isinstance(node, ast.Lambda):
            self._return_value = self.evaluate(node.body)
        else:
            self._execute_block(node.body)
        result = self._return_value
        self._call_stack.pop()
        self.unit, self.scope, self._return_value = caller_state
        return result

    @override
    def assign_target(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(id=name):
                (self.global_scope if name in self.scope.global_names else self.scope).variables[name] = value
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                for item_target, item in zip(targets, self._unpack(value, len(targets), target), strict=True):
                    self.assign_target(item_target, item)
            case ast.Starred():
                self.assign_target(target.value, None)
            case ast.Attribute():
                owner = self.evaluate(target.value)
                if isinstance(owner, Instance):
                    owner.attributes[target.attr] = value
                elif isinstance(owner, Data) and target.attr == "columns":
                    owner.schema = Schema()
                elif isinstance(owner, Data) and target.attr != "index":
                    set_item(owner, [Constant(target.attr)], value, has_indexer=False)
            case ast.Subscript():
                self._assign_item(target, value)

    def _assign_item(self, target: ast.Subscript, value: Value) -> None:
        owner, keys = self.evaluate(target.value), self.evaluate_keys(target)
        if isinstance(owner, Data):
            set_item(owner, keys, value, has_indexer(target))
            column = target.value.value if has_indexer(target) else target.value  # type: ignore[attr-defined]
            if isinstance(column, ast.Subscript):  # chained assignment
                self._assign_item(column, owner)
        elif isinstance(owner, Container) and not isinstance(key := keys[0], Slice):
            if owner.keys is not None and key in owner.keys:
                owner.items[owner.keys.index(key)] = value
            elif len(owner.items) < MAX_ITEM_COUNT:
                owner.items = [*owner.items, value]
                owner.keys = None if owner.keys is None else [*owner.keys, key]
                owner.is_exact = owner.is_exact and owner.keys is not None

    def _unpack(self, value: Value, count: int, target: ast.expr) -> list[Value]:
        if isinstance(value, Container) and len(value.items) >= count:
            return value.items[:count]
        if isinstance(value, Data) and value.kind == "table":
            # An unknown function that returns several arrays may have split its argument.
            site = Site(self.unit, target)
            return [take_subset(value.derive(), Subset(object(), 0, "filter", site)) for _ in range(count)]
        return [value.derive() if isinstance(value, Data) else Data() for _ in range(count)]

    def _bind_parameters(self, parameters: ast.arguments, call: Call) -> None:
        names = [parameter.arg for parameter in (*parameters.posonlyargs, *parameters.args)]
        keyword_names = [parameter.arg for parameter in parameters.kwonlyargs]
        defaults: dict[str, ast.expr | None] = dict(zip(keyword_names, parameters.kw_defaults, strict=True))
        defaults.update(zip(reversed(names), reversed(parameters.defaults), strict=False))
        arguments = dict(zip(names, call.positional, strict=False)) | call.keywords
        for name in (*names, *keyword_names):
            if name not in arguments:
                is_known = name in defaults and "**" not in arguments
                arguments[name] = self.evaluate(defaults[name]) if is_known else Data()
        if parameters.vararg:
            arguments[parameters.vararg.arg] = Container(call.positional[len(names) :])
        if parameters.kwarg:
            arguments[parameters.kwarg.arg] = None
        self.scope.variables.update(arguments)

    def _execute_block(self, statements: list[ast.stmt]) -> bool:
        """Execute `statements`, and return whether they always return from the function."""
        return any(self._execute_statement(statement) for statement in statements)

    def _execute_statement(self, node: ast.stmt) -> bool:
        self._budget -= 1
        match node:
            case ast.Expr():
                self.evaluate(node.value)
            case ast.Assign():
                value = self.evaluate(node.value)
                if value is None and isinstance(node.value, ast.Call | ast.Subscript | ast.Attribute):
                    value = Data()  # it may be a table from an unknown source
                for target in node.targets:
                    self.assign_target(target, value)
            case ast.AnnAssign(value=ast.expr()):
                self.assign_target(node.target, self.evaluate(node.value))
            case ast.AugAssign():
                operands = self.evaluate(node.target), self.evaluate(node.value)
                self.assign_target(node.target, self.apply_operator(*operands, node.op, node.value))
            case ast.Import() | ast.ImportFrom():
                self._execute_import(node)
            case ast.FunctionDef():
                closure = self.scope.variables[node.name] = Closure(node, self.unit, self.scope)
                if self.scope is self.global_scope:
                    self._uncalled_functions[node] = closure
            case ast.ClassDef():
                methods = [item for item in node.body if isinstance(item, ast.FunctionDef)]
                members = Scope({item.name: Closure(item, self.unit, self.scope) for item in methods})
                self.scope.variables[node.name] = Closure(node, self.unit, members)
            case ast.Return():
                value = self.evaluate(node.value)
                if self._return_value is None or not isinstance(value, Constant | None):
                    self._return_value = value
                return True
            case ast.If():
                return self._execute_branches(node)
            case ast.For():
                self._execute_loop(node)
            case ast.While():
                self._execute_block(node.body)
            case ast.With():
                for item in node.items:
                    value = self.evaluate(item.context_expr)
                    if item.optional_vars:
                        self.assign_target(item.optional_vars, value)
                return self._execute_block(node.body)
            case ast.Try():
                return self._execute_block([*node.body, *node.orelse, *node.finalbody])
            case ast.Global():
                self.scope.global_names.update(node.names)
            case ast.Delete():
                for target in node.targets:
                    if isinstance(target, ast.Subscript):
                        self._delete_item(target)
        return False

    def _delete_item(self, target: ast.Subscript) -> None:
        owner = self.evaluate(target.value)
        if isinstance(owner, Data):
            owner.overwrite(drop_columns(owner, self.evaluate(target.slice)))
        elif isinstance(owner, Container):
            owner.is_exact = False

    def _execute_import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            if isinstance(node, ast.ImportFrom):
                name = f"{node.module}.{alias.name}"
            else:
                name = alias.name if alias.asname else alias.name.partition(".")[0]
            self.scope.variables[alias.asname or alias.name.partition(".")[0]] = Reference(name)

    def _execute_branches(self, node: ast.If) -> bool:
        condition = self.evaluate(node.test)
        if isinstance(condition, Constant):
            return self._execute_block(node.body if condition.value else node.orelse)
        # The `else` branch must not see what the `if` branch assigns.
        variables = self.scope.variables
        targets = [target for item in node.body if isinstance(item, ast.Assign) for target in item.targets]
        names = [item.id for target in targets for item in ast.walk(target) if isinstance(item, ast.Name)]
        initial_values = {name: variables[name] for name in names if name in variables}
        has_returned = self._execute_block(node.body)
        branch_values = {name: variables[name] for name in initial_values}
        variables.update(initial_values)
        has_returned &= self._execute_block(node.orelse)
        for name, value in branch_values.items():
            if variables[name] is initial_values[name]:
                is_ambiguous = isinstance(value, Constant) and isinstance(initial_values[name], Constant)
                variables[name] = None if is_ambiguous else value
        return has_returned

    def _execute_loop(self, node: ast.For) -> None:
        items = get_items(self.evaluate(node.iter), Site(self.unit, node.iter))
        for index, item in enumerate(items):
            is_last = index == _MAX_UNROLLED_ITEMS or self._budget <= 0
            # The last iteration stands for the remaining items.
            self.assign_target(node.target, None if is_last and isinstance(item, Constant) else item)
            self._execute_block(node.body)
            if is_last:
                break
