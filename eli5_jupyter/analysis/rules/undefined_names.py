"""Causes of a NameError for a name that no cell defines."""

import ast
import builtins
import keyword
import re
import sys
from collections.abc import Iterator
from itertools import islice

from ..code_region import CodeRegion, get_location
from ..context import AnalysisContext
from ..exception import ExceptionInfo
from ..fact import Fact, Fix
from ..fixes import insert_line, replace_nodes
from ..libraries import load_tables
from ..messages import Message
from ..python_tables import list_standard_members, load_python_tables
from ..rule import exception_rule
from ..similarity import find_closest_match
from ..spelling import is_typo
from ..syntax import Comprehension, Function, get_local_names, iter_statements, walk
from .definitions import describe_definition
from .python_classes import list_stored_attributes

_MAX_SCANNED_STATEMENTS = 2000
_MAX_PARSED_CELLS = 20
_SHELL_COMMANDS = frozenset({"python", "python3", "jupyter", "git", "npm", "bash"})
_LIBRARY_PACKAGES = frozenset(
    {
        "numpy",
        "pandas",
        "scipy",
        "sklearn",
        "matplotlib",
        "seaborn",
        "statsmodels",
        "torch",
        "requests",
        "polars",
    }
)


class _UndefinedName:
    """Each `find_*` method returns the fact for one possible intent behind the name, or None."""

    def __init__(self, context: AnalysisContext, region: CodeRegion, nodes: list[ast.Name]) -> None:
        self._context, self._region, self._nodes, self._name = context, region, nodes, nodes[0].id
        self._is_attribute_owner = any(
            isinstance(node, ast.Attribute) and node.value in nodes for node in region.all_nodes
        )
        self._is_called = any(isinstance(node, ast.Call) and node.func in nodes for node in region.line_nodes)

    def _build_fact(self, key: str, fix: Fix | None = None, **parameters: object) -> Fact:
        return Fact(Message(f"names.{key}", name=self._name, **parameters), subject=self._name, fix=fix)

    def _rename(self, replacement: str) -> Fix | None:
        """Return the cell with every read of the name replaced, since each would raise in turn."""
        unit = self._region.code
        reads = [
            node
            for node in walk(unit.tree.body if unit.tree else ())
            if isinstance(node, ast.Name) and node.id == self._name
        ]
        is_bound_somewhere = any(not isinstance(node.ctx, ast.Load) for node in reads)
        return replace_nodes(
            unit, *((node, replacement) for node in (self._nodes if is_bound_somewhere else reads))
        )

    def _add_import(self, statement: str) -> Fix | None:
        return insert_line(self._region.code, 1, statement)

    def _iter_imports(self) -> Iterator[tuple[ast.Import | ast.ImportFrom, object]]:
        for statement in self._context.graph.statements:
            if isinstance(statement.node, ast.Import | ast.ImportFrom):
                yield statement.node, get_location(statement.unit, statement.line)

    def find_missing_self(self) -> Fact | None:
        owner = next(
            (scope for scope in reversed(self._region.enclosing_scopes) if isinstance(scope, ast.ClassDef)),
            None,
        )
        function = self._region.function
        if owner is None or function is None:
            return None
        if self._name == "self":
            return self._build_fact("no_self_parameter", function=function.name)
        members = get_local_names(owner) | {
            node.attr
            for node in walk(owner.body)
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        }
        if self._name not in members or not function.args.args:
            return None
        expected = f"{function.args.args[0].arg}.{self._name}"
        fix = replace_nodes(self._region.code, *((node, expected) for node in self._nodes))
        return self._build_fact("missing_self", fix, owner=owner.name, expected=expected)

    def find_unquoted_column(self) -> Fact | None:
        for table_name in self._region.names:
            table = self._region.get_value(ast.Name(table_name))
            if table and self._name in (table.columns or table.keys or ()):
                is_operand = any(isinstance(node, ast.Compare | ast.BinOp) for node in self._region.all_nodes)
                fix = None if is_operand or self._is_attribute_owner else self._rename(repr(self._name))
                return self._build_fact(
                    "unquoted_column" if table.columns else "unquoted_key", fix, table=table_name
                )
        return None

    def find_other_import_form(self) -> Fact | None:
        """Report a module imported under an alias or by member, or a member of an imported module."""
        for node, location in self._iter_imports():
            if isinstance(node, ast.ImportFrom):
                if node.module == self._name and self._is_attribute_owner:
                    members = [alias.asname or alias.name for alias in node.names]
                    return self._build_fact(
                        "imported_members",
                        self._add_import(f"import {self._name}"),
                        location=location,
                        members=members,
                    )
                continue
            for alias in node.names:
                bound_name = alias.asname or alias.name
                if alias.asname and self._name in (alias.name, alias.name.rpartition(".")[2]):
                    return self._build_fact(
                        "imported_as", self._rename(bound_name), location=location, alias=bound_name
                    )
                if load_tables().import_aliases.get(self._name) == alias.name:
                    return self._build_fact(
                        "imported_without_alias",
                        self._rename(bound_name),
                        location=location,
                        module=alias.name,
                        alias=bound_name,
                    )
                if not self._is_attribute_owner and (
                    self._name in list_standard_members(alias.name)
                    or f"{alias.name}.{self._name}" in load_tables().operations
                ):
                    expected = f"{bound_name}.{self._name}"
                    return self._build_fact(
                        "unqualified_member",
                        self._rename(expected),
                        location=location,
                        module=alias.name,
                        expected=expected,
                    )
        return None

    def find_missing_module_import(self) -> Fact | None:
        if not self._is_attribute_owner:
            return None
        if module := load_tables().import_aliases.get(self._name):
            statement = f"import {module} as {self._name}"
            return self._build_fact(
                "missing_alias_import", self._add_import(statement), module=module, statement=statement
            )
        if self._name in sys.stdlib_module_names:
            attributes = {
                node.attr
                for node in self._region.all_nodes
                if isinstance(node, ast.Attribute) and node.value in self._nodes
            }
            # `datetime.now()` needs the class, which has the same name as its module.
            needs_member = self._name in (
                members := list_standard_members(self._name)
            ) and not attributes <= set(members)
            statement = f"from {self._name} import {self._name}" if needs_member else f"import {self._name}"
            return self._build_fact("standard_module", self._add_import(statement), statement=statement)
        if self._name in _LIBRARY_PACKAGES:
            statement = f"import {self._name}"
            return self._build_fact(
                "missing_import", self._add_import(statement), module=self._name, statement=statement
            )
        return None

    def find_missing_member_import(self) -> Fact | None:
        if not self._is_called and not self._name[0].isupper():
            return None
        modules = [
            name.rpartition(".")[0]
            for name in load_tables().operations
            if name.startswith("sklearn.") and name.count(".") == 2 and name.endswith(f".{self._name}")
        ]
        standard_modules = load_python_tables()["imports"]["standard_modules"]
        if module := next(iter(modules), None) or next(
            (module for module in standard_modules if self._name in list_standard_members(module)), None
        ):
            statement = f"from {module} import {self._name}"
            return self._build_fact(
                "missing_import", self._add_import(statement), module=module, statement=statement
            )
        return None

    def find_inner_variable(self) -> Fact | None:
        """Report a variable that exists only inside a function or a comprehension."""
        cells = (cell for cell in self._context.symbols.cells if self._name in cell.source)
        units = list(map(self._context.symbols.get_unit, islice(cells, _MAX_PARSED_CELLS)))
        for unit in units:
            for function in iter_statements(unit.tree.body if unit.tree else ()):
                if isinstance(function, Function) and self._name in get_local_names(function):
                    return self._build_fact(
                        "local_elsewhere",
                        function=function.name,
                        location=get_location(unit, function.lineno),
                    )
        for unit in units:
            for scope in unit.scopes:
                if isinstance(scope, Comprehension | ast.ExceptHandler) and self._name in get_local_names(
                    scope
                ):
                    key = (
                        "handler_variable"
                        if isinstance(scope, ast.ExceptHandler)
                        else "comprehension_variable"
                    )
                    return self._build_fact(key, location=get_location(unit, scope.lineno))
        return None

    def find_file_definition(self) -> Fact | None:
        definition = next(self._context.symbols.find_file_definitions(self._name), None)
        return describe_definition(self._context, definition) if definition else None

    def find_foreign_name(self) -> Fact | None:
        if self._name in _SHELL_COMMANDS and self._region.code.lines[self._region.line - 1].startswith(
            self._name
        ):
            return self._build_fact("shell_command")
        replacement = load_python_tables()["foreign_names"].get(self._name)
        if replacement and (self._is_called or replacement in ("None", "str") or self._is_attribute_owner):
            return self._build_fact("foreign_name", self._rename(replacement), expected=replacement)
        return None

    def find_misspelling(self) -> Fact | None:
        context, region = self._context, self._region
        statement = context.graph.find_statement(region.code.cell, region.line) if region.code.cell else None
        # A function body can use a global that is defined below it; top-level code cannot.
        earlier = [
            other
            for other in context.graph.statements
            if statement is None
            or region.function
            or other.cell is not statement.cell
            or other.index < statement.index
        ]
        definitions = {
            name: other for other in earlier[-_MAX_SCANNED_STATEMENTS:] for name in other.definitions
        }
        match = find_closest_match(self._name, [*definitions, *sorted(region.local_names)])
        fix = self._rename(match) if match and is_typo(self._name, match) else None
        if match and match in region.local_names:
            return self._build_fact("similar_local", fix, match=match)
        if match:
            location = get_location(definitions[match].unit, definitions[match].line)
            return self._build_fact("similar_global", fix, match=match, location=location)
        return None

    def find_misspelled_builtin(self) -> Fact | None:
        # A name that is not called is more likely a variable, unless only its letter case differs.
        match = find_closest_match(self._name, [*vars(builtins), *keyword.kwlist])
        if match and (
            self._is_called or match.lower() == self._name.lower() or (match[0] + self._name[0]).isupper()
        ):
            fix = self._rename(match) if is_typo(self._name, match) else None
            return self._build_fact("similar_builtin", fix, match=match)
        return None

    def find_no_definition(self) -> Fact | None:
        graph = self._context.graph
        has_unparsed_mention = any(
            self._context.symbols.get_unit(cell).tree is None and re.search(rf"\b{self._name}\b", cell.source)
            for cell in self._context.symbols.cells
        )
        if graph.unknown_definitions or has_unparsed_mention or self._region.code.cell is None:
            return None
        return self._build_fact(
            "never_defined" if self._is_called or self._is_attribute_owner else "never_defined_or_text"
        )


