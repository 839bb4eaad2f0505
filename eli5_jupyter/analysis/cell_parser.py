"""Parse a notebook cell as Python, preserving line and column numbers.

IPython's own transformers drop leading lines and move code into string literals, so they cannot be used here.
A magic becomes `pass`, or `name = ...` if it assigns a variable.
"""

import ast
import re
import threading
import warnings
from weakref import WeakValueDictionary

from cachetools import TTLCache, cached

# The parser holds the GIL throughout, so this limit bounds the pause that it causes.
MAX_PARSED_CHARS = 80_000
# A tree with its summaries takes about 160 bytes per character, so this capacity is about 30 MB.
_CACHE_CAPACITY_CHARS = 190_000
_CACHE_TTL_S = 600
_MIN_ENTRY_CHARS = 50

_CELL_MAGIC = re.compile(r"(\s*)%%(\w+)(.*)")
_IPYTHON_ESCAPE = re.compile(r"^[ \t]*(?:[\w, ]+= *)?[%!?]|\?$", re.M)
_PYTHON_CELL_MAGICS = frozenset({"time", "timeit", "capture", "prun"})
_SQL_MAGICS = frozenset({"sql", "read_sql"})
_ESCAPED_LINE = re.compile(
    r"(?P<indent>[ \t]*)(?P<target>[\w, .()\[\]'\"]+=[ \t]*)?(?P<command>(?:%%?[a-zA-Z]|!(?!=))(?:\\\n|.)*)"
    r"|(?P<help_indent>[ \t]*)(?:\?.*|;[ \t]*$|[\w.*]+\?\??[ \t]*$"
    r"|(?:pip|conda|cd|ls|mkdir) +[\w~][^=(\n]*(?:[=>]=.*)?$)",
    re.M,
)
_TIMING_PREFIX = re.compile(r"%(?:time|timeit(?: +-(?:[nrp] *\d+|[qotc]+))*) +(?=\S)")
_TOKEN = re.compile(
    r"""\"\"\"(?:\\.|[^\\])*?(?:\"\"\"|\Z)|'''(?:\\.|[^\\])*?(?:'''|\Z)"""
    r"""|"(?:\\.|[^\\"\n])*"?|'(?:\\.|[^\\'\n])*'?"""
    r"|\#[^\n]*|\\\n|[()\[\]{}\n]",
    re.S,
)
_OUTPUT_OPTION = re.compile(r"\s(?:-o|--out|--err|--output)[ =]+([\w,]+)")
_SQL_TARGET = re.compile(r"(?:^|\s)(\w+)\s*=?\s*<<")
_PRINT_STATEMENT = re.compile(
    r"^([ \t]*(?:(?:if|elif|else|for|while|try|except)\b[^\n]*: *)?print)[ \t'\"](?= *[^ =,.)\n#])", re.M
)
_warning_filter_lock = threading.Lock()
# Every tree that is still referenced, so that a notebook larger than the cache is parsed only once.
_live_trees: WeakValueDictionary[str, ast.Module] = WeakValueDictionary()


@cached(
    TTLCache(_CACHE_CAPACITY_CHARS, _CACHE_TTL_S, getsizeof=lambda entry: entry[1]),
    key=lambda source: source,
    lock=threading.Lock(),
)
def _parse_cached(source: str) -> tuple[ast.Module | None, int]:
    tree = _parse_python(source)
    if tree is None and (python := translate_magics(source)) is not None:
        tree = _parse_python(python) or _parse_python2(python)
    if tree:
        _live_trees[source] = tree
    return tree, max(len(source), _MIN_ENTRY_CHARS)


def parse_cell(source: str) -> ast.Module | None:
    """Return the shared, read-only tree of `source`, or None if it is not Python or is too long.

    Python 2 `print` statements are parsed as calls. `find_compile_error` rejects them.
    """
    if len(source) > MAX_PARSED_CHARS:
        return None
    return _live_trees.get(source) or _parse_cached(source)[0]


