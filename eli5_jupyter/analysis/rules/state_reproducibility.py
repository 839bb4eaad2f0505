"""Notebook rules: a top-to-bottom run would fail, or would give another result."""

import ast
import builtins
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from ..context import AnalysisContext
from ..dataflow import NotebookGraph, Statement
from ..dataflow.columns import find_column_event
from ..fact import Fact
from ..messages import Message
from ..rule import rule
from ..selected_statements import find_counterpart, get_statement_location
from ..syntax import Function
from .state_issues import find_repeated_updates

# Names that IPython, `site`, a hosted platform or Python 2 provides, and magics that work without `%`.
_PREDEFINED_NAME = re.compile(
    r"_+i*\d*|_[iod]h|__\w+__|In|Out|display|displayHTML|get_ipython|exit|quit|help|copyright|credits|license"
    r"|ls|pwd|cd|who|whos|history|pylab|clear|reset"
    r"|spark|sc|sqlContext|dbutils|xrange|raw_input|unicode|unichr|basestring|long|reduce|reload|file|cmp|execfile"
)
_WORD = re.compile(r"\w+")


def _iter_unbound_uses(graph: NotebookGraph) -> Iterator[tuple[Statement, str]]:
    """Yield the first use of each name that certainly has no value there in a top-to-bottom run."""
    excluded = {name for statement in graph.all_statements for name in statement.summary.global_definitions}
    for cell in graph.cells:
        statements = graph.get_cell_statements(cell)
        if not statements:  # `%%cython`, or a cell that does not parse, may define any name that it contains.
            excluded.update(_WORD.findall(cell.source))
        for statement in statements:
            if statement.summary.has_unknown_definitions:
                return
            if isinstance(statement.node, ast.Pass):
                excluded.update(_WORD.findall(statement.source))
            if statement.scope or isinstance(statement.node, Function | ast.AnnAssign | ast.TypeAlias):
                continue
            for name in statement.uses:
                if name in excluded or graph.find_definition(statement, name) or hasattr(builtins, name):
                    continue
                excluded.add(name)
                is_own = name in statement.definitions and any(
                    isinstance(node, ast.NamedExpr) for node in statement.expressions
                )
                if not (is_own or _PREDEFINED_NAME.fullmatch(name) or _is_guarded(statement)):
                    yield statement, name


def _is_guarded(statement: Statement) -> bool:
    """Return whether `statement` is in a branch or a `try` block, so that it may not run or not fail."""
    parent = statement.parent
    while parent and isinstance(parent.node, ast.For | ast.With):
        parent = parent.parent
    return parent is not None


@rule(
    "use-before-definition",
    "notebook",
    "mistake",
    summary="A variable is used above the cell that defines it, so a top-to-bottom run fails.",
    example="print(rate * 100)\n# %%\nrate = 0.2",
)
def find_uses_before_definition(context: AnalysisContext) -> Iterator[Fact]:
    graph = context.graph
    for statement, name in _iter_unbound_uses(graph):
        later = [
            item
            for item in graph.get_definitions(name)
            if item.cell.number > statement.cell.number and name not in item.uses
        ]
        if deletion := graph.find_deletion(statement, name):
            message = Message(
                "state.use_after_deletion", name=name, location=get_statement_location(deletion)
            )
        elif later and not graph.has_loop_carried_write(statement, name):
            message = Message(
                "state.use_before_definition", name=name, location=get_statement_location(later[0])
            )
        else:
            continue
        yield context.quote_statement(message, statement.unit, statement.node, subject=name)


@rule(
    "variable-from-deleted-cell",
    "notebook",
    "mistake",
    summary="A cell ran with a variable that no cell defines any more, so a top-to-bottom run fails.",
    example="price = 10\n# %%\nprint(price * tax_rate)",
)
def find_undefined_variables(context: AnalysisContext) -> Iterator[Fact]:
    graph = context.graph
    reported_cells = set()
    for statement, name in _iter_unbound_uses(graph):
        cell = statement.cell
        if (
            cell.error
            or cell.number in reported_cells
            or any(name not in item.uses for item in graph.get_definitions(name))
        ):
            continue
        reported_cells.add(cell.number)
        has_run = name in context.live.variables or name in context.live.values
        has_run = has_run or (
            cell.execution_count is not None and bool(cell.outputs) and not context.is_edited(cell)
        )
        message = Message("state.deleted_definition" if has_run else "state.no_definition", name=name)
        yield context.quote_statement(message, statement.unit, statement.node, subject=name)


