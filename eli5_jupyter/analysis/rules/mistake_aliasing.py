"""Notebook rules: one mutable object is shared where separate objects were meant."""

import ast
import re
from collections.abc import Iterator

from ..context import AnalysisContext
from ..dataflow import Statement
from ..dataflow.result_types import ARRAY
from ..fact import Fact
from ..mistakes import Site, get_callee_name, iter_sites, mistake_rule
from ..syntax import get_dotted_path, get_root_name, walk

_SNAPSHOT_NAME = re.compile(r"copy|backup|orig|raw|old|before|prev|snapshot|baseline|initial|saved", re.I)
_CACHE_NAME = re.compile(r"cache|memo|registry|instances|^_", re.I)
_INSERTION_METHODS = ("append", "extend", "add", "insert", "update", "setdefault")


def _is_mutable_container(node: ast.AST | None) -> bool:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        return isinstance(node.left, ast.List) or isinstance(node.right, ast.List)
    is_literal = isinstance(node, ast.List | ast.Dict | ast.Set | ast.ListComp | ast.DictComp)
    return is_literal or get_callee_name(node) in ("list", "dict", "set", "defaultdict", "zeros")


def _is_mutated(context: AnalysisContext, statement: Statement, name: str) -> bool:
    """Return whether `statement` mutates the variable `name` under that name."""
    if isinstance(statement.node, ast.AugAssign) and getattr(statement.node.target, "id", "") == name:
        type_name = context.resolver.infer_type(statement, statement.node.target)
        return type_name.startswith(("pandas.", "numpy.", "builtins.list")) or _is_mutable_container(
            statement.node.value
        )
    return any(item.name == name and not item.alias for item in context.graph.get_mutations(statement))


def _find_item_mutation(site: Site, name: str) -> Statement | None:
    """Return the first later statement that mutates an item of `name`, as `name[0][1] = 2` does."""
    for statement in site.iter_later_uses(name):
        for mutation in statement.summary.mutations:
            container = site.with_statement(statement, mutation.node).receiver
            is_nested = container is not None and isinstance(container.node, ast.Subscript)
            is_extension = isinstance(statement.node, ast.AugAssign) and isinstance(
                statement.node.value, ast.List
            )
            if mutation.name == name and (is_nested or is_extension):
                return statement
            if mutation.name == name and mutation.kind == "item":
                return None  # The items are replaced.
    return None


@mistake_rule(
    "mutable-default",
    "A default argument or class attribute is mutated, so all calls or instances share the changes.",
    "def enrol(name, group=[]):\n    group.append(name)\n    return group",
)
def find_mutable_defaults(context: AnalysisContext) -> Iterator[Fact]:
    graph = context.graph
    for site in iter_sites(context, ast.FunctionDef):
        if not isinstance(site.node, ast.FunctionDef):
            continue
        arguments = site.node.args
        positional = reversed([*arguments.posonlyargs, *arguments.args])
        defaults = [
            *zip(positional, reversed(arguments.defaults), strict=False),
            *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
        ]
        for parameter, default in defaults:
            name = parameter.arg
            if not _is_mutable_container(default) or _CACHE_NAME.search(name):
                continue
            for statement in graph.get_body(site.statement):
                is_stored = (
                    isinstance(statement.node, ast.Assign)
                    and get_dotted_path(statement.node.value) == name
                    and isinstance(statement.node.targets[0], ast.Attribute)
                )
                if _is_mutated(context, statement, name) or (
                    is_stored
                    and _is_attribute_mutated(site, getattr(statement.node, "targets", [None])[0].attr)
                ):
                    yield site.build_finding("aliasing.mutable_default", subject=name, default=default)
                    break
                if name in statement.definitions:
                    break
    for site in iter_sites(context, ast.Assign):
        scope, names = site.statement.scope, site.statement.definitions
        if (
            scope
            and isinstance(scope.node, ast.ClassDef)
            and names
            and _is_mutable_container(site.statement.get_assigned_value(names[0]))
        ):
            is_rebound = any(
                isinstance(node, ast.Attribute) and node.attr == names[0] and isinstance(node.ctx, ast.Store)
                for node in walk([scope.node])
            )
            if not is_rebound and not _CACHE_NAME.search(names[0]) and _is_attribute_mutated(site, names[0]):
                yield site.build_finding("aliasing.class_attribute", subject=names[0])