def find_compile_error(source: str) -> SyntaxError | None:
    """Return the error that IPython would raise when compiling the cell `source`, if any."""
    python_source = translate_magics(source) if _IPYTHON_ESCAPE.search(source) else source
    with _warning_filter_lock, warnings.catch_warnings(action="ignore"):
        try:
            compile(python_source or "", "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        except SyntaxError as error:
            return error
        except (ValueError, RecursionError, MemoryError) as error:
            return SyntaxError(type(error).__name__)
    return None


def translate_magics(source: str) -> str | None:
    """Return `source` with IPython syntax replaced by Python. Return None for a cell in another language."""
    if magic := _CELL_MAGIC.match(source):
        leading_lines, name, options = magic.groups()
        body = source[magic.end() :]
        header = "\n" * leading_lines.count("\n") + _build_placeholder(
            _find_output_names(name, options, body)
        )
        if name not in _PYTHON_CELL_MAGICS:
            return None if header.endswith("pass") else header
        source = header + body
    parts, position = [], 0
    while position < len(source):
        if match := _ESCAPED_LINE.match(source, position):
            parts.append(_translate_line(match))
            position = match.end()
        end = _find_logical_line_end(source, position)
        parts.append(source[position:end])
        position = end
    return "".join(parts)


def _find_logical_line_end(source: str, position: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(source, position):
        if token[0] == "\n" and depth <= 0:
            return token.end()
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
    return len(source)


def _translate_line(match: re.Match[str]) -> str:
    indent, target, command = match["indent"], match["target"] or "", match["command"]
    if command is None:
        return f"{match['help_indent']}pass"
    if prefix := _TIMING_PREFIX.match(command):
        code = command[prefix.end() :]
        is_timeit = command.startswith("%timeit")
        translated = target + ("" if target else "pass;").ljust(prefix.end()) + code
        # `%timeit` neither keeps its assignments nor returns the value of its expression.
        if (not is_timeit or (not target and _parse_python(f"({code}\n)"))) and _parse_python(translated):
            return indent + translated
    name, _, options = command.lstrip("%").partition(" ")
    names = _find_output_names(name, f" {options}") if command.startswith("%") else []
    return indent + (f"{target}..." if target else _build_placeholder(names)) + "\n" * command.count("\n")


def _find_output_names(magic: str, options: str, body: str = "") -> list[str]:
    """Return the variables that the magic named `magic` assigns."""
    words = options.split()
    if magic == "store":
        names = words[1:] if words[:1] == ["-r"] else []
    elif magic == "capture":
        names = words
    elif magic == "bigquery":
        names = words[:1]
    elif magic in (*_SQL_MAGICS, "R", "bash", "sh", "script", "spark"):
        names = ",".join(_OUTPUT_OPTION.findall(options)).split(",")
        if magic in _SQL_MAGICS and (
            target := _SQL_TARGET.search(options) or _SQL_TARGET.match(body.lstrip())
        ):
            names.append(target[1])
    else:
        names = []
    return [name for name in names if name.isidentifier()]


def _build_placeholder(names: list[str]) -> str:
    return " = ".join([*names, "..."]) if names else "pass"


def _parse_python(source: str) -> ast.Module | None:
    # In a kernel, a SyntaxWarning about the user's code would be printed into the notebook.
    with _warning_filter_lock, warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except SyntaxError, ValueError, RecursionError, MemoryError:
            return None


def _parse_python2(source: str) -> ast.Module | None:
    """Parse `print x` as the tuple `print,x`, which has the same columns, and turn that into a call."""
    # `print"x"` has no space to replace, so its columns shift by one.
    translated, count = _PRINT_STATEMENT.subn(lambda match: f"{match[1]},{match[0][-1].strip()}", source)
    tree = _parse_python(translated) if count else None
    for node in ast.walk(tree) if tree else ():
        match node:
            case ast.Expr(value=ast.Tuple(elts=[ast.Name(id="print") as function, *arguments]) as value):
                node.value = ast.copy_location(ast.Call(function, arguments, []), value)
    return tree
