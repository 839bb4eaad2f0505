"""A column-sensitive backward slice, in which each statement has a relevance weight between 0 and 1."""

import ast
import heapq
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..dataflow import NotebookGraph, Statement
from ..runtime_values import Value
from ..selected_statements import Target
from ..syntax import Function, get_root_name
from .origin_focus import OriginFocus

# The relevance of each column label of a variable. The key `ALL_COLUMNS` stands for the entire value.
type Weights = Mapping[str, float]

ALL_COLUMNS = ""
_MAX_VISITED_COUNT = 5000
_MAX_LABEL_COUNT = 40
_MIN_WEIGHT = 0.1
_ASSIGNMENT_DECAY = 0.88
_SECONDARY_WEIGHT = 0.4  # of an operand that the cause does not name, a transformer, or a filter's column
_TABLE_ATTRIBUTES = frozenset(
    {
        "values",
        "columns",
        "index",
        "shape",
        "size",
        "T",
        "loc",
        "iloc",
        "at",
        "iat",
        "dtypes",
        "plot",
        "str",
        "dt",
    }
)
_SEED_PARAMETERS = frozenset({"random_state", "seed"})


@dataclass(eq=False, slots=True)
class Step:
    """A statement that wrote the variable `name`."""

    statement: Statement
    name: str
    weights: Weights
    consumers: list[Statement] = field(default_factory=list)
    score: float = 0
    column: str = ""  # the only column that it writes
    is_source: bool = False  # it reads no variable of the notebook
    discarded_call: ast.Call | None = None  # set instead if it computed a new `name` without assigning it
    before: Value | None = None  # its main input
    after: Value | None = None
    is_cell_change: bool = False  # `before` and `after` span several statements of the cell

    @property
    def weight(self) -> float:
        """The relevance of what the statement writes."""
        if self.column:
            return self.weights.get(self.column) or self.weights.get(ALL_COLUMNS, 0) / 2
        return max(self.weights.values(), default=0)


def collect_steps(graph: NotebookGraph, targets: list[Target], focus: OriginFocus) -> dict[Statement, Step]:
    """Return the backward slice of `targets`, without imports and without inputs of unrelated columns."""
    steps: dict[Statement, Step] = {}
    pending: list[tuple[int, Step]] = []

    def add_dependencies(consumer: Statement, inputs: Mapping[str, Weights]) -> bool:
        dependencies = [
            (name, statement)
            for name, statement in graph.find_dependencies(consumer, inputs)
            if not statement.is_import and statement is not consumer
        ]
        for name, statement in dependencies:
            weights = inputs[name]
            if step := steps.get(statement):
                if max(weights.values()) > max(step.weights.values()):
                    step.name = _get_step_name(statement, name)
                step.weights = _merge_weights(step.weights, weights)
            else:
                step = steps[statement] = Step(statement, _get_step_name(statement, name), weights)
                heapq.heappush(pending, (-statement.index, step))
            step.consumers.append(consumer)
        return bool(dependencies)

    for target in targets:
        add_dependencies(target.statement, _weigh_operands(graph, target, focus))
    while pending and len(steps) < _MAX_VISITED_COUNT:
        _, step = heapq.heappop(pending)  # every later consumer has added its weights by now
        keys = {mutation.key for mutation in step.statement.summary.mutations if mutation.name == step.name}
        if len(keys) == 1 and step.name not in step.statement.definitions:
            step.column = keys.pop()
        step.is_source = not add_dependencies(step.statement, _weigh_inputs(graph, step, focus))
    return steps


def _get_step_name(statement: Statement, name: str) -> str:
    """Return `name`, or the function's name for the `def` that a parameter reaches."""
    return statement.definitions[0] if isinstance(statement.node, Function) else name


def _merge_weights(first: Weights, second: Weights) -> Weights:
    if first is second:
        return first
    merged = {**first, **{label: weight for label, weight in second.items() if weight > first.get(label, 0)}}
    if len(merged) > _MAX_LABEL_COUNT:
        return dict(heapq.nlargest(_MAX_LABEL_COUNT, merged.items(), key=lambda item: item[1]))
    return merged


def _scale_weights(weights: Weights, factor: float) -> Weights:
    return {label: weight * factor for label, weight in weights.items() if weight * factor >= _MIN_WEIGHT}


def _weigh_operands(graph: NotebookGraph, target: Target, focus: OriginFocus) -> dict[str, Weights]:
    """Return the weights of the variables that the selected statement reads."""
    statement, names = target
    focused_names = focus.names.intersection(names)
    reads = _weigh_reads(graph, statement, names, {ALL_COLUMNS: 1}, 1)
    for name in reads:
        if focused_names and name not in focused_names:
            is_callee = name in statement.indirect_uses or any(
                isinstance(node, ast.Call) and get_root_name(node.func) == name
                for node in statement.expressions
            )
            if is_callee:
                reads[name] = {ALL_COLUMNS: _SECONDARY_WEIGHT}
            else:
                reads[name] = _scale_weights(dict.fromkeys(focus.labels, 1) or reads[name], _SECONDARY_WEIGHT)
        elif focus.labels:
            reads[name] = dict.fromkeys(focus.labels, 1)
    return {name: weights for name, weights in reads.items() if weights}


