"""Source units, AST traversal, and the names that statements bind."""

import ast
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from ..notebook.model import Cell
from .cell_parser import parse_cell

Function = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Scope = Function | ast.ClassDef | ast.Lambda | Comprehension | ast.ExceptHandler

_SCALAR_FIELDS = frozenset({"id", "attr", "arg", "type_comment"})
_SCOPE_WORD = re.compile("def|class|lambda|for|except")
_OPEN_CALL = re.compile(r"\w\([^()]*$")


@dataclass(frozen=True, eq=False)
class SourceUnit:
    """The source of a cell or of a workspace file. Without `cell` and `path`, its location is unknown."""

    text: str
    cell: Cell | None = None
    path: str = ""

    @cached_property
    def tree(self) -> ast.Module | None:
        return parse_cell(self.text)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _statement_lines(self) -> list[int]:
        nodes = walk(self.tree.body if self.tree else (), ast.expr)
        return [0, *(node.lineno for node in nodes if isinstance(node, ast.stmt))]

    def get_statement_line(self, line: int) -> int:
        """Return the first line of the statement that contains `line`."""
        return self._statement_lines[bisect_right(self._statement_lines, line) - 1]

    @cached_property
    def bindings(self) -> dict[str, list[ast.stmt]]:
        """The top-level statements that bind each name."""
        bindings: dict[str, list[ast.stmt]] = {}
        for statement in iter_statements(self.tree.body if self.tree else ()):
            for name in get_bound_names(statement):
                bindings.setdefault(name, []).append(statement)
        return bindings

    @cached_property
    def scopes(self) -> list[Scope]:
        """The nodes that introduce local names, in pre-order."""
        body = self.tree.body if self.tree and _SCOPE_WORD.search(self.text) else ()
        return [node for node in walk(body) if isinstance(node, Scope)]


def walk(nodes: Iterable[ast.AST], skip: type | tuple[type, ...] = ()) -> Iterator[ast.AST]:
    """Yield `nodes` and their descendants in pre-order, without the descendants of nodes of type `skip`."""
    pending = list(nodes)[::-1]
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, skip):
            # Several times faster than `ast.iter_child_nodes`, which nests two generators.
            node_type: type = type(node)
            for field_name in _get_child_fields(node_type):
                child = getattr(node, field_name, None)
                if isinstance(child, ast.AST):
                    pending.append(child)
                elif child and type(child) is list:
                    pending += [item for item in reversed(child) if isinstance(item, ast.AST)]


@cache
def _get_child_fields(node_type: type[ast.AST]) -> tuple[str, ...]:
    """Return the fields of `node_type` that can hold nodes, in reverse order."""
    if node_type is ast.Constant:
        return ()
    return tuple(name for name in reversed(node_type._fields) if name not in _SCALAR_FIELDS)


def iter_statements(body: Iterable[ast.AST]) -> Iterator[ast.stmt]:
    """Yield the statements of one scope, including those nested in `if` and `for`."""
    skipped_types = (ast.expr, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    return (node for node in walk(body, skipped_types) if isinstance(node, ast.stmt))


def get_header_nodes(statement: ast.AST) -> list[ast.AST]:
    """Return the child nodes of a compound `statement` without its blocks, or a simple one itself."""
    if not (hasattr(statement, "body") or hasattr(statement, "cases")):
        return [statement]
    blocks = (ast.stmt, ast.ExceptHandler, ast.match_case)
    return [node for node in ast.iter_child_nodes(statement) if not isinstance(node, blocks)]


def get_bound_names(statement: ast.stmt) -> set[str]:
    if isinstance(statement, Function | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {get_imported_name(alias) for alias in statement.names}
    if isinstance(statement, ast.AnnAssign) and statement.value is None:
        return set()
    nodes = walk(get_header_nodes(statement), (ast.Lambda, ast.comprehension))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}


def may_bind(source: str, name: str) -> bool:
    """Return whether `source` may bind `name`, without parsing it. False positives are possible."""
    word = re.escape(name)
    assigned = r"\s*+(?:[,)\]:][^=\n]{0,300}+)?[-+*/|&%@^<>]*+=(?!=)"
    for match in re.finditer(rf"{word}\b(?:{assigned}|[\w, )]{{0,100}} in )", source):
        before = source[source.rfind("\n", 0, match.start()) + 1 : match.start()]
        if ":=" in match[0] or not _OPEN_CALL.search(before[-200:]):
            return True
    has_declaration = any(keyword in source for keyword in ("def ", "class ", "as ", "import"))
    imported = rf"import(?:(?!\bimport\b)[\w\s,.()\\])*?\b{word}\b"
    return has_declaration and bool(re.search(rf"(?:def|class|as) +{word}\b|{imported}", source))


def get_imported_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def find_bindings(body: Iterable[ast.AST], name: str) -> list[ast.stmt]:
    return [statement for statement in iter_statements(body) if name in get_bound_names(statement)]


def get_parameter_names(function: Function | ast.Lambda) -> list[str]:
    arguments = function.args
    named = [parameter.arg for parameter in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)]
    return named + [
        prefix + parameter.arg
        for prefix, parameter in (("*", arguments.vararg), ("**", arguments.kwarg))
        if parameter
    ]


def get_local_names(scope: ast.AST) -> set[str]:
    """Return the names that are local to `scope`."""
    if isinstance(scope, Comprehension):
        targets = walk(generator.target for generator in scope.generators)
        return {target.id for target in targets if isinstance(target, ast.Name)}
    if isinstance(scope, ast.ExceptHandler):
        return {scope.name} if scope.name else set()
    names = set()
    if isinstance(scope, Function | ast.Lambda):
        names = {name.lstrip("*") for name in get_parameter_names(scope)}
    if isinstance(scope, Function | ast.ClassDef):
        body = list(iter_statements(scope.body))
        names = names.union(*map(get_bound_names, body))
        names.update(node.name or "" for node in ast.walk(scope) if isinstance(node, ast.ExceptHandler))
        names.difference_update(*(node.names for node in body if isinstance(node, ast.Global)))
    return names


def get_dotted_path(node: ast.AST) -> str:
    """Return the path of a name followed by attributes and constant keys, such as `a.b['c']`, if any."""
    suffix = ""
    while True:
        match node:
            case ast.Name(id=name):
                return name + suffix
            case ast.Attribute(value=inner, attr=attribute):
                node, suffix = inner, f".{attribute}{suffix}"
            case ast.Subscript(value=inner, slice=ast.Constant(value=str() | int() as key)):
                node, suffix = inner, f"[{key!r}]{suffix}"
            case _:
                return ""


def get_root_name(node: ast.AST) -> str:
    """Return the leftmost name of an expression such as `a.b(c)[d]`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def find_string_literals(nodes: Iterable[ast.AST]) -> list[str]:
    return [
        node.value for node in walk(nodes) if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]


def is_in_place(call: ast.Call) -> bool:
    return any(
        keyword.arg == "inplace" and getattr(keyword.value, "value", None) is True
        for keyword in call.keywords
    )