def _is_attribute_mutated(member: Site, attribute: str) -> bool:
    """Return whether the class that contains `member` mutates `self.<attribute>`."""
    scope = member.statement.scope
    return scope is not None and any(
        (receiver := member.with_statement(statement, mutation.node).receiver)
        and get_dotted_path(receiver.node) == f"self.{attribute}"
        for statement in member.context.graph.get_body(scope)
        for mutation in statement.summary.mutations
    )


@mistake_rule(
    "repeated-reference",
    "A container holds the same list or dict many times, and one of them is then changed.",
    "grid = [[0] * 3] * 3\ngrid[0][0] = 1",
)
def find_repeated_references(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, ast.BinOp, "fromkeys"):
        fix = None
        match site.node:
            case (
                ast.BinOp(op=ast.Mult(), left=ast.List(elts=[item]), right=count)
                | ast.BinOp(op=ast.Mult(), left=count, right=ast.List(elts=[item]))
            ):
                if not isinstance(item, ast.Name):
                    fix = site.build_fix(
                        f"[{site.with_node(item).source} for _ in range({site.with_node(count).source})]"
                    )
            case ast.Call(args=[keys, item]):
                if not isinstance(item, ast.Name):
                    fix = site.build_fix(
                        f"{{key: {site.with_node(item).source} for key in {site.with_node(keys).source}}}"
                    )
            case _:
                continue
        name = site.assigned_name
        if (
            name
            and _is_mutable_container(site.with_node(item).follow_definitions().node)
            and (mutator := _find_item_mutation(site, name))
        ):
            yield site.build_finding(
                "aliasing.repeated_item", fix, name, location=site.with_statement(mutator).location
            )
    for site in iter_sites(context, "append"):
        argument, loop = site.get_argument(0), site.loop
        definition = argument.find_definition() if argument and loop else None
        if not (argument and loop and definition and definition.index < loop.index):
            continue
        name, body = argument.source, context.graph.get_body(loop)
        is_container = (
            _is_mutable_container(definition.get_assigned_value(name)) or argument.type_name == ARRAY
        )
        if (
            is_container
            and not any(name in item.definitions for item in body)
            and any(_is_mutated(context, item, name) for item in body)
        ):
            yield site.build_finding(
                "aliasing.appended_repeatedly", argument.build_fix(f"{name}.copy()"), name
            )


def _find_shared_mutation(site: Site, first: str, second: str) -> tuple[Statement, str, Statement] | None:
    """Return a later statement that mutates one of two aliases, the other alias, and its next reader."""
    for mutated, other in ((first, second), (second, first)):
        mutator = next(
            (item for item in site.iter_later_uses(mutated) if _is_mutated(site.context, item, mutated)), None
        )
        readers = [item for item in site.iter_later_uses(other) if mutator and item.index > mutator.index]
        if mutator and readers:
            return mutator, other, next((item for item in readers if mutated in item.uses), readers[0])
    return None


