"""The expressions that may have raised an exception or warning, and the decorator for rules about them."""

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

from .code_region import CodeRegion, find_nodes_on_line
from .context import AnalysisContext
from .dataflow import Statement
from .descriptions import describe_value
from .exception import ExceptionInfo, WarningInfo
from .expression import Expression
from .fact import Fact, Fix
from .messages import Message, join_messages
from .rule import Trigger, rule
from .syntax import walk

type FailureRule = Callable[[Failure], Fact | None]

_MAX_EXPRESSION_COUNT = 400
_ANY_NAME = r"\w*"
_OPERATION_NODES = (ast.Call, ast.Subscript, ast.Attribute, ast.BinOp, ast.Compare, ast.UnaryOp)
_TRANSPARENT_CALLS = frozenset({"print", "display", "format", "str", "repr"})
# The id of the rule that explained the diagnostic of a context. Later failure rules then yield nothing.
_EXPLAINING_RULES: WeakKeyDictionary[AnalysisContext, str] = WeakKeyDictionary()


@dataclass(frozen=True)
class Failure:
    """An exception or warning, seen from one stack frame. `match` is that of the rule's pattern."""

    context: AnalysisContext
    diagnostic: ExceptionInfo | WarningInfo
    region: CodeRegion
    match: re.Match[str]

    @property
    def message(self) -> str:
        return self.diagnostic.message

    @property
    def numbers(self) -> list[int]:
        """The integers in `message`."""
        return [int(digits) for digits in re.findall(r"(?<![\w.])\d{1,15}(?![\w]|\.\d)", self.message)]

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        """The shapes that `message` prints in parentheses."""
        matches = re.findall(r"\((\d{1,15},(?: ?\d{1,15},?)*+)\)", self.message)
        return [tuple(map(int, re.findall(r"\d+", match))) for match in matches]

    @cached_property
    def outer(self) -> Failure:
        """The same failure, seen from the outermost frame."""
        return replace(self, region=self.diagnostic.regions[-1])

    @cached_property
    def statement(self) -> Statement | None:
        return self._find_statement(self.region.line) if self.diagnostic.line else None

    def _find_statement(self, line: int) -> Statement | None:
        if (cell := self.region.code.cell) is None:
            return None
        statement = self.context.graph.executed.find_statement(cell, line)
        is_unchanged = statement and statement.unit.text == self.region.code.text
        return statement if is_unchanged else self.context.graph.find_statement(cell, line)

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        tree = self.region.code.tree
        return (
            find_nodes_on_line(tree, self.region.line)
            if tree and self.diagnostic.line
            else [*self.region.nodes]
        )

    @cached_property
    def expressions(self) -> list[Expression]:
        """All expressions of the statement in pre-order, or of the cell if the line is unknown."""
        nodes = [node for node in walk(self._nodes) if isinstance(node, ast.expr)][:_MAX_EXPRESSION_COUNT]
        return [*map(self.wrap_node, nodes)]

    def wrap_node(self, node: ast.expr) -> Expression:
        statement = self.statement or self._find_statement(node.lineno)
        return Expression(self.context, node, self.region.code, statement, self.region)

    @cached_property
    def candidates(self) -> list[Expression]:
        """The operations that may have failed, outermost first. With the kernel's frame there is one."""
        functions = {getattr(item.node, "func", None) for item in self.expressions}
        indexers = {getattr(item.node, "value", None) for item in self.expressions if item.is_indexer}
        operations = [
            item
            for item in self.expressions
            if isinstance(item.node, _OPERATION_NODES) and item.node not in indexers
        ]
        if source := self.region.frame and self.region.frame.expression:
            # The position of a method call in a multiline chain starts at the method's name.
            exact = [item for item in operations if item.source == source]
            suffixed = [item for item in operations if "\n" in item.source and item.source.endswith(source)]
            if matches := exact[:1] or suffixed[-1:]:
                return matches
        operations = [
            item for item in operations if item.node not in functions and item.name not in _TRANSPARENT_CALLS
        ]
        on_line = [item for item in operations if self.region.line in _get_reported_lines(item.node)]
        return on_line if on_line and self.diagnostic.line else operations

    def find_unique(self, predicate: Callable[[Expression], object]) -> Expression | None:
        """Return the only one of `candidates` that satisfies `predicate`."""
        matches = {item.source: item for item in self.candidates if predicate(item)}
        return next(iter(matches.values())) if len(matches) == 1 else None

    def find_call(self, pattern: str = _ANY_NAME) -> Expression | None:
        """Return the candidate call whose name matches `pattern` and that encloses all other matches."""
        calls = [item for item in self.candidates if item.is_call and re.fullmatch(pattern, item.name)]
        nested = set(walk([calls[0].node])) if calls else set()
        if pattern == _ANY_NAME and calls:
            # A call among the arguments is as likely to have failed as the call that encloses it.
            arguments = [item.node for item in calls[0].inputs if item is not calls[0].receiver]
            nested -= {call.node for call in calls if not call.name[:1].isupper()} & set(walk(arguments))
        return calls[0] if calls and all(call.node in nested for call in calls) else None

    def find_attribute(self, name: str) -> Expression | None:
        """Return the access to the attribute `name` that failed."""
        accesses = [item for item in self.expressions if getattr(item.node, "attr", None) == name]
        if len({item.source for item in accesses}) > 1:
            accesses = [
                item for item in accesses if any(item.node is other.node for other in self.candidates)
            ]
        return accesses[0] if len({item.source for item in accesses}) == 1 else None

    def find_enclosing_call(self, function: Expression) -> Expression | None:
        """Return the call whose callee is `function`."""
        return next(
            (item for item in self.expressions if getattr(item.node, "func", None) is function.node), None
        )

    @cached_property
    def inputs(self) -> list[Expression]:
        """The receivers and arguments of the outermost candidates, with list literals expanded."""
        inputs = [item for candidate in self.candidates for item in candidate.inputs]
        if self.assignment and isinstance(self._nodes[0], ast.AugAssign):
            inputs = [*self.assignment, *inputs]
        inputs = [
            element
            for item in inputs
            for element in (item, *(item.operands if isinstance(item.node, ast.List | ast.Tuple) else ()))
        ]
        # An operand such as `df` in `df['a'].mean()` is not an input of the operation that failed.
        selections = [item for item in inputs if isinstance(item.node, ast.Subscript | ast.Attribute)]
        inner_nodes = {node for item in selections for node in walk([item.node]) if node is not item.node}
        return [item for item in inputs if item.node not in inner_nodes]

    @cached_property
    def assignment(self) -> tuple[Expression, Expression] | None:
        """The target and value of the statement, if it is an assignment."""
        match self._nodes:
            case [ast.Assign(targets=[target], value=value) | ast.AugAssign(target=target, value=value)]:
                return self.wrap_node(target), self.wrap_node(value)
        return None


