"""Causes of errors that depend on a builtin value: conversions, unpacking, indexes and division."""

import ast
import re
from collections.abc import Iterator

from ..code_region import find_nodes_on_line, get_location
from ..context import AnalysisContext
from ..exception import ExceptionInfo
from ..fact import Fact
from ..fixes import get_source, replace_nodes
from ..messages import Message, format_code, join_messages
from ..operands import (
    create_value,
    describe_assignment,
    describe_operand,
    describe_sources,
    get_operand_value,
)
from ..provenance import describe_parameter, get_called_name
from ..rule import exception_rule
from ..syntax import get_dotted_path

_NUMBER_WITH_SYMBOLS = re.compile(r"([^\d\s.+-]*)\s*[-+]?[\d.,]*\d\s*(\D*)")


def _find_enclosing_loops(exception: ExceptionInfo) -> list[ast.For | ast.While]:
    """Return the loops whose header or body contains the failing line, innermost first."""
    tree, line = exception.region.code.tree, exception.region.line
    loops = [node for node in (ast.walk(tree) if tree else ()) if isinstance(node, ast.For | ast.While)]
    return sorted(
        (loop for loop in loops if loop.lineno <= line <= (loop.end_lineno or 0)),
        key=lambda loop: -loop.lineno,
    )


@exception_rule("number-conversion", "ValueError", skips_libraries=True, kind="clash", priority=55)
def explain_number_conversion(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    match = re.match(
        r"(?:invalid literal for (int)\(\) with base 10|could not convert string to (float)): '(.*)'$",
        exception.message,
    )
    function = (match[1] or match[2]) if match else ""
    calls = [
        call
        for call in exception.region.calls
        if function and get_dotted_path(call.func) == function and len(call.args) == 1
    ]
    if not (match and calls):
        return
    text, argument, unit, fix = match[3].strip(), calls[0].args[0], exception.region.code, None
    if not text or text == r"\n":
        key = "empty_number"
    elif re.fullmatch(r"[-+]?\d*\.\d+", text):
        key = "decimal_as_integer"
        fix = replace_nodes(unit, (calls[0].func, "float")) if len(calls) == 1 else None
    elif re.fullmatch(r"[-+]?[\d.]+(?:,[\d.]+)+", text):
        key = "comma_in_number"
    else:
        key = "symbol_in_number" if _NUMBER_WITH_SYMBOLS.fullmatch(text) else "not_a_number"
    subject = argument if len(calls) == 1 else Message("python.some_text")
    message = Message(f"python.{key}", function=function, operand=subject)
    sources = describe_sources(context, exception, argument, create_value("str")) if len(calls) == 1 else []
    if key == "not_a_number" and any(source.parameters.get("function") == "reader" for source in sources):
        sources.append(Message("python.header_row"))
    yield Fact(join_messages(message, *sources), fix=fix)


@exception_rule("unpacking", "ValueError", "TypeError", skips_libraries=True, kind="clash", priority=55)
def explain_unpacking(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    match = re.search(
        r"(too many|not enough) values to unpack \(expected (\d+)(?:, got (\d+))?"
        r"|cannot unpack non-iterable (\w+)",
        exception.message,
    )
    region = exception.region
    if match is None or region.code.tree is None:
        return
    candidates = [
        (node.targets[0], node.value, False)
        if isinstance(node, ast.Assign)
        else (node.target, node.iter, True)
        for node in ast.walk(region.code.tree)
        if isinstance(node, ast.Assign | ast.For | ast.comprehension)
    ]
    candidates = [
        (target, source, is_loop)
        for target, source, is_loop in candidates
        if isinstance(target, ast.Tuple | ast.List)
        and (is_loop if match[4] else len(target.elts) == int(match[2]))
        and target.lineno == region.line
    ]
    if len(candidates) != 1:
        return
    target, source, is_loop = candidates[0]
    value = get_operand_value(context, exception, source)
    names = list(getattr(target, "elts", ()))
    parameters = {"names": names, "count": len(names), "source": source}
    if (
        is_loop
        and value
        and value.type in ("dict", "Counter", "defaultdict", "OrderedDict")
        and len(names) == 2
    ):
        fix = replace_nodes(region.code, (source, f"{get_source(region.code, source)}.items()"))
        yield Fact(Message("python.loop_over_keys", **parameters), fix=fix)
    elif is_loop and value and value.type == "DataFrame":
        yield Fact(Message("python.loop_over_columns", **parameters))
    elif is_loop and (match[4] or (value and value.item_types == ["str"])):
        message = Message("python.unpack_single_item", type=match[4] or "str", **parameters)
        yield Fact(join_messages(message, Message("python.enumerate")) if len(names) == 2 else message)
    else:
        actual = match[3] or (
            value.length if value and value.length and not is_loop else Message("python.more")
        )
        yield Fact(Message("python.unpack_item" if is_loop else "python.unpack", actual=actual, **parameters))


@exception_rule("zero-divisor", "ZeroDivisionError", skips_libraries=True, kind="clash")
def explain_zero_divisor(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    divisors = [
        node.right if isinstance(node, ast.BinOp) else node.value
        for node in exception.region.all_nodes
        if isinstance(node, ast.BinOp | ast.AugAssign)
        and isinstance(node.op, ast.Div | ast.FloorDiv | ast.Mod)
    ]
    divisors = [node for node in divisors if not isinstance(node, ast.Constant) or node.value == 0]
    if len(divisors) != 1 or isinstance(divisors[0], ast.Constant):
        return
    match divisors[0]:
        case ast.Call(func=ast.Name(id="len"), args=[container]):
            message = Message("python.empty_divisor", container=container, divisor=divisors[0])
            yield Fact(_add_source(context, exception, container, message), subject=format_code(container))
        case divisor:
            message = Message("python.zero_divisor", divisor=divisor)
            yield Fact(_add_source(context, exception, divisor, message), subject=format_code(divisor))


def _add_source(
    context: AnalysisContext, exception: ExceptionInfo, node: ast.expr, message: Message
) -> Message:
    """Return `message`, followed by the assignment or the argument that gave `node` its value."""
    source = describe_assignment(context, exception, node) or describe_parameter(exception, node)
    return join_messages(message, source) if source else message


@exception_rule("sequence-index", "IndexError", skips_libraries=True, kind="clash", priority=64)
def explain_sequence_index(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Cover the cases of builtin sequences that do not need the value of the index."""
    if not re.match(r"(?:list|tuple|string) (?:assignment )?index out of range|pop from", exception.message):
        return
    nodes = exception.region.all_nodes
    subscripts = [
        node for node in nodes if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice)
    ]
    if "assignment" in exception.message:
        statements = (
            find_nodes_on_line(exception.region.code.tree, exception.region.line)
            if exception.region.code.tree
            else []
        )
        targets = [target for node in statements if isinstance(node, ast.Assign) for target in node.targets]
        subscripts = [target for target in targets if isinstance(target, ast.Subscript)]
    if len(subscripts) != 1:
        return
    sequence, index = subscripts[0].value, subscripts[0].slice
    value = get_operand_value(context, exception, sequence)
    loop = next(iter(_find_enclosing_loops(exception)), None)
    header = ast.unparse(loop.iter if isinstance(loop, ast.For) else loop.test) if loop else ""
    length = f"len({ast.unparse(sequence)})"
    is_shrunk = (
        isinstance(loop, ast.For)
        and length in header
        and any(
            (
                get_called_name(node) in ("pop", "remove")
                and ast.unparse(node).startswith(f"{ast.unparse(sequence)}.")
            )
            or (
                isinstance(node, ast.Delete) and ast.unparse(node).startswith(f"del {ast.unparse(sequence)}[")
            )
            for node in ast.walk(loop)
        )
    )
    if is_shrunk:
        yield Fact(Message("python.shrunk_in_loop", sequence=sequence, header=header))
    elif "assignment" in exception.message:
        yield Fact(Message("python.assignment_past_end", sequence=sequence))
    elif value and value.length == 0:
        yield Fact(
            join_messages(
                describe_operand(context, exception, sequence, value), Message("python.empty_sequence")
            )
        )
    elif f"{length} + 1" in header or f"<= {length}" in header:
        yield Fact(Message("python.loop_past_end", header=header, length=length))
    elif ast.unparse(index) == length:
        yield Fact(
            Message("python.length_as_index", length=length),
            fix=replace_nodes(exception.region.code, (index, "-1")),
        )
    elif isinstance(index, ast.BinOp) and isinstance(index.op, ast.Add) and header.endswith(f"{length})"):
        yield Fact(Message("python.lookahead_past_end", index=index, header=header))
    elif isinstance(sequence, ast.Call) and getattr(sequence.func, "attr", "") == "split":
        yield Fact(Message("python.too_few_parts", call=sequence, index=index))


@exception_rule(
    "empty-or-absent",
    "ValueError",
    "KeyError",
    "IndexError",
    "StatisticsError",
    kind="clash",
    is_fallback=True,
)
def explain_empty_or_absent(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Report the container that `min`, `max`, `pop`, `remove` or `index` found empty or lacking an item."""
    for call in exception.region.calls:
        match call:
            case ast.Call(func=ast.Name(id="min" | "max" as name), args=[container]) if (
                exception.message.startswith(name)
            ):
                yield Fact(
                    _add_source(
                        context,
                        exception,
                        container,
                        Message("python.empty_argument", container=container, function=name),
                    ),
                    subject=format_code(container),
                )
            case ast.Call(args=[container]) if (
                "requires at least one" in exception.message
                and exception.message.startswith(get_called_name(call))
            ):
                message = Message(
                    "python.empty_argument", container=container, function=get_called_name(call)
                )
                yield Fact(
                    _add_source(context, exception, container, message), subject=format_code(container)
                )
            case ast.Call(
                func=ast.Attribute(value=container, attr="pop" | "remove" as name), args=[item]
            ) if (
                exception.name == "KeyError"
                and not exception.is_from_library
                and not any(isinstance(node, ast.Subscript) for node in exception.region.all_nodes)
            ):
                yield Fact(Message("python.absent_item", container=container, item=item, function=name))
            case ast.Call(func=ast.Attribute(value=container, attr="pop")) if "empty" in exception.message:
                yield Fact(
                    Message("python.empty_argument", container=container, function="pop"),
                    subject=format_code(container),
                )
            case ast.Call(
                func=ast.Attribute(value=container, attr="remove" | "index" as name), args=[item]
            ) if re.search("not in|not found", exception.message):
                yield Fact(Message("python.absent_item", container=container, item=item, function=name))


@exception_rule(
    "index-past-end", "IndexError", skips_libraries=True, kind="clash", is_fallback=True, priority=60
)
def explain_index_past_end(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Report the subscript that failed, when the length of its sequence is unknown."""
    region = exception.region
    subscripts = [
        node
        for node in region.all_nodes
        if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice)
    ]
    if region.frame and region.frame.expression:
        subscripts = [
            node for node in subscripts if get_source(region.code, node) == region.frame.expression
        ][:1]
    if len(subscripts) != 1 or not re.match(r"(?:list|tuple|string) index out of range", exception.message):
        return
    sequence, index = subscripts[0].value, subscripts[0].slice
    if isinstance(index, ast.Constant | ast.UnaryOp) and ast.unparse(index) in ("0", "-1"):
        message = Message("python.empty_subscripted", sequence=sequence, index=index)
    else:
        message = Message("python.index_past_end", sequence=sequence, index=index)
    value = None if isinstance(index, ast.Constant) else get_operand_value(context, exception, index)
    if value and value.scalar:
        message = join_messages(describe_operand(context, exception, index, value), message)
    yield Fact(_add_source(context, exception, sequence, message), subject=format_code(sequence))


@exception_rule("resized-during-iteration", "RuntimeError", skips_libraries=True, kind="clash")
def explain_resize_during_iteration(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    loop = next(iter(_find_enclosing_loops(exception)), None)
    if "during iteration" in exception.message and isinstance(loop, ast.For):
        unit = exception.region.code
        fix = replace_nodes(unit, (loop.iter, f"list({get_source(unit, loop.iter)})"))
        yield Fact(Message("python.resized_during_iteration", iterable=loop.iter), fix=fix)


@exception_rule("counter-key", "KeyError", skips_libraries=True, kind="key", priority=36)
def explain_counter_key(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Report `counts[key] += 1` or `groups[key].append(…)` on a plain dictionary that lacks `key`."""
    region = exception.region
    for statement in find_nodes_on_line(region.code.tree, region.line) if region.code.tree else ():
        match statement:
            case (
                ast.AugAssign(target=ast.Subscript() as item)
                | ast.Expr(
                    value=ast.Call(func=ast.Attribute(value=ast.Subscript() as item, attr="append" | "add"))
                )
            ) if sum(isinstance(node, ast.Subscript) for node in ast.walk(statement)) == 1:
                value = get_operand_value(context, exception, item.value)
                if value and value.type == "dict":
                    yield Fact(
                        Message("python.counter_key", item=item, mapping=item.value),
                        subject=format_code(item.value),
                    )


@exception_rule("closed-file", "ValueError", kind="file")
def explain_closed_file(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    for definition in context.definitions if "closed file" in exception.message else ():
        if isinstance(definition.statement, ast.With):
            yield Fact(
                Message("python.closed_by_with", name=definition.name, location=definition.location),
                subject=definition.name,
            )


@exception_rule("own-raise", kind="clash", is_fallback=True, priority=90)
def explain_own_raise(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Report the condition under which the notebook's own `raise` or `assert` failed."""
    unit, line = exception.region.code, exception.region.line
    for node in ast.walk(unit.tree) if unit.tree else ():
        match node:
            case ast.Assert(test=condition) if node.lineno == line and exception.name == "AssertionError":
                yield Fact(
                    Message("python.assertion", condition=condition, location=get_location(unit, line))
                )
            case ast.If(test=condition, body=[*_, ast.Raise() as raised]) if raised.lineno == line:
                yield Fact(
                    Message("python.guarded_raise", condition=condition, location=get_location(unit, line))
                )
