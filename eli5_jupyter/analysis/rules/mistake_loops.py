"""Notebook rules about loops and iterators."""

import ast
import re
from collections.abc import Iterator

from ..context import AnalysisContext
from ..dataflow import Statement
from ..fact import Fact
from ..mistakes import Site, get_callee_name, iter_sites, mistake_rule
from ..syntax import get_dotted_path, iter_statements, walk

_ITERATOR_FUNCTIONS = frozenset(
    [
        *(f"builtins.{name}" for name in ["enumerate", "filter", "iter", "map", "open", "reversed", "zip"]),
        *(
            "csv.reader",
            "csv.DictReader",
            "re.finditer",
            "itertools.chain",
            "itertools.combinations",
            "itertools.product",
        ),
    ]
)
_CONSUMING_FUNCTIONS = frozenset(
    ["Counter", "DataFrame", "dict", "join", "list", "max", "min", "set", "sorted", "sum", "tuple"]
)


def _has_early_exit(statement: Statement) -> bool:
    """Return whether a `break` or `return` follows `statement` in its block."""
    parent = statement.parent
    blocks = (getattr(parent.node, field, []) for field in ("body", "orelse")) if parent else ()
    return any(statement.node in block and isinstance(block[-1], ast.Break | ast.Return) for block in blocks)


@mistake_rule(
    "mutation-during-iteration",
    "Items are removed from or inserted into the list that a loop iterates over.",
    "marks = [40, 55, 61]\nfor mark in marks:\n    if mark < 60:\n        marks.remove(mark)",
)
def find_mutations_during_iteration(context: AnalysisContext) -> Iterator[Fact]:
    for loop in iter_sites(context, ast.For):
        iterable = loop.with_node(getattr(loop.node, "iter", loop.node))
        if get_callee_name(iterable.node) == "enumerate":
            iterable = iterable.get_argument(0) or iterable
        if not (path := get_dotted_path(iterable.node)):
            continue
        for statement in context.graph.get_body(loop.statement):
            if path in statement.definitions:
                break
            for mutation in statement.summary.mutations:
                site = loop.with_statement(statement, mutation.node)
                is_resizing = get_callee_name(site.node) in ("remove", "pop", "insert") or isinstance(
                    statement.node, ast.Delete
                )
                if (
                    is_resizing
                    and site.receiver
                    and get_dotted_path(site.receiver.node) == path
                    and not _has_early_exit(statement)
                    and not iterable.type_name.startswith("pandas.")
                ):
                    fix = (
                        iterable.build_fix(f"list({path})")
                        if get_callee_name(site.node) == "remove"
                        else None
                    )
                    yield site.build_finding(
                        "aliasing.mutated_while_iterating", fix, mutation.name, path=path
                    )


def _is_iterator(site: Site) -> bool:
    if isinstance(site.node, ast.GeneratorExp):
        return True
    if not isinstance(site.node, ast.Call) or (operation := site.operation) is None:
        return False
    if operation.function:
        return (
            isinstance(operation.function.node, ast.FunctionDef)
            and not operation.function.node.decorator_list
            and any(
                isinstance(node, ast.Yield) for node in walk(operation.function.node.body, ast.FunctionDef)
            )
        )
    return operation.name in _ITERATOR_FUNCTIONS or operation.short_name in ("iterrows", "itertuples")


def _is_consumed(site: Site) -> bool:
    """Return whether the use `site` of an iterator reads it to its end."""
    parent = site.parent
    if isinstance(parent, ast.For):
        return not any(isinstance(node, ast.Break | ast.Return) for node in iter_statements(parent.body))
    if isinstance(parent, ast.Attribute):
        call = site.with_node(parent).parent
        return parent.attr in ("read", "readlines") and isinstance(call, ast.Call) and not call.args
    if get_callee_name(parent) in _CONSUMING_FUNCTIONS:
        return True
    return any(
        isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp)
        and node.generators[0].iter is site.node
        and (
            not isinstance(node, ast.GeneratorExp)
            or get_callee_name(site.with_node(node).parent) in _CONSUMING_FUNCTIONS
        )
        for node in site.statement.expressions
    )


