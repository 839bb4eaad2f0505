"""Map a selection to the syntax nodes that it refers to."""

import ast
import re

from ..notebook.model import Output
from ..notebook.selection import Selection
from .code_region import CodeRegion, find_nodes_in_range, find_nodes_on_line, get_end
from .runtime_values import RuntimeValues
from .symbols import SymbolResolver
from .syntax import Function, SourceUnit, get_imported_name

_DOTTED_NAME = re.compile(r"([^\W\d]\w*(?:\.[^\W\d]\w*){0,5})(?:\(\))?")


def find_selected_region(
    selection: Selection, symbols: SymbolResolver, live: RuntimeValues, output_expression: ast.expr | None
) -> CodeRegion | None:
    """Return the selected code, or the code that produced the selected output."""
    focus = selection.focus
    if focus.output and focus.output.is_error:
        return None
    if focus.cell is None or focus.cell.kind != "code":
        return _parse_selected_name(selection, symbols, live)
    unit = symbols.get_unit(focus.cell)
    nodes: list[ast.AST] = []
    if focus.output:
        nodes = [output_expression] if output_expression else list(unit.tree.body if unit.tree else ())
        if not nodes:
            return _parse_selected_name(selection, symbols, live)
    elif focus.whole:
        nodes = find_nodes_in_range(unit, 0, len(unit.text))
    elif focus.offset is not None:
        nodes = find_nodes_in_range(unit, focus.offset, focus.offset + len(selection.text))
        word = selection.text.strip()
        binding = _find_import_binding(unit, focus.offset, word)
        if binding := binding or (None if nodes else _find_declaration(unit, focus.offset, word)):
            name, line = binding
            return CodeRegion(unit, [ast.Name(name, ast.Load())], line + 1, live.values)
    return CodeRegion(unit, nodes, getattr(nodes[0], "lineno", 1), live.values) if nodes else None


def find_output_expression(unit: SourceUnit, output: Output) -> ast.expr | None:
    """Return the expression in the cell `unit` whose value is `output`, if only one can be."""
    if not (unit.cell and unit.tree and unit.tree.body):
        return None
    *leading_statements, last_statement = unit.tree.body
    if output.raw.get("output_type") == "execute_result":
        result_count = sum(other.raw.get("output_type") == "execute_result" for other in unit.cell.outputs)
        return last_statement.value if result_count == 1 and isinstance(last_statement, ast.Expr) else None
    # With loops or several `print` calls, the source of an output is ambiguous.
    is_only_output = len(unit.cell.outputs) == 1 and all(
        isinstance(statement, ast.Assign | ast.Import | ast.ImportFrom) for statement in leading_statements
    )
    match last_statement:
        case ast.Expr(value=ast.Call(func=ast.Name(id="print" | "display"), args=[argument])) if (
            is_only_output
        ):
            return None if isinstance(argument, ast.Constant) else argument
    return None


def _parse_selected_name(
    selection: Selection, symbols: SymbolResolver, live: RuntimeValues
) -> CodeRegion | None:
    """Return a region for a dotted name that is selected outside parsed code, such as in Markdown."""
    name_match = _DOTTED_NAME.fullmatch(selection.text.strip().strip("`"))
    tree = SourceUnit(name_match[1]).tree if name_match else None
    if tree is None:
        return None
    file_unit = symbols.read_file(selection.file)
    return CodeRegion(file_unit or SourceUnit(""), tree.body, 0, {} if file_unit else live.values)


def _find_import_binding(unit: SourceUnit, offset: int, word: str) -> tuple[str, int] | None:
    """If `word` at `offset` is part of an import, return the bound name and the last line."""
    line = unit.text.count("\n", 0, offset) + 1
    for node in find_nodes_on_line(unit.tree, line) if unit.tree else ():
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            if word in (alias.name, alias.asname):
                return get_imported_name(alias), get_end(node)[0]
    return None


def _find_declaration(unit: SourceUnit, offset: int, word: str) -> tuple[str, int] | None:
    """If `word` at `offset` names a top-level function or class being declared, return it and its line."""
    *previous_lines, line_prefix = unit.text[:offset].split("\n")
    if line_prefix.split()[-1:] in (["def"], ["class"]):
        for statement in unit.bindings.get(word, ()):
            if isinstance(statement, Function | ast.ClassDef) and statement.lineno == len(previous_lines) + 1:
                return word, statement.lineno
    return None
