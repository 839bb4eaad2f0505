"""Origin rules: the statements that produced a variable, an output or the operands of an error."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from ..context import AnalysisContext
from ..dataflow import NotebookGraph, Statement
from ..descriptions import describe_value
from ..fact import Fact
from ..flowchart import build_flowchart
from ..messages import Message, join_messages
from ..rule import rule
from ..runtime_values import Value
from ..selected_statements import Target, find_executed_targets, get_statement_location
from ..syntax import Function, get_dotted_path
from .origin_focus import find_origin_focus
from .origin_slice import Step, collect_steps
from .origin_steps import is_mask_selection, rank_steps

_MAX_STEP_COUNT = 8
_MAX_DIAGRAM_STEP_COUNT = 6
_UNFOLDED_STEP_COUNT = 4
_MAX_CONTEXT_STEP_COUNT = 3
_MIN_DIAGRAM_STEP_COUNT = 2
# These errors do not depend on the values of the operands.
_UNRELATED_ERRORS = frozenset(
    {"NameError", "ImportError", "ModuleNotFoundError", "KeyboardInterrupt", "SyntaxError"}
)
_INCIDENTAL_METHODS = frozenset({"copy", "reset_index", "round"})


def _asks_about_value(context: AnalysisContext) -> bool:
    """Return whether the selection is an output, an error or a variable, as opposed to other code."""
    if context.exception or not context.is_in_source:
        return True
    nodes = [node for region in context.regions for node in region.nodes]
    return len(nodes) == 1 and bool(
        get_dotted_path(nodes[0].value if isinstance(nodes[0], ast.Expr) else nodes[0])
    )


@rule("origin", "selection", "origin", kind="origin", priority=50)
def trace_origin(context: AnalysisContext) -> Iterator[Fact]:
    """Yield the most decisive steps in execution order, then the others. The deciding one has the diagram."""
    exception = context.exception
    if not context.regions or not _asks_about_value(context):
        return
    is_unrelated = exception and exception.name in _UNRELATED_ERRORS and not exception.is_from_library
    if is_unrelated and len(context.regions) == 1:
        return
    focus = find_origin_focus(context)
    graph, targets = find_executed_targets(context)
    steps = collect_steps(graph, targets, focus)
    ranked = _drop_repeated_steps(rank_steps(context, graph, targets, steps.values(), focus))
    if context.is_in_source and not exception and len(ranked) == 1 and ranked[0].after is None:
        return  # The `definition` rule says the same.
    drawn = [step for step in ranked if not step.discarded_call][:_MAX_DIAGRAM_STEP_COUNT]
    for group in (ranked[:_UNFOLDED_STEP_COUNT], ranked[_UNFOLDED_STEP_COUNT:]):
        for step in sorted(group, key=lambda step: step.statement.index):
            fact = _describe_step(context, graph, step)
            has_diagram = step is ranked[0] and len(drawn) >= _MIN_DIAGRAM_STEP_COUNT
            yield replace(fact, diagram=_build_diagram(graph, targets, steps, drawn)) if has_diagram else fact


@rule("upstream-change", "selection", "context", kind="definition", priority=61)
def list_upstream_changes(context: AnalysisContext) -> Iterator[Fact]:
    """For selected code, quote the deciding statements in other cells, which may be far from it."""
    if not context.regions or _asks_about_value(context):
        return
    focus = find_origin_focus(context)
    graph, targets = find_executed_targets(context)
    steps = [
        step
        for step in collect_steps(graph, targets, focus).values()
        if step.statement.cell.number != targets[0].statement.cell.number
    ]
    ranked = _drop_repeated_steps(rank_steps(context, graph, targets, steps, focus))
    yield from (_describe_step(context, graph, step) for step in ranked[:_MAX_CONTEXT_STEP_COUNT])


def _drop_repeated_steps(ranked: list[Step]) -> list[Step]:
    """Return the leading steps, with one step for a statement that ran several times."""
    unique: dict[tuple[int, ast.stmt], Step] = {}
    for step in ranked:
        unique.setdefault((step.statement.cell.number, step.statement.node), step)
    return list(unique.values())[:_MAX_STEP_COUNT]


def _get_operation_label(graph: NotebookGraph, step: Step) -> str:
    """Return the name of the call that characterizes `step`, or ""."""
    statement = step.statement
    calls = (
        mutation.node for mutation in graph.get_mutations(statement) if isinstance(mutation.node, ast.Call)
    )
    node: ast.AST | None = statement.get_assigned_value(step.name) or next(calls, None)
    if node is None and step.name in statement.definitions and isinstance(statement.node, ast.Assign):
        node = statement.node.value  # unpacked, as from `train_test_split`
    label = ""
    while isinstance(node, ast.Call) and (not label or label in _INCIDENTAL_METHODS):
        label = getattr(node.func, "attr", "") or getattr(node.func, "id", "")
        node = getattr(node.func, "value", None)
    return "" if label in _INCIDENTAL_METHODS and node and is_mask_selection(node) else label


def _describe_step(context: AnalysisContext, graph: NotebookGraph, step: Step) -> Fact:
    statement, operation = step.statement, _get_operation_label(graph, step)
    if step.discarded_call:
        key, operation = "discarded", getattr(step.discarded_call.func, "attr", "")
    elif isinstance(statement.node, Function | ast.ClassDef):
        key = "declared"
    elif step.column:
        key = "item_written"
    elif step.name not in statement.definitions:
        key = "changed_by" if operation else "changed"
    else:
        key = "assigned_by" if operation else "assigned"
    location = get_statement_location(statement)
    message = Message(
        f"origin.{key}", name=step.name, location=location, operation=operation, column=repr(step.column)
    )
    change = _describe_change(step)
    if change and step.is_cell_change:
        change = Message("origin.in_whole_cell", change=change)
    message = (
        Message("origin.step_with_change", step=message, change=change)
        if change
        else Message("origin.step", step=message)
    )
    if statement.unit.text != context.selection.cells[statement.cell.number - 1].source:
        message = join_messages(message, Message("origin.old_source"))
    return context.quote_statement(message, statement.unit, statement.node, subject=step.name)


def _describe_change(step: Step) -> Message | None:
    before, after = step.before, step.after
    if after is None:
        return None
    if before and before.type != after.type:
        return Message("origin.type_change", before=before.type, after=after.type)
    if before and before.shape and after.shape and before.shape != after.shape:
        if after.type not in ("DataFrame", "Series") or len(before.shape) != len(after.shape):
            return Message("origin.shape_change", before=tuple(before.shape), after=tuple(after.shape))
        if before.shape[0] != after.shape[0]:
            return Message("origin.row_change", before=before.shape[0], after=after.shape[0])
        return (
            None
            if step.column
            else Message("origin.column_change", before=before.shape[1], after=after.shape[1])
        )
    if step.column:
        old, new = (value.column(step.column) if value else None for value in (before, after))
        return (
            Message("origin.type_change", before=old.dtype, after=new.dtype)
            if old and new and old.dtype != new.dtype
            else None
        )
    if before and before.length is not None and after.length is not None and before.length != after.length:
        return Message("origin.length_change", before=before.length, after=after.length)
    if step.name not in step.statement.definitions or (after.shape is None and after.length is None):
        return None
    return describe_value(replace(after, columns=None))


def _format_size(value: Value | None) -> str:
    if value and value.shape:
        return "×".join(map(str, value.shape))
    return "" if value is None or value.length is None else str(value.length)


def _build_diagram(
    graph: NotebookGraph, targets: list[Target], steps: dict[Statement, Step], shown: list[Step]
) -> str:
    """Return a flowchart of `shown`. An edge may pass through steps that are not shown."""
    shown = sorted(shown, key=lambda step: step.statement.index)
    indexes = {step.statement: index for index, step in enumerate(shown)}
    nodes = []
    for step in shown:
        name = f"{step.name}[{step.column!r}]" if step.column else step.name
        sizes = dict.fromkeys(filter(None, (_format_size(step.before), _format_size(step.after))))
        nodes.append(
            [
                name,
                f"cell {step.statement.cell.number} {_get_operation_label(graph, step)}",
                " → ".join(sizes),
            ]
        )
    result = max((target.statement for target in targets), key=lambda statement: statement.index)
    nodes.append([f"cell {result.cell.number}"])
    successors: list[set[int]] = []
    for index, step in enumerate(shown):
        reached, visited, pending = set[int](), set[Statement](), list(step.consumers)
        while pending:
            statement = pending.pop()
            if statement in indexes or statement not in steps:
                reached.add(indexes.get(statement, len(shown)))
            elif statement not in visited:
                visited.add(statement)
                pending += steps[statement].consumers
        successors.append({successor for successor in reached if successor > index} or {len(shown)})
    return build_flowchart(
        nodes, ((source, destination, "") for source, destination in _reduce_edges(successors))
    )


def _reduce_edges(successors: list[set[int]]) -> list[tuple[int, int]]:
    """Return the transitive reduction of a graph whose edges all lead to larger indexes."""
    descendants: dict[int, set[int]] = {}
    edges: list[tuple[int, int]] = []
    for source in reversed(range(len(successors))):
        indirect = set[int]().union(*(descendants.get(successor, ()) for successor in successors[source]))
        edges += ((source, destination) for destination in successors[source] - indirect)
        descendants[source] = successors[source] | indirect
    return sorted(edges)
