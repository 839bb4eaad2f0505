"""Notebook rules about string literals, dict literals and built-in names."""

import ast
import re
from collections.abc import Iterator

from ..context import AnalysisContext
from ..fact import Fact
from ..mistakes import get_callee_name, is_constant, iter_sites, mistake_rule
from ..syntax import get_dotted_path

_ADJACENT_WORDS = re.compile(r"""(['"])\w+\1\s*(['"])\w+\2""")
_FORMAT_FIELD = re.compile(r"(?<![{\\\w}^$])\{([A-Za-z_]\w+)(?:[.\[(][^{}\s]*)?(?::[^{}\s]+)?\}")


@mistake_rule(
    "string-literal-mistake",
    "A string lacks its `f` prefix or a comma, has a wrong date code, or is stripped as if it were a suffix.",
    "total = 12\nprint('Total: {total}')",
)
def find_string_mistakes(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(
        context,
        "print",
        "title",
        "set_title",
        "strip",
        "lstrip",
        "rstrip",
        "to_datetime",
        "strftime",
        "strptime",
    ):
        name = get_callee_name(site.node)
        argument = (
            site.get_argument(1, "format") if name in ("to_datetime", "strptime") else site.get_argument(0)
        )
        if (
            not argument
            or not isinstance(argument.node, ast.Constant)
            or not isinstance(text := argument.node.value, str)
        ):
            continue
        if name.endswith("strip"):
            if re.fullmatch(r"\.[a-z]{2,5}|[a-z]{3,}[_.]|_[a-z]{3,}|https?://", text):
                yield site.build_finding("expressions.strip_characters", characters=argument.node)
        elif name.endswith("time"):
            corrected = re.sub(r"(?<=%[Yyd][-/.])%M|%M(?=[-/.]%[Yyd])", "%m", argument.source)
            corrected = re.sub(r"(?<=%[HI]:)%m", "%M", corrected)
            if corrected != argument.source:
                yield site.build_finding(
                    "expressions.date_code", argument.build_fix(corrected), format=argument.node
                )
        elif (fields := _FORMAT_FIELD.findall(text)) and all(
            context.graph.find_definition(site.statement, field) for field in fields
        ):
            is_plain = argument.source[0] in "'\""
            yield site.build_finding(
                "expressions.missing_prefix",
                argument.build_fix(f"f{argument.source}") if is_plain else None,
                name=fields[0],
            )
    for site in iter_sites(context, ast.List):
        items = getattr(site.node, "elts", [])
        for item in items if len(items) > 1 else ():
            if not is_constant(item):
                continue
            # The source is longer than the value and its quotes only for adjacent literals or escapes.
            is_plain = (
                item.end_lineno == item.lineno
                and item.end_col_offset - item.col_offset <= len(str(item.value)) + 2
            )
            if not is_plain and _ADJACENT_WORDS.fullmatch(site.with_node(item).source):
                yield site.build_finding("expressions.missing_comma", joined=item)


@mistake_rule(
    "duplicate-dict-key",
    "A dict literal gives one key two different values.",
    "codes = {'yes': 1, 'no': 0, 'yes': 2}",
)
def find_duplicate_keys(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, ast.Dict):
        values: dict[object, ast.expr] = {}
        for key, value in zip(getattr(site.node, "keys", ()), getattr(site.node, "values", ()), strict=True):
            previous = values.setdefault(key.value, value) if isinstance(key, ast.Constant) else value
            if previous is not value and ast.dump(previous) != ast.dump(value):
                yield site.build_finding("expressions.duplicate_key", label=key)
                break


@mistake_rule(
    "shadowed-builtin",
    "A variable hides a built-in function that the notebook calls afterwards.",
    "sum = 0\n# %%\nprint(sum([1, 2]))",
)
def find_shadowed_builtins(context: AnalysisContext) -> Iterator[Fact]:
    graph = context.graph
    for name in [
        "abs",
        "all",
        "any",
        "dict",
        "filter",
        "float",
        "id",
        "input",
        "int",
        "len",
        "list",
        "map",
        "max",
        "min",
        "print",
        "range",
        "round",
        "set",
        "sorted",
        "str",
        "sum",
        "tuple",
        "type",
        "zip",
    ]:
        definitions = [
            item for item in graph.get_definitions(name) if isinstance(item.node, ast.Assign | ast.For)
        ]
        for site in iter_sites(context, name) if definitions else ():
            callee = getattr(site.node, "func", None)
            if get_dotted_path(callee or site.node) != name or site.statement not in graph.get_uses(name):
                continue
            definition = graph.find_definition(site.statement, name)
            if site.statement in definitions and definition is None:
                definition = site.statement
            if definition is None or definition not in definitions:
                continue
            value = definition.get_assigned_value(name)
            if not isinstance(value, ast.Lambda | ast.Attribute | ast.Name):
                key = (
                    "expressions.self_shadowed_builtin"
                    if definition is site.statement
                    else "expressions.shadowed_builtin"
                )
                yield site.with_statement(definition).build_finding(key, subject=name, location=site.location)
                break