def _get_reported_lines(node: ast.expr) -> tuple[int | None, ...]:
    """Return the lines that a traceback can show for a failure of `node`."""
    function = getattr(node, "func", node)
    return (function.end_lineno,) if isinstance(function, ast.Attribute) else (node.lineno,)


def failure_rule(
    rule_id: str,
    pattern: str,
    *,
    trigger: Trigger = "exception",
    priority: int = 25,
    is_fallback: bool = False,
) -> Callable[[FailureRule], FailureRule]:
    """Register a rule for diagnostics whose "Name: message" matches `pattern`. The first cause wins."""

    def register(explain: FailureRule) -> FailureRule:
        @rule(rule_id, trigger, "cause", priority=priority, is_fallback=is_fallback)
        def find_facts(context: AnalysisContext) -> Iterator[Fact]:
            diagnostic = context.warning if trigger == "warning" else context.exception
            if diagnostic is None or _EXPLAINING_RULES.get(context, rule_id) != rule_id:
                return
            match = re.search(pattern, f"{diagnostic.name}: {diagnostic.message}", re.DOTALL)
            if match and (fact := explain(Failure(context, diagnostic, diagnostic.region, match))):
                _EXPLAINING_RULES[context] = rule_id
                yield fact

        return explain

    return register


def is_explained(context: AnalysisContext) -> bool:
    """Return whether a failure rule has given the cause of the diagnostic of `context`."""
    return context in _EXPLAINING_RULES


def create_message(key: str, /, **parameters: object) -> Message:
    """Return a `Message` in which each `Expression` parameter is rendered as code."""
    return Message(key, **{name: _unwrap_value(value) for name, value in parameters.items()})


def _unwrap_value(value: object) -> object:
    if isinstance(value, list):
        return [*map(_unwrap_value, value)]
    return value.node if isinstance(value, Expression) else value


def create_fact(
    *sentences: Message | None, subject: Expression | None = None, fix: Fix | None = None
) -> Fact:
    """Return the fact that consists of those `sentences` that are not None."""
    return Fact(join_messages(*filter(None, sentences)), subject=subject.code if subject else "", fix=fix)


def describe_definition(expression: Expression | None) -> Message | None:
    """Return where and how the variable `expression` was assigned, or None if that is unknown."""
    definition = expression.definition if expression else None
    if definition is None or isinstance(definition.node, ast.List | ast.Dict):
        return None
    if not definition.code or definition.code.endswith("(…)"):
        return None
    return create_message("data.definition", name=expression, location=definition.location, value=definition)


def describe_expression(expression: Expression | None) -> Message | None:
    """Return "`x` is …" without any data value, or None if the value of `expression` is unknown."""
    if expression is None or expression.value is None or isinstance(expression.node, ast.List | ast.Tuple):
        return None
    description = describe_value(replace(expression.value, scalar="", columns=None))
    return create_message("data.description", name=expression, description=description)
