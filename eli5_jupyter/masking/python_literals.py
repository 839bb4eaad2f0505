"""Find secret string literals in Python statements by their syntax tree."""

import re
from collections.abc import Iterator
lazy import ast

from .assignments import is_test_outcome
from .names import is_secret_name, is_secret_string
from .patterns import Span
from .python_source import Statement, parse_statements

_URL_ENCODERS = frozenset({"quote", "quote_plus"})
_SECRET_TYPES = frozenset({"SecretStr", "SecretBytes", "Secret"})
# Calls whose result is, or reveals, their first argument or their receiver.
_WRAPPERS = _URL_ENCODERS | _SECRET_TYPES | {"str", "bytes", "Field", "b64encode", "b64decode", "unquote"}
_STRING_METHODS = frozenset({"encode", "decode", "strip", "rstrip", "lstrip"})
# Calls that take a name and then its value or default.
_ACCESSORS = frozenset({"get", "getenv", "setdefault", "putenv", "set", "pop", "config", "env"})
_NAME_END = re.compile(r"[^\w-]")
_CALL_HINT = re.compile(r"quote(?:_plus)?\(")
_PASSWORD_CHARACTERS = re.compile(r"(?!\w+://)(?=\S*[A-Za-z])(?=\S*[\d@!#$%^&*])\S{6,}")
_URL_USER = re.compile(r"://[^\s/:]*:")
_LITERAL_BODY = re.compile(r"""(?is)[rbu]{0,2}("{3}|'{3}|["'])(.*)\1""")


def find_secret_literals(text: str, hint_indexes: list[int]) -> Iterator[Span]:
    """Yield the spans, without quotes, of secret literals on the lines of `hint_indexes`."""
    name_indexes = (index for index in hint_indexes if _is_in_secret_name(text, index))
    indexes = sorted([*name_indexes, *(match.start() for match in _CALL_HINT.finditer(text))])
    for statement in parse_statements(text, indexes):
        for node in ast.walk(statement.tree):
            for name, expression in _find_bindings(node, statement.source):
                if name and not is_test_outcome(name, statement.source):
                    for literal in _find_literals(expression):
                        if is_secret_string(name, _get_string(literal)):
                            yield from _locate_literal(statement, literal)


def _is_in_secret_name(text: str, index: int) -> bool:
    """Return whether the name that contains `index` can be bound to a secret."""
    head = _NAME_END.split(text[max(0, index - 50) : index][::-1], maxsplit=1)[0][::-1]
    name = head + _NAME_END.split(text[index : index + 50], maxsplit=1)[0]
    return is_secret_name(name) or name.lower().endswith("_key")


def _get_string(node: ast.AST) -> str:
    """Return the value of a `str` or `bytes` literal, or an empty string for any other `node`."""
    value = node.value if isinstance(node, ast.Constant) else None
    return value.decode("latin-1") if isinstance(value, bytes) else value if isinstance(value, str) else ""


