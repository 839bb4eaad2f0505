"""The statements of a cell sequence, indexed by the names that they bind, mutate and use."""

import ast
from collections import defaultdict
from dataclasses import replace

from ...notebook.model import Cell
from ..syntax import Function, SourceUnit
from .statement import Statement
from .summary import Mutation, StatementSummary, summarize_unit

# The `def` or `class` that owns a name (None for a global), and the name.
type Variable = tuple[Statement | None, str]

_MAX_ALIAS_COUNT = 8
_MAX_CALLEE_COUNT = 30


def resolve_variable(statement: Statement, name: str) -> Variable:
    """Return the variable that `name` refers to in `statement`."""
    scope = statement.scope
    while scope is not None:
        is_visible = scope is statement.scope or not isinstance(scope.node, ast.ClassDef)
        if is_visible and name in scope.summary.local_names:
            break
        scope = scope.scope
    return scope, name


class NameIndex:
    """Built in one pass. Every list is sorted by `Statement.index`."""

    def __init__(self) -> None:
        self.cells: list[Cell] = []
        self.statements: list[Statement] = []
        self.statements_by_cell: dict[int, list[Statement]] = {}  # of the last run, if a cell repeats
        self.bindings: defaultdict[Variable, list[Statement]] = defaultdict(list)  # includes deletions
        self.mutators: defaultdict[Variable, list[Statement]] = defaultdict(list)
        self.readers: defaultdict[Variable, list[Statement]] = defaultdict(list)
        self.mutations: dict[Statement, list[Mutation]] = {}  # candidates, not yet checked against types
        self.unknown_definitions: list[Statement] = []
        self._aliases: dict[Variable, set[Variable]] = {}
        self._functions: dict[str, StatementSummary] = {}

    def add_cell(self, cell: Cell, failed_line: int | None) -> None:
        """Append the statements of `cell`. Those that end at or after `failed_line` have no effects."""
        unit = SourceUnit(cell.source, cell)
        statements = self.statements_by_cell[cell.number] = []
        self.cells.append(cell)
        for summary in summarize_unit(unit):
            parent = None if summary.parent is None else statements[summary.parent]
            scope = None if summary.scope is None else statements[summary.scope]
            statement = Statement(
                cell, unit, summary, len(self.statements), parent, scope, summary.definitions
            )
            if failed_line is not None and scope is None:
                statement.is_completed = statement.end_line < failed_line
            statements.append(statement)
            self.statements.append(statement)
            self._add_statement(statement)

    def _add_statement(self, statement: Statement) -> None:
        summary, mutations = statement.summary, statement.summary.mutations
        if statement.scope is None and not self._functions.keys().isdisjoint(summary.uses):
            mutations = [*mutations, *self._apply_callee_effects(statement)]
        for name in (*summary.uses, *statement.indirect_uses):
            self.readers[resolve_variable(statement, name)].append(statement)
        if mutations:
            self._add_mutations(statement, mutations)
        if not statement.is_completed:
            return
        if summary.has_unknown_definitions:
            self.unknown_definitions.append(statement)
        for name in (*statement.definitions, *summary.deletions):
            variable = resolve_variable(statement, name)
            if variable[0] is statement.scope:
                self._add_binding(statement, variable)

    def _add_mutations(self, statement: Statement, mutations: list[Mutation]) -> None:
        expanded = self.mutations[statement] = list(mutations)
        for mutation in mutations:
            variable = resolve_variable(statement, mutation.name)
            aliases = sorted(name for _, name in self._aliases.get(variable, ()))
            aliases += self._list_loop_items(statement, variable)
            expanded += (
                replace(mutation, name=name, alias=mutation.name) for name in aliases if name != mutation.name
            )
        for name in {mutation.name for mutation in expanded} if statement.is_completed else ():
            variable = resolve_variable(statement, name)
            if variable[0] is statement.scope:
                self.mutators[variable].append(statement)

    def _list_loop_items(self, statement: Statement, variable: Variable) -> list[str]:
        """Return `train` and `test` if `statement` is in `for variable in [train, test]`."""
        loop, ancestor = next(reversed(self.bindings.get(variable, ())), None), statement.parent
        while ancestor is not None and ancestor is not loop:
            ancestor = ancestor.parent
        if not (
            ancestor and isinstance(ancestor.node, ast.For) and isinstance(ancestor.node.target, ast.Name)
        ):
            return []
        source: Statement | None = ancestor
        items: ast.expr | None = ancestor.node.iter
        if isinstance(items, ast.Name):
            source = next(reversed(self.bindings.get(resolve_variable(ancestor, items.id), ())), None)
            items = source.get_assigned_value(items.id) if source else None
        if not (source and isinstance(items, ast.List | ast.Tuple)):
            return []
        names = [item.id for item in items.elts[:_MAX_ALIAS_COUNT] if isinstance(item, ast.Name)]
        # A name that was assigned after the list was built refers to another object.
        return [
            name
            for name in names
            if (bindings := self.bindings.get(resolve_variable(source, name)))
            and bindings[-1].index < source.index
        ]

    def _add_binding(self, statement: Statement, variable: Variable) -> None:
        self.bindings[variable].append(statement)
        scope, name = variable
        if group := self._aliases.pop(variable, None):
            group.discard(variable)
        node = statement.node
        if (
            isinstance(node, ast.Assign)
            and isinstance(node.value, ast.Name)
            and statement.get_assigned_value(name)
        ):
            original = (scope, node.value.id)
            group = self._aliases.setdefault(original, {original})
            if len(group) < _MAX_ALIAS_COUNT:
                group.add(variable)
                self._aliases[variable] = group
        if scope is None and (isinstance(node, Function) or statement.summary.free_names):
            self._functions[name] = statement.summary
        elif scope is None:
            self._functions.pop(name, None)

    def _apply_callee_effects(self, statement: Statement) -> list[Mutation]:
        """Add the global uses and definitions of the callees of `statement`; return their mutations."""
        callees = [name for name in statement.uses if name in self._functions]
        uses: dict[str, None] = {}
        for callee in callees:
            for name in self._functions[callee].free_names:
                uses[name] = None
                if name in self._functions and name not in callees and len(callees) < _MAX_CALLEE_COUNT:
                    callees.append(name)
        statement.indirect_uses = tuple(name for name in uses if name not in statement.uses)
        mutations = []
        for name, call in statement.summary.calls:
            function = self._functions.get(name)
            if function is None or not isinstance(function.node, Function):
                continue
            statement.definitions = tuple(
                dict.fromkeys((*statement.definitions, *function.global_definitions))
            )
            parameters = [
                parameter.arg for parameter in (*function.node.args.posonlyargs, *function.node.args.args)
            ]
            arguments = dict(zip(parameters, call.args, strict=False))
            arguments |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
            for mutation in function.body_mutations:
                if mutation.name not in function.local_names:
                    if not self._is_imported(mutation.name):
                        mutations.append(Mutation(mutation.name, "function", call, mutation.key))
                elif isinstance(argument := arguments.get(mutation.name), ast.Name):
                    mutations.append(Mutation(argument.id, "function", call, mutation.key))
        return mutations

    def _is_imported(self, name: str) -> bool:
        bindings = self.bindings.get((None, name))
        return bool(bindings and bindings[-1].is_import)