@rule(
    "column-before-creation",
    "notebook",
    "mistake",
    summary="A column is read above the cell that creates it, so a top-to-bottom run fails.",
    example=(
        "import pandas as pd\norders = pd.read_csv('orders.csv')[['price', 'units']]\n# %%\n"
        "orders['total'].sum()\n# %%\norders['total'] = orders['price'] * orders['units']"
    ),
)
def find_columns_read_before_creation(context: AnalysisContext) -> Iterator[Fact]:
    graph = context.graph
    writers = {
        (item.name, item.key): statement
        for statement in reversed(graph.statements)
        for item in statement.summary.mutations
        if item.key
    }
    for statement in graph.statements if writers else ():
        for node in () if statement.parent else statement.expressions:
            match node:
                case ast.Subscript(
                    value=ast.Name(id=name) as table, slice=ast.Constant(value=str(label)), ctx=ast.Load()
                ):
                    writer = writers.get((name, label))
                    if writer is None or writer.cell.number <= statement.cell.number:
                        continue
                    columns, event = (
                        context.static_resolver.get_columns(statement, table),
                        find_column_event(graph, writer, name, label),
                    )
                    if columns and label not in columns and event and event.effect == "created":
                        del writers[name, label]
                        message = Message(
                            "state.read_before_creation",
                            name=name,
                            label=label,
                            location=get_statement_location(writer),
                        )
                        yield context.quote_statement(message, statement.unit, statement.node, subject=name)


@rule(
    "repeated-update",
    "notebook",
    "mistake",
    summary="A cell ran repeatedly, so its update was applied more than once. Needs live values.",
    example="price = 100\n# %%\nprice = price * 1.2  # run this cell twice",
)
def find_accumulated_updates(context: AnalysisContext) -> Iterator[Fact]:
    if not context.live.history:
        return
    executed = context.graph.executed
    last_runs = [
        statement for cell in context.graph.cells for statement in executed.get_cell_statements(cell)
    ]
    for issue in find_repeated_updates(context, last_runs):
        name = issue.fact.subject
        last_run = find_counterpart(executed, issue.statement)
        later = (item for item in executed.get_definitions(name) if last_run and item.index > last_run.index)
        if all(name in item.uses for item in later):  # Otherwise the variable has been reset since.
            yield issue.fact


@rule(
    "value-from-later-cell",
    "notebook",
    "mistake",
    summary="A cell last ran with a value from a cell below it. Needs the kernel's execution order.",
    example="rate = 1\n# %%\nprint(rate)  # run this cell last\n# %%\nrate = 2",
)
def find_values_from_later_cells(context: AnalysisContext) -> Iterator[Fact]:
    graph = context.graph
    if all(first <= second for first, second in pairwise(graph.execution_order or ())):
        return
    for cell in graph.cells:
        if not context.get_execution_order(cell) or cell.error or context.is_edited(cell):
            continue
        for fact in _find_later_inputs(context, graph.executed.get_cell_statements(cell)):
            yield fact
            break


def _find_later_inputs(context: AnalysisContext, statements: list[Statement]) -> Iterator[Fact]:
    graph = context.graph
    for executed in statements:
        for name in () if executed.scope else executed.uses:
            actual = graph.executed.find_definition(executed, name)
            if (
                not actual
                or actual.cell.number <= executed.cell.number
                or not context.get_execution_order(actual.cell)
            ):
                continue
            statement = find_counterpart(graph, executed)
            expected = graph.find_definition(statement, name) if statement else None
            if statement and expected and expected.source != actual.source and not actual.is_import:
                locations = {
                    "actual": get_statement_location(actual),
                    "expected": get_statement_location(expected),
                }
                fact = context.quote_statement(
                    Message("state.value_from_below", name=name, **locations), statement.unit, statement.node
                )
                yield replace(fact, subject=name)