@mistake_rule(
    "exhausted-iterator",
    "An iterator or file is read a second time, when it has no items left.",
    "values = map(int, ['1', '2'])\ntotal = sum(values)\nprint(total, list(values))",
)
def find_exhausted_iterators(context: AnalysisContext) -> Iterator[Fact]:
    is_python_2 = any(
        re.search(r"^\s*print [\w'\"]", cell.source, re.M)
        for cell in context.graph.cells
        if "print " in cell.source
    )
    for definition in iter_sites(context, ast.Assign, ast.With):
        match definition.node:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=ast.Call() | ast.GeneratorExp() as value)
                | ast.With(items=[ast.withitem(optional_vars=ast.Name(id=name), context_expr=value)])
            ):
                if is_python_2 and get_callee_name(value) in ("map", "filter", "zip"):
                    continue
            case _:
                continue
        if not _is_iterator(definition.with_node(value)):
            continue
        first: Site | None = None
        uses = (
            definition.with_statement(item, node)
            for item in definition.iter_later_uses(name)
            for node in item.expressions
            if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load)
        )
        for use in uses:
            if not _is_consumed(use):
                continue
            blocks = use.statement.summary.blocks
            if first and (
                not first.statement.summary.blocks
                or first.statement.summary.blocks == blocks[: len(first.statement.summary.blocks)]
            ):
                between = context.graph.all_statements[first.statement.index : use.statement.index]
                if not any("seek" in item.summary.labels for item in between):
                    yield use.build_finding("aliasing.exhausted", subject=name, location=first.location)
                break
            first = use


def _is_initial_value(node: ast.AST | None) -> bool:
    return (
        (isinstance(node, ast.Constant) and type(node.value) in (int, float) and node.value == 0)
        or (isinstance(node, ast.List) and not node.elts)
        or (isinstance(node, ast.Dict) and not node.keys)
    )


@mistake_rule(
    "loop-keeps-one-item",
    "A loop resets or overwrites its accumulator, or returns in its first iteration.",
    "for price in [10, 20]:\n    total = 0\n    total += price\nprint(total)",
)
def find_broken_accumulations(context: AnalysisContext) -> Iterator[Fact]:
    graph = context.graph
    for loop in iter_sites(context, ast.For):
        if not isinstance(loop.node, ast.For):
            continue
        body = graph.get_body(loop.statement)
        last = loop.with_statement(body[-1])
        has_exit = any(isinstance(item.node, ast.Continue | ast.Break) for item in body)
        if (
            isinstance(last.node, ast.Return)
            and last.statement.parent is loop.statement
            and len(body) > 1
            and not has_exit
        ):
            yield last.build_finding("aliasing.early_return")
        for statement in body:
            site = loop.with_statement(statement)
            if (
                not isinstance(statement.node, ast.Assign)
                or len(statement.definitions) != 1
                or site.loop is not loop.statement
            ):
                continue
            name, value = statement.definitions[0], statement.node.value
            if isinstance(value, ast.UnaryOp) and isinstance(value.op, ast.UAdd) and "=+" in statement.source:
                yield site.build_finding(
                    "aliasing.overwritten_total", site.build_fix(site.source.replace("=+", "+=", 1)), name
                )
                continue
            if _is_initial_value(value) and statement.parent is loop.statement:
                users = [item for item in body if name in item.uses]
                is_accumulated = bool(users) and all(
                    _is_accumulation(item, name) and loop.with_statement(item).loop is loop.statement
                    for item in users
                )
                if is_accumulated and len(users) == 1 and next(last.iter_later_uses(name), None):
                    yield site.build_finding("aliasing.reset_accumulator", subject=name)
            elif (
                re.search("total|sum|count", name, re.I)
                and not has_exit
                and not any(name in item.uses for item in body)
            ):
                initial = graph.find_definition(loop.statement, name)
                is_guarded = statement.parent is not loop.statement
                if (
                    initial
                    and initial.cell is statement.cell
                    and _is_initial_value(initial.get_assigned_value(name))
                    and not is_guarded
                    and next(last.iter_later_uses(name), None)
                ):
                    yield site.build_finding("aliasing.overwritten_total", subject=name)


def _is_accumulation(statement: Statement, name: str) -> bool:
    mutates = any(item.name == name for item in statement.summary.mutations)
    return name in statement.definitions or mutates


@mistake_rule(
    "stale-loop-variable",
    "A loop ignores its own variable and reads that of an earlier, finished loop.",
    "for name in ['Ann', 'Ben']:\n    print(name)\nfor city in ['Oslo', 'Rome']:\n    print(name.upper())",
)
def find_stale_loop_variables(context: AnalysisContext) -> Iterator[Fact]:
    graph = context.graph
    for loop in iter_sites(context, ast.For):
        variables, body = loop.statement.definitions, graph.get_body(loop.statement)
        if (
            len(variables) != 1
            or variables[0].startswith("_")
            or loop.contains_call("range")
            or any(
                variables[0] in (*item.uses, *item.indirect_uses, *item.summary.free_names) for item in body
            )
        ):
            continue
        for statement, name in ((item, name) for item in body for name in item.uses):
            definition = graph.find_definition(statement, name)
            if (
                definition
                and isinstance(definition.node, ast.For)
                and definition.index < loop.statement.index
                and definition.scope is statement.scope
                and loop.statement not in graph.get_body(definition)
            ):
                location = loop.with_statement(definition).location
                yield loop.with_statement(statement).build_finding(
                    "aliasing.stale_variable", subject=name, variable=variables[0], location=location
                )
                break