@mistake_rule(
    "alias-instead-of-copy",
    "Two names refer to one object, which is changed through one and then read through the other.",
    "scores = [3, 1, 2]\noriginal = scores\nscores.sort()\nprint(original, scores)",
)
def find_aliases(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, ast.Assign):
        key = "aliasing.alias"
        match site.node:
            case ast.Assign(targets=[ast.Name(id=name), ast.Name(id=original), *_], value=value) if (
                _is_mutable_container(value)
            ):
                if _find_shared_mutation(site, name, original):
                    yield site.build_finding("aliasing.chained_targets", subject=name, original=original)
                continue
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Name(id=original) as value):
                pass
            case ast.Assign(
                targets=[ast.Name(id=name)],
                value=ast.Subscript(value=ast.Name(id=original))
                | ast.Call(func=ast.Attribute(value=ast.Name(id=original), attr="copy"))
                | ast.Call(func=ast.Name(id="list" | "dict"), args=[ast.Name(id=original)]) as value,
            ):
                key = _classify_partial_copy(site.with_node(value), name, original)
            case _:
                continue
        if not key or name == original or site.loop:
            continue
        if not (shared := _find_shared_mutation(site, name, original)):
            continue
        mutator, other, reader = shared
        operand = site.with_node(value)
        is_known_type = operand.type_name.startswith(("pandas.", "numpy.", "builtins."))
        if key == "aliasing.alias" and not (is_known_type or _SNAPSHOT_NAME.search(f"{name} {original}")):
            continue
        is_compared = {name, original} <= {*reader.uses}
        mutations = context.graph.get_mutations(mutator)
        # A new column leaves the existing data intact.
        overwrites = all(
            not item.key
            or sum(getattr(node, "value", None) == item.key for node in mutator.expressions) > 1
            or ".loc[" in mutator.source
            for item in mutations
        )
        is_nearby = overwrites and other == original and reader.cell.number - site.statement.cell.number <= 1
        if (
            key == "aliasing.shallow_copy"
            or is_compared
            or is_nearby
            or (overwrites and _SNAPSHOT_NAME.search(f"{name} {other}"))
        ):
            fix = None if key == "aliasing.shallow_copy" else operand.build_fix(f"{operand.source}.copy()")
            yield site.build_finding(
                key,
                fix,
                name,
                original=original,
                other=other,
                mutation=site.with_statement(mutator).location,
                reader=site.with_statement(reader).location,
            )


def _classify_partial_copy(site: Site, name: str, original: str) -> str:
    """Return the message key for a NumPy view or a shallow copy whose items are mutated, else ""."""
    variable = next(node for node in walk([site.node]) if getattr(node, "id", "") == original)
    owner = site.with_node(variable)
    if isinstance(site.node, ast.Subscript):
        keys = site.node.slice.elts if isinstance(site.node.slice, ast.Tuple) else [site.node.slice]
        if not any(isinstance(key, ast.Slice) for key in keys) or not all(
            isinstance(key, ast.Slice | ast.Constant) for key in keys
        ):
            return ""
        mutator = next(
            (item for item in site.iter_later_uses(name) if _is_mutated(site.context, item, name)), None
        )
        if mutator and owner.type_name == ARRAY:
            return "" if re.search("view|slice|sub", name) else "aliasing.view"
    is_builtin = owner.type_name in ("builtins.list", "builtins.dict")
    return "aliasing.shallow_copy" if is_builtin and _find_item_mutation(site, name) else ""


@mistake_rule(
    "late-binding-closure",
    "Functions created in a loop all see the loop variable's last value.",
    "scalers = [lambda x: x * factor for factor in (1, 2, 3)]",
)
def find_late_bindings(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, ast.Lambda, ast.FunctionDef):
        function, loop = site.node, site.loop
        if not isinstance(function, ast.Lambda | ast.FunctionDef):
            continue
        variables = set(loop.definitions if loop else ())
        if isinstance(function, ast.Lambda):
            parent = site.parent
            if isinstance(parent, ast.ListComp | ast.DictComp):
                variables = {
                    node.id
                    for item in parent.generators
                    for node in walk([item.target])
                    if isinstance(node, ast.Name)
                }
            elif not _is_stored(parent):
                continue
            names = {node.id for node in walk([function.body]) if isinstance(node, ast.Name)}
            names -= {node.arg for node in walk([function.args]) if isinstance(node, ast.arg)}
        else:
            uses = [
                site.with_statement(item, node)
                for item in (context.graph.get_body(loop) if loop else ())
                for node in item.expressions
                if getattr(node, "id", "") == function.name
            ]
            names = (
                set(site.statement.summary.free_names)
                if any(_is_stored(use.parent) for use in uses)
                else set()
            )
        if captured := sorted(names & variables):
            yield site.build_finding("aliasing.late_binding", name=captured[0])


def _is_stored(parent: ast.AST) -> bool:
    """Return whether `parent` keeps its operand beyond the current iteration."""
    is_item_assignment = isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Subscript)
    is_insertion = get_callee_name(parent) in (*_INSERTION_METHODS, "on_click", "observe") and bool(
        get_root_name(parent)
    )
    return is_item_assignment or is_insertion
