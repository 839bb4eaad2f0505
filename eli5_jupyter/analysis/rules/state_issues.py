"""Differences between what ran and what a top-to-bottom run would do."""

import ast
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ..context import AnalysisContext
from ..dataflow import Statement
from ..dataflow.idempotence import count_applications, find_accumulating_names
from ..fact import Fact
from ..location import Location
from ..messages import Message, join_messages
from ..selected_statements import Target, find_counterpart, get_statement_location

_MAX_RERUN_CELL_COUNT = 8
_MAX_SLICE_COMPARISONS = 10


@dataclass(frozen=True)
class Issue:
    fact: Fact
    statement: Statement  # of the document graph; the first one that must run again


def describe_writer(context: AnalysisContext, statement: Statement, name: str) -> Message:
    """Return the subject of a sentence, such as "Cell 2, which defines `df`,"."""
    keys = [
        mutation.key for mutation in statement.summary.mutations if mutation.name == name and mutation.key
    ]
    if name in statement.definitions:
        key = "importing_cell" if statement.is_import else "defining_cell"
    elif any("fit" in operation.tags for operation in context.graph.get_operations(statement)) and not keys:
        key = "fitting_cell"
    else:
        key = "changing_cell"
    name = f"{name}[{keys[0]!r}]" if keys and name not in statement.definitions else name
    return Message(f"state.{key}", cell=get_statement_location(statement), name=name)


def explain_missing_effect(context: AnalysisContext, statement: Statement, subject: Message) -> Fact | None:
    """Return why `statement` of the document graph has not taken effect in the kernel, if that is known."""
    cell = statement.cell
    executed = find_counterpart(context.graph.executed, statement)
    if context.get_execution_order(cell) is None and context.selection.all_runs_seen:
        message = Message("state.never_ran", subject=subject)
    elif context.is_edited(cell) and (executed is None or not cell.edited_since_run):
        message = Message("state.not_rerun", subject=subject)
        old_statements = context.graph.executed.get_cell_statements(cell) if cell.edited_since_run else []
        for old in reversed(old_statements):
            if old.scope is None and not set(old.definitions).isdisjoint(statement.definitions):
                fact = context.quote_statement(
                    join_messages(message, Message("state.old_source")), old.unit, old.node
                )
                return Fact(fact.message, fact.code)
    elif cell.error and executed and not executed.is_completed:
        message = Message("state.failed", subject=subject, error=cell.error.error_name)
    else:
        return None
    return context.quote_statement(message, statement.unit, statement.node)


def find_repeated_updates(context: AnalysisContext, statements: list[Statement]) -> Iterator[Issue]:
    """Yield the `statements` of the executed graph whose effect has accumulated over several runs."""
    executed = context.graph.executed
    run_counts = Counter(cell.number for cell in executed.cells)
    reported: set[int] = set()
    for statement in reversed(statements):
        if (
            run_counts[statement.cell.number] < 2
            or statement.cell.number in reported
            or statement.scope
            or not statement.is_completed
        ):
            continue
        for name in find_accumulating_names(executed, statement)[:1]:
            count = count_applications(executed, statement, name)
            if count > 1 and (current := find_counterpart(context.graph, statement)):
                reported.add(statement.cell.number)
                keys = [mutation.key for mutation in statement.summary.mutations if mutation.key]
                path = f"{name}[{keys[0]!r}]" if keys else name
                message = Message(
                    "state.repeated", cell=get_statement_location(current), count=count, name=path
                )
                yield Issue(
                    context.quote_statement(message, current.unit, current.node, subject=name), current
                )


def find_stale_inputs(
    context: AnalysisContext, targets: list[Target], statements: list[Statement]
) -> Iterator[Issue]:
    """Yield the issues of `targets` and of their backward slice `statements`, nearest first, one per cell."""
    graph = context.graph
    labels = frozenset[str]().union(*(target.statement.summary.labels for target in targets))
    labels = labels.union(*(item.summary.labels for item in statements if item.definitions))
    comparisons = iter(range(_MAX_SLICE_COMPARISONS))
    reported: set[int] = set()
    consumers: list[tuple[Statement, tuple[str, ...] | None]] = [
        *targets,
        *((item, None) for item in reversed(statements)),
    ]
    for consumer, names in consumers:
        for name, writer in graph.find_dependencies(consumer, names):
            if writer.cell is consumer.cell or writer.cell.number in reported or consumer.scope:
                continue
            if context.exception and _writes_only_other_columns(writer, name, labels):
                continue
            issue = _check_dependency(context, consumer, name, writer, comparisons)
            if issue:
                reported.add(writer.cell.number)
                yield issue


def _writes_only_other_columns(writer: Statement, name: str, labels: frozenset[str]) -> bool:
    keys = [mutation.key for mutation in writer.summary.mutations if mutation.name == name]
    return name not in writer.definitions and bool(keys) and all(key and key not in labels for key in keys)