@exception_rule("undefined-name", "NameError", kind="variable", priority=40)
def explain_undefined_name(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    region = exception.region
    nodes = [
        node for node in region.all_nodes if isinstance(node, ast.Name) and node.id in exception.quoted[:1]
    ]
    if (
        not nodes
        or context.graph.get_definitions(nodes[0].id)
        or context.find_definition(nodes[0].id, region)
    ):
        return
    name = _UndefinedName(context, region, nodes)
    hypotheses = (
        name.find_missing_self,
        name.find_unquoted_column,
        name.find_inner_variable,
        name.find_other_import_form,
        name.find_missing_module_import,
        name.find_file_definition,
        name.find_foreign_name,
        name.find_misspelling,
        name.find_missing_member_import,
        name.find_misspelled_builtin,
        name.find_no_definition,
    )
    yield from islice(filter(None, (find() for find in hypotheses)), 1)


@exception_rule("unbound-local", "UnboundLocalError", kind="variable", priority=41)
def explain_unbound_local(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    region, function = exception.region, exception.region.function
    name = next(iter(exception.quoted), "")
    if function is None or name not in get_local_names(function):
        return
    writes = [
        node.lineno
        for node in walk(function.body)
        if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store)
    ]
    outer_functions = [scope for scope in region.enclosing_scopes if isinstance(scope, Function)][:-1]
    if earlier_lines := [line for line in writes if line < region.line]:
        yield Fact(
            Message("names.conditional_local", function=function.name, name=name, line=earlier_lines[-1]),
            subject=name,
        )
    elif outer := next(
        (scope for scope in reversed(outer_functions) if name in get_local_names(scope)), None
    ):
        first_statement = function.body[ast.get_docstring(function) is not None]
        yield Fact(
            Message("names.unbound_nonlocal", function=function.name, name=name, outer=outer.name),
            subject=name,
            fix=insert_line(region.code, first_statement.lineno, f"nonlocal {name}"),
        )
    elif owner := next(
        (
            scope
            for scope in region.enclosing_scopes
            if isinstance(scope, ast.ClassDef)
            and name in {*get_local_names(scope), *list_stored_attributes(scope)}
        ),
        None,
    ):
        yield Fact(
            Message("names.missing_self", name=name, owner=owner.name, expected=f"self.{name}"), subject=name
        )
    elif context.graph.get_definitions(name) or not context.symbols.cells:
        first_statement = function.body[ast.get_docstring(function) is not None]
        fix = None if outer_functions else insert_line(region.code, first_statement.lineno, f"global {name}")
        yield Fact(Message("names.unbound_local", function=function.name, name=name), subject=name, fix=fix)
    else:
        yield Fact(Message("names.uninitialized_local", function=function.name, name=name), subject=name)


@exception_rule("assignment-in-try", "NameError", kind="variable", is_fallback=True)
def explain_assignment_in_try(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Report a name whose only assignment is in a `try` block with a handler."""
    name = next(iter(exception.quoted), "")
    match context.graph.get_definitions(name):
        case [statement] if isinstance(block := getattr(statement.parent, "node", None), ast.Try):
            if block.handlers and statement.node in block.body:
                location = get_location(statement.unit, statement.line)
                yield Fact(Message("names.set_in_try", name=name, location=location), subject=name)
