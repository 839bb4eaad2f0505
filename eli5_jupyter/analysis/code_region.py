"""A set of syntax nodes in one source unit, with the runtime values that apply to them."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from .location import Location
from .runtime_values import RuntimeFrame, Value
from .syntax import (
    Comprehension,
    Function,
    Scope,
    SourceUnit,
    get_dotted_path,
    get_header_nodes,
    get_local_names,
    get_root_name,
    walk,
)

_MAX_NODE_COUNT = 3000
# The kernel follows at most six steps from a name, so a longer path has no runtime value.
_MAX_PATH_STEPS = 8


@dataclass(frozen=True)
class CodeRegion:
    code: SourceUnit
    nodes: Sequence[ast.AST]
    line: int
    notebook_values: Mapping[str, Value] = field(default_factory=dict)
    frame: RuntimeFrame | None = None  # the traceback frame that executed this region

    @property
    def location(self) -> Location | None:
        return get_location(self.code, self.line)

    @cached_property
    def all_nodes(self) -> list[ast.AST]:
        """`nodes` and their descendants, in pre-order."""
        return list(islice(walk(self.nodes), _MAX_NODE_COUNT))

    @cached_property
    def line_nodes(self) -> list[ast.AST]:
        """All nodes of the statements on `line`. The kernel can narrow `nodes` to a part of those."""
        statements = find_nodes_on_line(self.code.tree, self.line) if self.code.tree else self.nodes
        return list(islice(walk(statements), _MAX_NODE_COUNT))

    @cached_property
    def calls(self) -> list[ast.Call]:
        return [node for node in self.all_nodes if isinstance(node, ast.Call)]

    @cached_property
    def paths(self) -> dict[ast.AST, str]:
        """The dotted path, such as `a.b['c']`, of each node that has one."""
        return {node: path for node in self.all_nodes if (path := _get_short_path(node))}

    @cached_property
    def names(self) -> list[str]:
        """The names that are read here or, if there are none, the names that are assigned."""
        name_nodes = [node for node in self.all_nodes if isinstance(node, ast.Name)]
        read_nodes = [node for node in name_nodes if self.is_read(node)]
        return list(dict.fromkeys(node.id for node in read_nodes or name_nodes))

    def is_read(self, name: ast.Name) -> bool:
        return not isinstance(name.ctx, ast.Store) or name in self._augmented_targets

    @cached_property
    def _augmented_targets(self) -> set[ast.expr]:
        return {node.target for node in self.nodes if isinstance(node, ast.AugAssign)}

    @cached_property
    def enclosing_scopes(self) -> list[Scope]:
        """The functions, classes and comprehensions that contain this region, outermost first."""
        first_node = next((node for node in self.all_nodes if hasattr(node, "lineno")), None)
        position = get_start(first_node) if first_node else (0, 0)
        return [scope for scope in self.code.scopes if get_start(scope) <= position < get_end(scope)]

    @cached_property
    def _inner_scopes(self) -> list[Scope]:
        return [node for node in self.all_nodes if isinstance(node, Scope)]

    @cached_property
    def function(self) -> Function | None:
        """The innermost function whose body contains this region."""
        scopes = (scope for scope in reversed(self.enclosing_scopes) if scope not in self._inner_scopes)
        return next((scope for scope in scopes if isinstance(scope, Function)), None)

    @cached_property
    def local_names(self) -> set[str]:
        return set().union(*map(get_local_names, [*self.enclosing_scopes, *self._inner_scopes]))

    @cached_property
    def _names_outside_frame(self) -> set[str]:
        """The variables of lambdas and comprehensions, unless `frame` was executing inside them."""
        scopes = self._inner_scopes
        if not (self.frame and self.frame.function.endswith(("<genexpr>", "<lambda>"))):
            scopes = [*scopes, *(scope for scope in self.enclosing_scopes if isinstance(scope, ast.Lambda))]
        return set().union(
            *(get_local_names(scope) for scope in scopes if isinstance(scope, Comprehension | ast.Lambda))
        )

    def get_value(self, node: ast.AST) -> Value | None:
        """Return the value of a literal, a name, a dotted path or a table column, if it is known."""
        if isinstance(node, ast.Constant):
            return Value(type(node.value).__name__, "builtins", scalar=ast.unparse(node))
        if not (path := _get_short_path(node)):
            return None
        root_name = get_root_name(node)
        value = (
            self.frame.values.get(path) if self.frame and root_name not in self._names_outside_frame else None
        )
        if value is None and root_name not in self.local_names:
            value = self.notebook_values.get(path)
        match value, node:
            case None, (
                ast.Subscript(value=table_node, slice=ast.Constant(value=label))
                | ast.Attribute(value=table_node, attr=label)
            ) if table := self.get_value(table_node):
                return table.column(label)
        return value


def get_location(unit: SourceUnit, line: int, end_line: int | None = None) -> Location | None:
    """Return the location of `line` in `unit`, or None if `unit` is neither a cell nor a file."""
    if unit.cell:
        return Location(unit.cell.number, line=line, end_line=end_line or line)
    return Location(path=unit.path, line=line, end_line=end_line or line) if unit.path else None


def get_start(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def get_end(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)


def find_nodes_on_line(tree: ast.Module, line: int) -> list[ast.AST]:
    """Return the statements that span `line`, without the blocks nested in them."""
    headers = [
        get_header_nodes(node)
        for node in walk(tree.body, ast.expr)
        if isinstance(node, ast.stmt) and node.lineno <= line <= get_end(node)[0]
    ]
    return [
        node
        for header in headers
        if any(get_start(child)[0] <= line <= get_end(child)[0] for child in walk(header))
        for node in header
    ]


def find_nodes_in_range(unit: SourceUnit, start_offset: int, end_offset: int) -> list[ast.AST]:
    """Return the names and attributes that the range overlaps, then the outermost nodes that it contains."""
    start, end = _to_position(unit.text, start_offset), _to_position(unit.text, end_offset)
    contained: list[ast.AST] = []
    overlapped: list[ast.AST] = []
    pending: list[ast.AST] = list(unit.tree.body[::-1]) if unit.tree else []
    while pending:
        node = pending.pop()
        has_position = hasattr(node, "lineno")
        if has_position and (get_end(node) <= start or end <= get_start(node)):
            continue
        if has_position and start <= get_start(node) and get_end(node) <= end:
            contained.append(node)
        elif isinstance(node, ast.Name) or (isinstance(node, ast.Attribute) and get_end(node.value) < end):
            overlapped.append(node)
        else:
            # A selected keyword argument refers to the function that is called.
            if isinstance(node, ast.Call) and any(
                get_start(keyword) <= start < get_start(keyword.value) for keyword in node.keywords
            ):
                overlapped.append(node.func)
            pending += list(ast.iter_child_nodes(node))[::-1]
    return overlapped + contained


def _get_short_path(node: ast.AST) -> str:
    """Return the dotted path of `node`, or "" if it has none or has over `_MAX_PATH_STEPS` steps."""
    inner = node
    for _ in range(_MAX_PATH_STEPS):
        if not isinstance(inner, ast.Attribute | ast.Subscript):
            return get_dotted_path(node)
        inner = inner.value
    return ""


def _to_position(text: str, offset: int) -> tuple[int, int]:
    """Convert `offset` to an `ast` position: a line from 1 and a column in UTF-8 bytes."""
    line_start = text.rfind("\n", 0, offset) + 1
    return text.count("\n", 0, offset) + 1, len(text[line_start:offset].encode(errors="replace"))