def _check_dependency(
    context: AnalysisContext, consumer: Statement, name: str, writer: Statement, comparisons: Iterator[int]
) -> Issue | None:
    executed = context.graph.executed
    writer_order, consumer_order = (context.get_execution_order(item.cell) for item in (writer, consumer))
    if writer.is_import and (consumer_order or not context.selection.all_runs_seen):
        return None  # The consumer ran without a NameError, so the import was available.
    if writer_order is None or writer.cell.error or context.is_edited(writer.cell):
        fact = explain_missing_effect(context, writer, describe_writer(context, writer, name))
        if fact or writer_order is None:
            return Issue(fact, writer) if fact else None
    last_read, last_write = find_counterpart(executed, consumer), find_counterpart(executed, writer)
    if consumer_order is None or last_read is None or last_write is None:
        return None
    if last_write.index > last_read.index:
        return _check_older_input(context, consumer, name, writer, last_read, last_write, comparisons)
    for _, other in executed.find_dependencies(last_read, [name]):
        is_in_order = writer.cell.number <= other.cell.number <= consumer.cell.number
        if other.index < last_write.index or is_in_order or other.is_import or other.source == writer.source:
            continue
        is_definition = name in other.definitions
        if not is_definition and (
            other.cell.number < writer.cell.number
            or _writes_only_other_columns(other, name, consumer.summary.labels)
        ):
            continue
        key = (
            "reset"
            if other.cell.number < writer.cell.number
            else "overwritten"
            if is_definition
            else "changed_below"
        )
        message = Message(
            f"state.{key}",
            name=name,
            location=get_statement_location(other),
            cell=get_statement_location(writer),
        )
        fact = context.quote_statement(message, other.unit, other.node, subject=name)
        return Issue(
            fact, writer if is_definition else context.graph.find_definition(consumer, name) or writer
        )
    return None


def _check_older_input(
    context: AnalysisContext,
    consumer: Statement,
    name: str,
    writer: Statement,
    last_read: Statement,
    last_write: Statement,
    comparisons: Iterator[int],
) -> Issue | None:
    """Report that `consumer` ran before the last run of `writer`, unless that run changed nothing."""
    executed = context.graph.executed
    earlier = (item for _, item in executed.find_dependencies(last_read, [name]))
    previous = next(
        (
            item
            for item in (*earlier, *executed.find_reaching_mutations(last_read, name))
            if item.node is last_write.node
        ),
        None,
    )
    if previous and not find_accumulating_names(executed, last_write):
        if not list(islice(comparisons, 1)):
            return None
        old_inputs = {item.node for item in executed.compute_backward_slice(previous)}
        inputs = (item for item in executed.compute_backward_slice(last_write) if item.node not in old_inputs)
        if not any(set(item.definitions) - set(item.uses) and not item.is_import for item in inputs):
            return None
    results = [*consumer.definitions, *(mutation.name for mutation in consumer.summary.mutations)]
    is_output = not results or consumer.cell is context.cell
    message = Message(
        "state.older_output" if is_output else "state.older_value",
        subject=describe_writer(context, writer, name),
        cell=get_statement_location(consumer),
        name=name,
        result="" if is_output else results[0],
    )
    return Issue(context.quote_statement(message, writer.unit, writer.node, subject=name), consumer)


def describe_reruns(context: AnalysisContext, issues: list[Issue], statements: list[Statement]) -> Message:
    """Return which cells of the slice `statements` to run, in order, to resolve `issues`."""
    graph = context.graph
    affected = {issue.statement for issue in issues}
    for statement in statements:
        if any(dependency in affected for _, dependency in graph.find_dependencies(statement)):
            affected.add(statement)
    if any(context.get_execution_order(item.cell) and _updates_own_input(context, item) for item in affected):
        affected.update(statement for statement in statements if not statement.is_import)
    numbers = sorted(
        {statement.cell.number for statement in affected} | ({context.cell.number} if context.cell else set())
    )
    if len(numbers) > _MAX_RERUN_CELL_COUNT:
        return Message("state.restart", cell=Location(numbers[-1]))
    key = "state.rerun" if len(numbers) > 1 else "state.rerun_one"
    return Message(key, cells=[Location(number) for number in numbers])


def _updates_own_input(context: AnalysisContext, statement: Statement) -> bool:
    """Return whether `statement` updates its own input, so that running it alone again is not safe."""
    mutations = context.graph.get_mutations(statement)
    is_destructive = any(item.kind in ("inplace", "function") for item in mutations) or isinstance(
        statement.node, ast.Delete
    )
    is_self_assignment = not set(statement.definitions).isdisjoint(statement.uses)
    return is_destructive or is_self_assignment or bool(find_accumulating_names(context.graph, statement))
