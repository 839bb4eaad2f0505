"""An expression in the user's code, with its value, its operands and the expressions it derives from."""

import ast
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from .code_region import CodeRegion, get_location
from .context import AnalysisContext
from .dataflow import NotebookGraph, Operation, Statement
from .dataflow.operation import evaluate_literal
from .fact import Fix
from .fixes import get_source, replace_nodes
from .location import Location
from .messages import format_code
from .runtime_values import Value
from .syntax import SourceUnit, get_root_name, walk

_MAX_LINEAGE_LENGTH = 40
_INDEXERS = frozenset({"loc", "iloc", "at", "iat"})
_AXIS_ATTRIBUTES = frozendict(index=0, columns=1)
_DESCRIPTOR_TYPES = frozenset({"property", "getset_descriptor", "Accessor", "AxisProperty"})
# Methods whose result derives from their first argument instead of their receiver.
_ESTIMATOR_METHODS = frozenset(
    {"transform", "fit_transform", "predict", "predict_proba", "decision_function", "fit_predict"}
)
_PRIMARY_NODES = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.List, ast.ListComp)


@dataclass(frozen=True, eq=False)
class Expression:
    """`statement` is None outside a cell. `region` is set if a stack frame was executing the statement."""

    context: AnalysisContext
    node: ast.expr
    unit: SourceUnit
    statement: Statement | None = None
    region: CodeRegion | None = None

    def wrap_node(self, node: ast.expr) -> Expression:
        """Return the expression for another `node` of the same statement."""
        return replace(self, node=node)

    @property
    def source(self) -> str:
        return get_source(self.unit, self.node)

    @property
    def primary_source(self) -> str:
        """`source`, parenthesized if an attribute access or subscript would otherwise bind to a part."""
        return self.source if isinstance(self.node, _PRIMARY_NODES) else f"({self.source})"

    @property
    def code(self) -> str:
        return format_code(self.node)

    @property
    def location(self) -> Location | None:
        return get_location(self.unit, self.node.lineno)

    @property
    def graph(self) -> NotebookGraph:
        """The graph that contains `statement`."""
        graph, index = self.context.graph, self.statement.index if self.statement else 0
        return graph if graph.all_statements[index : index + 1] == [self.statement] else graph.executed

    @cached_property
    def operation(self) -> Operation | None:
        return self.context.resolver.resolve_operation(self.statement, self.node) if self.statement else None

    @property
    def reference(self) -> str:
        """The qualified name of the module, class or function that the expression refers to."""
        return self.graph.resolve_reference(self.statement, self.node) if self.statement else ""

    @property
    def is_call(self) -> bool:
        return isinstance(self.node, ast.Call)

    @property
    def is_indexer(self) -> bool:
        """Whether this is a subscript through `loc`, `iloc`, `at` or `iat`."""
        return isinstance(self.node, ast.Subscript) and self.name in _INDEXERS

    @cached_property
    def name(self) -> str:
        """The function, method, attribute or indexer name; "__getitem__" for a plain subscript."""
        match self.node:
            case ast.Call(func=ast.Name(id=name)):
                is_imported = self.operation and self.operation.receiver is None
                return (
                    self.operation.spelled_name.rpartition(".")[2] if self.operation and is_imported else name
                )
            case ast.Call(func=ast.Attribute(attr=name)) | ast.Attribute(attr=name):
                return name
            case ast.Subscript(value=owner):
                return name if (name := getattr(owner, "attr", "")) in _INDEXERS else "__getitem__"
        return ""

    @cached_property
    def receiver(self) -> Expression | None:
        """The object of a method call, attribute access or subscript. A module or class is not one."""
        match self.node:
            case ast.Subscript(value=ast.Attribute(value=owner)) if self.is_indexer:
                return self.wrap_node(owner)
            case (
                ast.Call(func=ast.Attribute(value=owner))
                | ast.Attribute(value=owner)
                | ast.Subscript(value=owner)
            ):
                receiver = self.wrap_node(owner)
                return None if receiver.reference else receiver
        return None

    @cached_property
    def operands(self) -> list[Expression]:
        """The positional arguments of a call, the keys of a subscript, or the operands of an operator."""
        match self.node:
            case (
                ast.Call(args=nodes)
                | ast.Subscript(slice=ast.Tuple(elts=[_, *_] as nodes))
                | ast.List(elts=nodes)
                | ast.Tuple(elts=nodes)
                | ast.BoolOp(values=nodes)
            ):
                pass
            case ast.Subscript(slice=node) | ast.UnaryOp(operand=node):
                nodes = [node]
            case ast.BinOp(left=left, right=right):
                nodes = [left, right]
            case ast.Compare(left=left, comparators=comparators):
                nodes = [left, *comparators]
            case _:
                nodes = []
        return [*map(self.wrap_node, nodes)]

    @cached_property
    def keywords(self) -> dict[str, Expression]:
        return {item.arg or "**": self.wrap_node(item.value) for item in getattr(self.node, "keywords", ())}

    def get_argument(self, index: int | None, *names: str) -> Expression | None:
        """Return the keyword argument with one of `names`, or else the positional argument at `index`."""
        positional = self.operands[index] if index is not None and index < len(self.operands) else None
        return next((self.keywords[name] for name in names if name in self.keywords), positional)

    def get_parameter(self, parameter: str) -> Expression | None:
        """Return the argument that `operation` binds to the canonical name `parameter`."""
        node = self.operation.arguments.get(parameter) if self.operation else None
        return self.wrap_node(node) if node else None

    @property
    def inputs(self) -> list[Expression]:
        """The receiver and all arguments."""
        return [*filter(None, [self.receiver]), *self.operands, *self.keywords.values()]

    def iter_descendants(self) -> Iterator[Expression]:
        """Yield this expression and its subexpressions in pre-order."""
        return (self.wrap_node(node) for node in walk([self.node]) if isinstance(node, ast.expr))

    @cached_property
    def value(self) -> Value | None:
        """The value when the statement ran. It has a profile only if the data has not changed since."""
        resolved = self.statement and self.context.resolver.resolve(self.statement, self.node)
        value = (
            self.region.get_value(self.node) if self.region and (self.region.frame or not resolved) else None
        )
        if value and value.type not in _DESCRIPTOR_TYPES and not (resolved and resolved.value.profile):
            is_global = self.statement and self.statement.scope is None
            return value if not is_global or self._is_current() else replace(value, profile=None)
        return resolved.value if resolved and resolved.value.type not in _DESCRIPTOR_TYPES else None

    def _is_current(self) -> bool:
        name = get_root_name(self.node)
        return bool(self.statement and name and self.context.resolver.is_current(self.statement, name))

    @property
    def type_name(self) -> str:
        return self.value.type if self.value else ""

    @property
    def shape(self) -> tuple[int, ...] | None:
        return tuple(self.value.shape) if self.value and self.value.shape is not None else None

    @property
    def length(self) -> int | None:
        if isinstance(self.node, ast.Attribute) and self.name in _AXIS_ATTRIBUTES and self.receiver:
            shape, axis = self.receiver.shape, _AXIS_ATTRIBUTES[self.name]
            return shape[axis] if shape and axis < len(shape) else None
        return self.shape[0] if self.shape else self.value.length if self.value else None

    @cached_property
    def literal(self) -> object:
        """The value of a literal, or of a variable that was assigned one and not mutated; else None."""
        expression = self
        if isinstance(self.node, ast.Name):
            if self.definition is None or self.mutations:
                return None
            expression = self.definition
        if expression.operator is ast.Add and all(
            isinstance(item.node, ast.Name | ast.List) for item in expression.operands
        ):
            left, right = (item._evaluate_list() for item in expression.operands)
            return None if left is None or right is None else left + right
        return evaluate_literal(expression.node)

    def _evaluate_list(self) -> list[object] | None:
        value = None if self.mutations else evaluate_literal(self.resolved.node)
        return value if isinstance(value, list) else None

    @cached_property
    def mutations(self) -> list[Statement]:
        """For a variable, the statements that changed it in place since its assignment, nearest first."""
        is_variable = self.statement and isinstance(self.node, ast.Name)
        return (
            self.graph.find_reaching_mutations(self.statement, self.code)
            if self.statement and is_variable
            else []
        )

    def iter_mutating_calls(self) -> Iterator[Expression]:
        """Yield the method calls on this variable in `mutations`."""
        for statement in self.mutations:
            calls = (create_expression(self.context, statement, node) for node in statement.expressions)
            yield from (
                call for call in calls if call.is_call and call.receiver and call.receiver.code == self.code
            )

    @property
    def function(self) -> Expression:
        """The callee of this call."""
        assert isinstance(self.node, ast.Call)
        return self.wrap_node(self.node.func)

    @property
    def operator(self) -> type[ast.AST] | None:
        """The class of the unary, binary or boolean operator."""
        return type(self.node.op) if isinstance(self.node, ast.BinOp | ast.UnaryOp | ast.BoolOp) else None

    @property
    def labels(self) -> list[object]:
        """`literal` as a list, so that `'a'` equals `['a']`."""
        literal = self.literal
        return list(literal) if isinstance(literal, list | tuple) else [] if literal is None else [literal]

    @cached_property
    def defining_statement(self) -> Statement | None:
        """For a variable, the only statement whose assignment reaches it."""
        statement, node = self.statement, self.node
        if not (statement and isinstance(node, ast.Name)) or node in statement.summary.shadowed:
            return None
        definitions = self.graph.find_reaching_definitions(statement, node.id)
        is_unique = len(definitions) == 1 and not self.graph.has_loop_carried_write(statement, node.id)
        return definitions[0] if is_unique else None

    @cached_property
    def definition(self) -> Expression | None:
        """For a variable, the expression whose whole value was assigned to it."""
        statement = self.defining_statement
        node = statement and statement.get_assigned_value(getattr(self.node, "id", ""))
        return create_expression(self.context, statement, node) if statement and node else None

    @cached_property
    def unpacking(self) -> tuple[Expression, list[str]] | None:
        """For a variable that was unpacked from a call, that call and the names of all targets."""
        match statement := self.defining_statement:
            case Statement(node=ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Call() as call)):
                return create_expression(self.context, statement, call), [*map(format_code, targets)]
        return None

    @property
    def resolved(self) -> Expression:
        """`definition` if there is one, else this expression."""
        return self.definition or self

    @cached_property
    def lineage(self) -> list[Expression]:
        """This expression, then the chain of expressions that its data comes from, through variables."""
        chain = [self]
        while len(chain) < _MAX_LINEAGE_LENGTH and (upstream := chain[-1]._find_upstream()):
            chain.append(upstream)
        return chain

    def find_step(self, *names: str) -> Expression | None:
        """Return the nearest call or attribute in `lineage` that has one of `names`."""
        return next((step for step in self.lineage if step.name in names), None)

    def _find_upstream(self) -> Expression | None:
        if self.unpacking and self.code in self.unpacking[1]:
            call, targets = self.unpacking
            is_split = call.name == "train_test_split" and len(targets) == 2 * len(call.operands)
            return call.operands[targets.index(self.code) // 2] if is_split else None
        if isinstance(self.node, ast.Name):
            return self.definition
        if self.receiver and self.name not in _ESTIMATOR_METHODS:
            return self.receiver
        is_opaque = self.operation and self.operation.function  # a notebook function can return anything
        return None if is_opaque or isinstance(self.node, ast.List | ast.Tuple) else self.get_argument(0)

    def iter_following_expressions(self) -> Iterator[Expression]:
        """Yield the other expressions of the cell, from this statement on. A fault may recur in them."""
        line = self.statement.line if self.statement else 0
        for node in walk(self.unit.tree.body if self.unit.tree else ()):
            if isinstance(node, ast.expr) and node is not self.node and node.lineno >= line:
                yield Expression(self.context, node, self.unit)

    @property
    def is_read_again(self) -> bool:
        """Whether the cell has another read of this expression from this statement on."""
        return any(
            type(item.node) is type(self.node)
            and not isinstance(getattr(item.node, "ctx", None), ast.Store)
            and item.code == self.code
            for item in self.iter_following_expressions()
        )

    def create_keyword_fix(self, keyword: str, value: str, names: Container[str]) -> Fix | None:
        """Return the cell with `keyword=value` in this call and later calls of `names` on the same data."""
        subject = self.inputs[0].code
        calls = [
            item
            for item in self.iter_following_expressions()
            if item.is_call
            and item.name in names
            and keyword not in item.keywords
            and subject in [argument.code for argument in item.inputs[:2]]
        ]
        return self.create_fix(
            self.format_call({keyword: value}),
            *((item, item.format_call({keyword: value})) for item in calls),
        )

    def create_fix(self, source: str, *others: tuple[Expression, str]) -> Fix | None:
        """Return the cell with this expression replaced by `source`, unless it was edited since it ran."""
        cell = self.unit.cell
        if cell is None or self.context.selection.cells[cell.number - 1].source != self.unit.text:
            return None
        return replace_nodes(self.unit, (self.node, source), *((item.node, text) for item, text in others))

    def format_call(
        self,
        keywords: Mapping[str, str | None] = frozendict(),
        *,
        name: str = "",
        arguments: list[str] | None = None,
    ) -> str:
        """Return the source of this call with another `name`, `arguments` or `keywords`; None removes one."""
        function = self.function.source
        function = function.removesuffix(self.name) + name if name else function
        sources = {key: argument.source for key, argument in self.keywords.items()} | dict(keywords)
        items = [item.source for item in self.operands] if arguments is None else arguments
        named = [f"**{text}" if key == "**" else f"{key}={text}" for key, text in sources.items() if text]
        return f"{function}({', '.join([*items, *named])})"


def create_statement_fix(
    context: AnalysisContext, statement: Statement, node: ast.AST, source: str
) -> Fix | None:
    """Return the cell of `statement` with `node` replaced by `source`, unless it was edited since it ran."""
    is_current = context.selection.cells[statement.cell.number - 1].source == statement.unit.text
    return replace_nodes(statement.unit, (node, source)) if is_current else None


def create_expression(context: AnalysisContext, statement: Statement, node: ast.expr) -> Expression:
    """Return the expression for `node` in `statement`."""
    return Expression(context, node, statement.unit, statement)
