"""An AST node together with its statement, and an index of all such nodes in a notebook."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from ..context import AnalysisContext
from ..dataflow import NotebookGraph, Operation, Statement
from ..dataflow.operation import evaluate_literal
from ..fact import Fact, Fix
from ..fixes import get_source, replace_nodes
from ..location import Location
from ..messages import Message
from ..rule import ContextRule, rule
from ..runtime_values import Value
from ..selected_statements import get_statement_location
from ..syntax import walk

# The `Fact.kind` of a statement that fails to change `Fact.subject`, and so is in no backward slice.
LOST_EFFECT_KIND = "lost-effect"
_MAX_FOLLOWED_DEFINITIONS = 8
_MAX_SCANNED_STATEMENTS = 200

type _NodeIndex = dict[type | str, list[tuple[Statement, ast.AST]]]

_indexes: WeakKeyDictionary[NotebookGraph, _NodeIndex] = WeakKeyDictionary()


def mistake_rule(
    rule_id: str, summary: str, example: str, kind: str = ""
) -> Callable[[ContextRule], ContextRule]:
    """Register a rule with the trigger "notebook" and the role "mistake"."""
    return rule(rule_id, "notebook", "mistake", summary=summary, example=example, kind=kind)


def get_callee_name(node: ast.AST | None) -> str:
    """Return the last component of the name that `node` calls, or "" if `node` is not such a call."""
    match node:
        case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)):
            return name
    return ""


def is_constant(node: ast.AST) -> bool:
    """Return whether `node` is a string or number literal."""
    return isinstance(node, ast.Constant) and type(node.value) in (str, int, float)


@dataclass(frozen=True, slots=True)
class Site:
    """The occurrence of `node` in `statement`. Cells with equal source share their nodes."""

    context: AnalysisContext
    statement: Statement
    node: ast.AST

    def with_node(self, node: ast.AST) -> Site:
        return Site(self.context, self.statement, node)

    def with_statement(self, statement: Statement, node: ast.AST | None = None) -> Site:
        return Site(self.context, statement, node or statement.node)

    @property
    def type_name(self) -> str:
        """The qualified type of the expression, or "" if it is unknown."""
        return self.context.resolver.infer_type(self.statement, self.node)

    @property
    def reference(self) -> str:
        """The qualified name of the module, class or function that the expression refers to, or ""."""
        return self.context.graph.resolve_reference(self.statement, self.node)

    @property
    def value(self) -> Value | None:
        return self.context.resolver.get_value(self.statement, self.node)

    @property
    def operation(self) -> Operation | None:
        return self.context.resolver.resolve_operation(self.statement, self.node)

    @property
    def literal(self) -> object:
        """The value of a literal, or of an unmodified variable that was assigned one; else None."""
        name, graph = getattr(self.node, "id", ""), self.context.graph
        if name and graph.find_reaching_mutations(self.statement, name, limit=1):
            return None
        node = self.follow_definitions().node
        return evaluate_literal(node) if isinstance(node, ast.expr) else None

    @property
    def source(self) -> str:
        return get_source(self.statement.unit, self.node)

    @property
    def location(self) -> Location:
        return get_statement_location(self.statement)

    @property
    def parent(self) -> ast.AST:
        """The expression that directly contains `node`, or else the statement's node."""
        for candidate in self.statement.expressions:
            if any(child is self.node for child in ast.iter_child_nodes(candidate)):
                return candidate
            if isinstance(candidate, ast.Call) and any(
                item.value is self.node for item in candidate.keywords
            ):
                return candidate
        return self.statement.node

    @property
    def receiver(self) -> Site | None:
        """The object of a method call, attribute or subscript."""
        match self.node:
            case (
                ast.Call(func=ast.Attribute(value=node))
                | ast.Attribute(value=node)
                | ast.Subscript(value=node)
            ):
                return self.with_node(node)
        return None

    @property
    def assigned_name(self) -> str:
        """The variable to which the statement assigns the whole expression, or ""."""
        names = self.statement.definitions
        return next((name for name in names if self.statement.get_assigned_value(name) is self.node), "")

    @property
    def loop(self) -> Statement | None:
        """The innermost `for` or `while` statement of the same scope that encloses the statement."""
        parent = self.statement.parent
        while parent and parent is not self.statement.scope:
            if isinstance(parent.node, ast.For | ast.While):
                return parent
            parent = parent.parent
        return None

    def get_argument(self, index: int | None, *keywords: str) -> Site | None:
        """Return the call's argument with one of `keywords`, or else the positional one at `index`."""
        if not isinstance(self.node, ast.Call):
            return None
        nodes = [item.value for item in self.node.keywords if item.arg in keywords]
        nodes += [] if index is None else self.node.args[index : index + 1]
        return self.with_node(nodes[0]) if nodes else None

    def get_literal_argument(self, index: int | None, *keywords: str) -> object:
        argument = self.get_argument(index, *keywords)
        return argument.literal if argument else None

    def find_definition(self) -> Statement | None:
        """Return the only reaching definition, if the expression is a variable."""
        if not isinstance(self.node, ast.Name) or self.node in self.statement.summary.shadowed:
            return None
        definitions = self.context.graph.find_reaching_definitions(self.statement, self.node.id)
        return definitions[0] if len(definitions) == 1 else None

    def find_assigned_value(self) -> Site | None:
        """Return the expression that the variable's only reaching definition assigns to it."""
        definition = self.find_definition()
        node = definition.get_assigned_value(getattr(self.node, "id", "")) if definition else None
        return self.with_statement(definition, node) if definition and node else None

    def follow_definitions(self) -> Site:
        """Return the expression that a variable was assigned, transitively; `self` if there is none."""
        site = self
        for _ in range(_MAX_FOLLOWED_DEFINITIONS):
            if (assigned := site.find_assigned_value()) is None:
                break
            site = assigned
        return site

    def find_only_caller(self) -> Site | None:
        """Return the call of the function that encloses the statement, if the notebook has exactly one."""
        scope = self.statement.scope
        calls = (
            list(iter_sites(self.context, scope.node.name))
            if scope and isinstance(scope.node, ast.FunctionDef)
            else []
        )
        return calls[0] if len(calls) == 1 else None

    def follow_parameter(self) -> Site:
        """Return the argument that the only caller passes, if the expression is a parameter; else `self`."""
        caller = self.find_only_caller() if self.find_definition() is self.statement.scope else None
        operation = caller.operation if caller else None
        argument = operation.arguments.get(getattr(self.node, "id", "")) if operation else None
        return caller.with_node(argument) if caller and argument else self

    def iter_later_uses(self, name: str) -> Iterator[Statement]:
        """Yield the later statements of the same scope that read `name`, until it is rebound."""
        start, scope = self.statement.index + 1, self.statement.scope
        for statement in self.context.graph.all_statements[start : start + _MAX_SCANNED_STATEMENTS]:
            if statement.scope is scope:
                if name in statement.uses or name in statement.indirect_uses:
                    yield statement
                if name in statement.definitions:
                    return

    def contains_call(self, *names: str) -> bool:
        return any(get_callee_name(node) in names for node in walk([self.node]))

    def build_fix(self, text: str) -> Fix | None:
        """Return the cell with `node` replaced by `text`."""
        return replace_nodes(self.statement.unit, (self.node, text))

    def build_finding(
        self,
        key: str,
        /,
        fix: Fix | None = None,
        subject: str = "",
        is_heuristic: bool = False,
        **parameters: object,
    ) -> Fact:
        """Return a fact that quotes the statement. The template `key` also gets `code` and `subject`."""
        message = Message(key, **{"code": self.node, "subject": subject} | parameters)
        unit, node = self.statement.unit, self.statement.node
        return self.context.quote_statement(
            message, unit, node, fix=fix, subject=subject, is_heuristic=is_heuristic
        )


def _get_index(graph: NotebookGraph) -> _NodeIndex:
    """Return the nodes of `graph` by node type, and its calls also by callee name."""
    if (index := _indexes.get(graph)) is None:
        index = _indexes[graph] = defaultdict(list)
        for statement in graph.all_statements:
            for node in (statement.node, *statement.expressions):
                index[type(node)].append((statement, node))
                if type(node) is ast.Call:
                    index[get_callee_name(node)].append((statement, node))
    return index


def iter_sites(context: AnalysisContext, *keys: type | str) -> Iterator[Site]:
    """Yield, in statement order, the nodes whose type or callee name is one of `keys`."""
    index = _get_index(context.graph)
    matches = [match for key in keys for match in index.get(key, ())]
    matches.sort(key=lambda match: match[0].index)
    return (Site(context, statement, node) for statement, node in matches)
