"""Find the statement, loop or call that gave a variable on the failing line its value."""

import ast
from typing import NamedTuple

from .code_region import CodeRegion, get_end, get_location, get_start
from .context import AnalysisContext
from .exception import ExceptionInfo
from .messages import Message, format_code
from .python_tables import load_python_tables
from .symbols import Definition
from .syntax import Comprehension, find_bindings, get_dotted_path, get_root_name, walk

_MAX_TRACED_STEPS = 5
_ELEMENTWISE_METHODS = frozenset({"apply", "map"})


class Iteration(NamedTuple):
    """A variable that takes each item of `iterable`, in a loop, a comprehension or a builtin's callback."""

    target: ast.expr
    iterable: ast.expr


def get_called_name(call: ast.AST) -> str:
    """Return the last component of the callee of `call`, or "" if it is another kind of node."""
    function = call.func if isinstance(call, ast.Call) else None
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))


def find_assignment(
    context: AnalysisContext, exception: ExceptionInfo, node: ast.AST
) -> tuple[Definition, ast.expr] | None:
    """If `node` is a variable with one plain assignment that reaches it, return that and its value."""
    region = exception.region
    if not isinstance(node, ast.Name) or region.code.cell is None:
        return None
    if node.id in region.local_names:
        function = region.function
        bindings = find_bindings(function.body, node.id) if function else []
        is_parameter = function and any(getattr(item, "arg", "") == node.id for item in walk([function.args]))
        match bindings:
            case [ast.Assign(targets=[ast.Name()], value=value) as assignment] if not (
                is_parameter or find_iteration(region, node)
            ):
                return Definition(node.id, region.code, assignment), value
        return None
    graph = context.graph.executed if context.get_execution_order(region.code.cell) else context.graph
    statement = graph.find_statement(region.code.cell, region.line)
    sources = graph.find_reaching_definitions(statement, node.id) if statement else []
    assigned = sources[0].get_assigned_value(node.id) if len(sources) == 1 else None
    return (Definition(node.id, sources[0].unit, sources[0].node), assigned) if assigned else None


def find_iteration(region: CodeRegion, node: ast.AST) -> Iteration | None:
    """Return the innermost loop or comprehension around `node` that binds it, unless its body rebinds it."""
    if not isinstance(node, ast.Name) or region.code.tree is None:
        return None
    found = None
    for scope in walk((region.function or region.code.tree).body):
        if isinstance(scope, ast.For | Comprehension) and get_start(scope) <= get_start(node) < get_end(
            scope
        ):
            for header in [scope] if isinstance(scope, ast.For) else scope.generators:
                is_target = any(getattr(item, "id", "") == node.id for item in walk([header.target]))
                if is_target and node not in walk([header.iter]):
                    is_rebound = isinstance(scope, ast.For) and any(
                        item.lineno != region.line for item in find_bindings(scope.body, node.id)
                    )
                    found = None if is_rebound else Iteration(header.target, header.iter)
        match scope:
            case (
                ast.Call(
                    func=ast.Name(id="sorted" | "min" | "max"),
                    args=[iterable],
                    keywords=[ast.keyword("key", ast.Lambda() as callback), *_],
                )
                | ast.Call(func=ast.Name(id="map" | "filter"), args=[ast.Lambda() as callback, iterable])
            ):
                if [item.arg for item in callback.args.args] == [node.id] and node in walk([callback]):
                    found = Iteration(node, iterable)
    return found


def describe_parameter(exception: ExceptionInfo, node: ast.AST) -> Message | None:
    """If `node` is a parameter, return the argument or the default that the calling line gave it."""
    region, caller = exception.region, exception.regions[-1]
    if not isinstance(node, ast.Name):
        return None
    for call in caller.line_nodes:
        match call:
            case ast.Call(
                func=ast.Attribute(value=owner, attr=method),
                args=[ast.Lambda(args=ast.arguments(args=[parameter, *_])) as callback, *_],
            ) if method in _ELEMENTWISE_METHODS and parameter.arg == node.id and node in walk([callback]):
                return Message("python.callback_parameter", name=node.id, method=method, owner=owner)
    function = region.function
    if (
        function is None
        or caller is region
        or function.decorator_list
        or find_bindings(function.body, node.id)
    ):
        return None
    owner_class = next((item for item in region.enclosing_scopes if isinstance(item, ast.ClassDef)), None)
    name = owner_class.name if owner_class and function.name == "__init__" else function.name
    calls = [call for call in caller.calls if get_called_name(call) == name]
    is_recursive = any(get_called_name(item) == name for item in walk(function.body))
    parameters = [item.arg for item in (*function.args.posonlyargs, *function.args.args)][bool(owner_class) :]
    if len(calls) != 1 or is_recursive or node.id not in parameters or has_unpacked_arguments(calls[0]):
        return None
    call = calls[0]
    arguments = dict(zip(parameters, call.args, strict=False)) | {
        item.arg: item.value for item in call.keywords
    }
    return (
        Message(
            "python.passed_argument" if node.id in arguments else "python.default_argument",
            call=call,
            name=node.id,
            argument=arguments.get(node.id),
            location=get_location(caller.code, caller.line),
        )
        if caller.location and format_code(call)
        else None
    )


def describe_attribute_assignment(region: CodeRegion, node: ast.AST) -> Message | None:
    """If `node` is `self.name` and its class has one assignment to that, return the assignment."""
    owner = next((item for item in reversed(region.enclosing_scopes) if isinstance(item, ast.ClassDef)), None)
    if owner is None or not isinstance(node, ast.Attribute) or get_dotted_path(node.value) != "self":
        return None
    assignments = (item for item in walk(owner.body) if isinstance(item, ast.Assign))
    matches = [item for item in assignments if get_dotted_path(item.targets[0]) == get_dotted_path(node)]
    location = get_location(region.code, matches[0].lineno) if len(matches) == 1 else None
    if location is None or not format_code(matches[0].value):
        return None
    return Message("data.definition", name=node, location=location, value=matches[0].value)


def has_unpacked_arguments(call: ast.Call) -> bool:
    return any(isinstance(item, ast.Starred) for item in call.args) or not all(
        item.arg for item in call.keywords
    )


def describe_text_source(context: AnalysisContext, exception: ExceptionInfo, node: ast.AST) -> Message | None:
    """If the string `node` is, or is an item of, the result of a function that reads text, say so."""
    sources = load_python_tables()["text_sources"]
    for _ in range(_MAX_TRACED_STEPS):
        while isinstance(node, ast.Subscript):
            node = node.value
        if (name := get_called_name(node)) in sources:
            return Message(f"python.{sources[name]}", function=name)
        if isinstance(node, ast.Call) and name in ("list", "next") and node.args:
            node = node.args[0]
        elif isinstance(node, ast.Call) and name in ("strip", "lower") and get_root_name(node):
            node = getattr(node.func, "value", node.func)
        elif iteration := find_iteration(exception.region, node):
            node = iteration.iterable
        elif assignment := find_assignment(context, exception, node):
            node = assignment[1]
        else:
            break
    return None
