"""Per-cell summaries: the names that each statement defines, uses, mutates and deletes."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal
from weakref import WeakKeyDictionary

from ..libraries import load_tables
from ..syntax import (
    Comprehension,
    Function,
    SourceUnit,
    get_header_nodes,
    get_imported_name,
    get_local_names,
    is_in_place,
    walk,
)

type MutationKind = Literal["item", "attribute", "inplace", "method", "argument", "function"]
# The index of a compound statement in its cell, and the label of one of its conditional blocks.
type Block = tuple[int, str]

_ExpressionScope = ast.Lambda | Comprehension
_NAMESPACE_MAGIC = re.compile(r"\s*%(?:run|pylab|load|loadpy|import|aimport|store\s+-r\s*$)(?![\w.])")
_NAMESPACE_FUNCTIONS = frozenset({"exec", "execfile", "globals", "locals", "vars", "get_ipython"})
_VIEW_ATTRIBUTES = frozenset({"loc", "iloc", "at", "iat", "ix"})


@dataclass(frozen=True, slots=True)
class Mutation:
    """An in-place change to the object bound to `name`."""

    name: str
    kind: MutationKind
    node: ast.expr  # the assignment target or the call
    key: str = ""  # the constant string subscript that is changed, such as a column label
    alias: str = ""  # the name in the source, if the change reaches `name` through an alias


@dataclass(eq=False, slots=True)
class StatementSummary:
    """The syntactic effects of one statement, excluding its nested blocks."""

    node: ast.stmt
    parent: int | None
    scope: int | None  # the index of the enclosing `def` or `class`
    blocks: tuple[Block, ...]
    expressions: list[ast.expr] = field(default_factory=list)  # in pre-order
    shadowed: set[ast.AST] = field(default_factory=set)  # names local to a comprehension or lambda
    definitions: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    deletions: tuple[str, ...] = ()
    mutations: list[Mutation] = field(default_factory=list)
    calls: list[tuple[str, ast.Call]] = field(default_factory=list)  # calls of a plain name
    labels: frozenset[str] = frozenset()  # strings, attributes and keywords, which may name a column
    has_unknown_definitions: bool = False
    end: int = 0  # the index after the last nested statement
    # The remaining fields describe the body of a `def`, `class` or assigned lambda.
    local_names: frozenset[str] = frozenset()
    free_names: tuple[str, ...] = ()
    global_definitions: tuple[str, ...] = ()
    body_mutations: tuple[Mutation, ...] = ()  # of parameters and free names


_summaries: WeakKeyDictionary[ast.Module, list[StatementSummary]] = WeakKeyDictionary()


def summarize_unit(unit: SourceUnit) -> Sequence[StatementSummary]:
    """Return a summary of every statement in `unit`, in source order. It is cached with the tree."""
    if unit.tree is None:
        return ()
    if (summaries := _summaries.get(unit.tree)) is None:
        summaries = _summaries[unit.tree] = _build_summaries(unit, unit.tree)
    return summaries


def _build_summaries(unit: SourceUnit, tree: ast.Module) -> list[StatementSummary]:
    summaries: list[StatementSummary] = []
    pending = [StatementSummary(node, None, None, ()) for node in reversed(tree.body)]
    while pending:
        summary, index = pending.pop(), len(summaries)
        summaries.append(summary)
        summary.end = index + 1
        _collect_effects(summary)
        if isinstance(summary.node, ast.Pass) and _NAMESPACE_MAGIC.match(unit.lines[summary.node.lineno - 1]):
            summary.has_unknown_definitions = True
        if not (hasattr(summary.node, "body") or isinstance(summary.node, ast.Match)):
            continue
        is_scope = isinstance(summary.node, Function | ast.ClassDef)
        for label, body in reversed(list(_iter_blocks(summary.node))):
            blocks = (*summary.blocks, (index, label)) if label else summary.blocks
            scope, blocks = (index, ()) if is_scope else (summary.scope, blocks)
            pending += (StatementSummary(node, index, scope, blocks) for node in reversed(body))
    for index, summary in reversed(list(enumerate(summaries))):
        if summary.parent is not None:
            summaries[summary.parent].end = max(summaries[summary.parent].end, summary.end)
        if isinstance(summary.node, Function | ast.ClassDef):
            _summarize_body(
                summary, [inner for inner in summaries[index : summary.end] if inner.scope == index]
            )
    if unit.text.lstrip().startswith("%%timeit"):  # `%%timeit` runs its body in a function.
        for summary in summaries:
            summary.blocks = ((-1, "timeit"), *summary.blocks)
    return summaries


def _iter_blocks(node: ast.stmt) -> Iterator[tuple[str, list[ast.stmt]]]:
    """Yield the blocks of `node`. The label is empty for a block that always runs."""
    match node:
        case ast.If():
            yield from (("branch-true", node.body), ("branch-false", node.orelse))
        case ast.For() | ast.AsyncFor() | ast.While():
            yield from (("loop", node.body), ("else", node.orelse))
        case ast.Try() | ast.TryStar():
            yield "", node.body
            yield from ((f"branch-{index}", handler.body) for index, handler in enumerate(node.handlers))
            yield from (("branch-else", node.orelse), ("", node.finalbody))
        case ast.Match():
            yield from ((f"branch-{index}", case.body) for index, case in enumerate(node.cases))
        case ast.With() | ast.AsyncWith() | ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield "", node.body


def _collect_effects(summary: StatementSummary) -> None:
    statement, roots = summary.node, get_header_nodes(summary.node)
    definitions: list[str] = []
    uses: list[str] = []
    labels: list[str] = []
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            definitions.append(statement.name)
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            definitions += (get_imported_name(alias) for alias in aliases if alias.name != "*")
            summary.has_unknown_definitions = aliases[0].name == "*"
        case ast.AugAssign(target=ast.Name(id=name)):
            uses.append(name)
        case ast.AnnAssign(value=None):
            roots = []
        case ast.Try(handlers=handlers) | ast.TryStar(handlers=handlers):
            definitions += (handler.name for handler in handlers if handler.name)
            roots = [handler.type for handler in handlers if handler.type]
        case ast.Match(cases=cases):
            roots += (part for case in cases for part in (case.pattern, case.guard) if part)
    # The most frequent node types come first. `isinstance` is several times faster than a class pattern.
    for node in walk(roots, ast.Name):
        if isinstance(node, ast.expr):
            summary.expressions.append(node)
        if isinstance(node, ast.Name):
            if node not in summary.shadowed:
                if isinstance(node.ctx, ast.Del):
                    summary.deletions += (node.id,)
                (definitions if isinstance(node.ctx, ast.Store) else uses).append(node.id)
        elif isinstance(node, ast.Constant):
            if isinstance(node.value, str):
                labels.append(node.value)
        elif isinstance(node, ast.Attribute):
            labels.append(node.attr)
            if not isinstance(node.ctx, ast.Load):
                _add_mutation(summary, "attribute", node, node)
        elif isinstance(node, ast.Call):
            _collect_call_effects(summary, node)
        elif isinstance(node, ast.Subscript):
            if not isinstance(node.ctx, ast.Load):
                _add_mutation(summary, "item", node, node)
        elif isinstance(node, ast.keyword):
            labels += filter(None, [node.arg])
        elif isinstance(node, _ExpressionScope):
            _mark_shadowed_names(summary, node)
        elif isinstance(node, ast.pattern):
            definitions += filter(None, [getattr(node, "name", None), getattr(node, "rest", None)])
    summary.labels = frozenset(labels)
    summary.definitions, summary.uses = tuple(dict.fromkeys(definitions)), tuple(dict.fromkeys(uses))
    if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Lambda):
        summary.free_names, summary.uses = summary.uses, ()


def _mark_shadowed_names(summary: StatementSummary, scope: _ExpressionScope) -> None:
    names = get_local_names(scope)
    # Defaults and the first iterable are evaluated in the enclosing scope.
    outer = set(walk([scope.args if isinstance(scope, ast.Lambda) else scope.generators[0].iter]))
    summary.shadowed.update(
        node
        for node in walk([scope])
        if isinstance(node, ast.Name) and node.id in names and node not in outer
    )


def _collect_call_effects(summary: StatementSummary, call: ast.Call) -> None:
    tables, function = load_tables(), call.func
    name = getattr(function, "attr", "") or getattr(function, "id", "")
    if isinstance(function, ast.Name) and function not in summary.shadowed:
        summary.calls.append((name, call))
        summary.has_unknown_definitions |= name in _NAMESPACE_FUNCTIONS
    if name in tables.argument_mutators and call.args:
        _add_mutation(summary, "argument", call, call.args[0])
    elif call.keywords and isinstance(function, ast.Attribute) and is_in_place(call):
        _add_mutation(summary, "inplace", call, function.value)
    elif isinstance(function, ast.Attribute) and name in tables.mutating_methods:
        _add_mutation(summary, "method", call, function.value)


def _add_mutation(summary: StatementSummary, kind: MutationKind, node: ast.expr, target: ast.expr) -> None:
    key = ""
    while isinstance(target, ast.Attribute | ast.Subscript):
        match target:
            case ast.Subscript(value=ast.Attribute(attr=indexer), slice=index) if indexer in _VIEW_ATTRIBUTES:
                label = (
                    getattr(index.elts[-1], "value", "")
                    if isinstance(index, ast.Tuple) and index.elts
                    else ""
                )
                key = label if isinstance(label, str) else ""
            case ast.Subscript(slice=ast.Constant(value=str(label))):
                key = label
            case ast.Subscript():
                key = ""
        target = target.value
    if isinstance(target, ast.Name) and target not in summary.shadowed:
        summary.mutations.append(Mutation(target.id, kind, node, key))


def _summarize_body(summary: StatementSummary, body: list[StatementSummary]) -> None:
    declared = {
        name
        for inner in body
        if isinstance(inner.node, ast.Global | ast.Nonlocal)
        for name in inner.node.names
    }
    assigned: dict[str, None] = {}
    mutations: list[Mutation] = []
    for inner in body:
        mutations += (mutation for mutation in inner.mutations if mutation.name not in assigned)
        assigned |= dict.fromkeys(inner.definitions)
    arguments = walk([summary.node.args], ast.expr) if isinstance(summary.node, Function) else ()
    names = {node.arg for node in arguments if isinstance(node, ast.arg)}
    names.update(parameter.name for parameter in getattr(summary.node, "type_params", ()))
    summary.local_names = frozenset((names | assigned.keys()) - declared)
    uses = (name for inner in body for name in (*inner.uses, *inner.free_names))
    summary.free_names = tuple(dict.fromkeys(name for name in uses if name not in summary.local_names))
    summary.global_definitions = tuple(name for name in assigned if name in declared)
    summary.body_mutations = tuple(mutations)