def _get_name(node: ast.AST) -> str:
    """Return the variable, attribute or key that `node` refers to, or an empty string."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Subscript(slice=key):
            return _get_string(key)
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[key, *_]) if (
            name in _ACCESSORS
        ):
            return _get_string(key)
    return ""


def _pair_targets(target: ast.expr, value: ast.expr) -> Iterator[tuple[str, ast.expr]]:
    if isinstance(target, ast.Tuple | ast.List) and isinstance(value, ast.Tuple | ast.List):
        for item_target, item_value in zip(target.elts, value.elts, strict=False):
            yield from _pair_targets(item_target, item_value)
    elif isinstance(value, ast.Tuple) and len(value.elts) == 1:
        yield _get_name(target), value.elts[0]  # a keyword argument on its own line parses as a tuple
    else:
        yield _get_name(target), value


def _find_bindings(node: ast.AST, source: str) -> Iterator[tuple[str, ast.expr]]:
    """Yield each name that `node` associates with an expression, and that expression."""
    match node:
        case ast.Assign(targets=targets, value=value):
            for target in targets:
                yield from _pair_targets(target, value)
        case (
            ast.AnnAssign(target=target, value=ast.expr() as value)
            | ast.NamedExpr(target=target, value=value)
        ):
            yield _get_name(target), value
            if isinstance(node, ast.AnnAssign) and _get_name(node.annotation) in _SECRET_TYPES:
                yield "secret", value
        case ast.keyword(arg=str(name), value=value):
            yield name, value
        case ast.Dict(keys=keys, values=values):
            yield from ((_get_string(key), value) for key, value in zip(keys, values, strict=True) if key)
        case ast.arguments():
            parameters = [*node.posonlyargs, *node.args, *node.kwonlyargs][::-1]
            defaults = [*node.defaults, *node.kw_defaults][::-1]
            for parameter, default in zip(parameters, defaults, strict=False):
                if default:
                    yield parameter.arg, default
        case ast.BoolOp(op=ast.Or(), values=[first, *_]):
            yield _get_name(first), node
        case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq()], comparators=[value]):
            if "passw" in _get_name(left).lower():
                yield _get_name(left), value
        case ast.Call(args=[first, *_]):
            yield from _find_call_bindings(node, first, source)


def _find_call_bindings(call: ast.Call, first: ast.expr, source: str) -> Iterator[tuple[str, ast.expr]]:
    function_name = _get_name(call.func)
    if function_name in _SECRET_TYPES:
        yield "secret", first
    elif function_name in _URL_ENCODERS:
        if _URL_USER.search(source) or _PASSWORD_CHARACTERS.fullmatch(_get_string(first)):
            yield "password", first
    elif function_name in _ACCESSORS or function_name == "add_argument":
        yield _get_string(first), call


def _find_literals(expression: ast.expr) -> Iterator[ast.expr]:
    """Yield the string literals that `expression` can evaluate to, or is concatenated from."""
    pending = [expression]
    while pending:
        match node := pending.pop():
            case ast.Constant() if _get_string(node):
                yield node
            case ast.BoolOp(values=values):
                pending += values
            case ast.IfExp(body=body, orelse=alternative):
                pending += [body, alternative]
            case ast.BinOp(op=ast.Add(), left=left, right=right):
                pending += [operand for operand in (left, right) if not 0 < len(_get_string(operand)) < 4]
            case ast.Call(func=ast.Attribute(attr=method, value=receiver)) if method in _STRING_METHODS:
                pending.append(receiver)
            case ast.Call(func=function, args=arguments, keywords=keywords):
                pending += [keyword.value for keyword in keywords if keyword.arg in ("default", "fallback")]
                if _get_name(function) in _WRAPPERS:
                    pending += arguments[:1]
                # `config.get("db", "password")` takes a section and a key, not a key and a default.
                elif _get_name(function) in _ACCESSORS:
                    pending += [item for item in arguments[1:2] if not _is_option_name(_get_string(item))]


def _is_option_name(value: str) -> bool:
    return value.replace("_", "").isalpha() and is_secret_name(value)


def _locate_literal(statement: Statement, literal: ast.expr) -> Iterator[Span]:
    """Yield the span of the content of `literal` in the text that contains `statement`."""
    lines = statement.source.split("\n")

    def get_index(line_number: int, utf8_offset: int) -> int:
        column = len(
            "".join(lines[line_number - 1 : line_number]).encode()[:utf8_offset].decode(errors="ignore")
        )
        return sum(len(line) + 1 for line in lines[: line_number - 1]) + column

    start = get_index(literal.lineno, literal.col_offset)
    end = get_index(literal.end_lineno or literal.lineno, literal.end_col_offset or 0)
    if match := _LITERAL_BODY.fullmatch(statement.source, start, end):
        yield statement.offset + match.start(2), statement.offset + match.end(2)
    else:  # implicit concatenation with different quote characters
        yield statement.offset + start + 1, statement.offset + end - 1