def _weigh_inputs(graph: NotebookGraph, step: Step, focus: OriginFocus) -> dict[str, Weights]:
    """Return the weights of the variables that `step` reads."""
    statement, weight = step.statement, step.weight
    is_mutation = step.name not in statement.definitions and not isinstance(statement.node, Function)
    inputs: dict[str, Weights] = {}
    if weight >= _MIN_WEIGHT:
        aliased = (mutation.name for mutation in graph.get_mutations(statement) if mutation.alias)
        names = _select_split_input(step) or (*statement.uses, *statement.indirect_uses, *aliased)
        weight *= _ASSIGNMENT_DECAY
        inherited = {ALL_COLUMNS: weight} if step.column else _scale_weights(step.weights, _ASSIGNMENT_DECAY)
        if focus.is_about_rows and focus.is_cited(statement):  # the columns of a filter or a join decide
            inherited = _merge_weights(
                inherited, dict.fromkeys(statement.summary.labels - {ALL_COLUMNS}, weight)
            )
        inputs = _weigh_reads(graph, statement, names, inherited, weight)
    if is_mutation:
        inputs[step.name] = _merge_weights(step.weights, inputs.get(step.name) or step.weights)
    return {name: weights for name, weights in inputs.items() if weights}


def _select_split_input(step: Step) -> tuple[str, ...]:
    """Return the variables in the one argument of `train_test_split` that `step.name` comes from."""
    match step.statement.node:
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Call(args=arguments)) if (
            "train_test_split" in step.statement.uses and len(targets) == 2 * len(arguments)
        ):
            # A consumer may read another target as well, and then that argument is relevant too.
            names = {step.name, *(name for consumer in step.consumers for name in consumer.uses)}
            if ALL_COLUMNS not in step.weights:
                names = {step.name}
            return tuple(
                node.id
                for index, target in enumerate(targets)
                if getattr(target, "id", "") in names
                for node in ast.walk(arguments[index // 2])
                if isinstance(node, ast.Name)
            )
    return ()


def _weigh_reads(
    graph: NotebookGraph, statement: Statement, names: tuple[str, ...], inherited: Weights, weight: float
) -> dict[str, Weights]:
    """Return the weights of `names` in `statement`, whose result has `weight` and the weights `inherited`."""
    labels = _list_labels(graph, statement)
    if ALL_COLUMNS not in inherited and not labels.isdisjoint(inherited) and statement.definitions:
        labels = labels.intersection(inherited)
    selected = dict.fromkeys(sorted(labels)[:_MAX_LABEL_COUNT], weight)
    is_narrowed = ALL_COLUMNS not in inherited
    entire = _merge_weights(inherited, _scale_weights(selected, _SECONDARY_WEIGHT if is_narrowed else 1))
    roots, factors = _classify_reads(graph, statement)
    entire_names = {
        node.id for node in statement.expressions if isinstance(node, ast.Name) and node not in roots
    }
    return {
        name: _scale_weights(
            entire if name in entire_names or name not in statement.uses else selected or entire,
            factors.get(name, 1),
        )
        for name in names
    }


def _classify_reads(graph: NotebookGraph, statement: Statement) -> tuple[set[ast.expr], dict[str, float]]:
    """Return the name nodes from which only named columns are selected, and factors for auxiliary inputs."""
    roots: set[ast.expr] = set()
    factors: dict[str, float] = {}
    callees: set[ast.expr] = set()
    for node in statement.expressions:
        match node:
            case ast.Call(func=function, keywords=keywords):
                callees.add(function)
                factors |= {get_root_name(item.value): 0 for item in keywords if item.arg in _SEED_PARAMETERS}
                if getattr(function, "attr", "").endswith("transform"):
                    owner = getattr(function, "value", None)
                    factors |= {owner.id: _SECONDARY_WEIGHT} if isinstance(owner, ast.Name) else {}
            case ast.Attribute(value=ast.Name() as root, attr=attribute):
                is_column = attribute not in _TABLE_ATTRIBUTES and not attribute.endswith("_")
                roots.update([root] if is_column and node not in callees else ())
            case ast.Subscript(value=owner, slice=ast.Tuple(elts=[_, key]) | key):
                if _get_literal_labels(graph, statement, key):
                    while isinstance(owner, ast.Attribute | ast.Subscript | ast.Call):
                        owner = owner.func if isinstance(owner, ast.Call) else owner.value
                    roots.add(owner)
    return roots, factors


def _get_literal_labels(graph: NotebookGraph, statement: Statement, node: ast.expr | None) -> list[str]:
    """Return the strings of `node` if it is a string, a list of strings, or a variable assigned either."""
    if isinstance(node, ast.Name):
        definition = graph.find_definition(statement, node.id)
        node = definition.get_assigned_value(node.id) if definition else None
    values = [getattr(item, "value", None) for item in (node.elts if isinstance(node, ast.List) else [node])]
    strings = [value for value in values if isinstance(value, str)]
    return strings if len(strings) == len(values) else []


def _list_labels(graph: NotebookGraph, statement: Statement) -> set[str]:
    """Return the words that may name a column in `statement`, also in formulas and in lists of labels."""
    labels = set(statement.summary.labels)
    labels.update(
        word
        for text in statement.summary.labels
        if re.search("[~<>=]", text)
        for word in re.findall(r"\w+", text)
    )
    for node in statement.expressions:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            labels.update(_get_literal_labels(graph, statement, node))
    return labels - {ALL_COLUMNS}
