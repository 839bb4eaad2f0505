"""Find the names in code and describe the objects that they refer to."""

import builtins
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from .describe import DICT_TYPES, Description, describe_object, format_scalar, get_dict_items
from .estimators import describe_model
from .secrets import contains_secret
from .signatures import describe_api
from .static_access import (
    MISSING,
    READ_ERRORS,
    get_class_attribute,
    get_static_attribute,
    get_type_name,
    has_exact_type,
    is_instance,
)
lazy from ....masking.names import may_hold_secret

MAX_VALUES = 120
MAX_CODE_CHARS = 20_000
MAX_ACCESSORS = 6

# Matched by regex, since a selection is often invalid Python and parsing can emit warnings.
_MAX_TRACED_NAMES = 8
# Numbers, names and operators, without a call, attribute or subscript.
_ARITHMETIC = re.compile(r"(?:\d[\w.]*+|\w++(?! *[(.])|[-+*/%()\s])++")
_ACCESSOR = r"""\.([^\W\d]\w*)|\[(?:"([^"\\\n]*)"|'([^'\\\n]*)'|(-?\d{1,9}))\]"""
_CHAIN = re.compile(rf"(?<![\w.])([^\W\d]\w*)((?:{_ACCESSOR}){{0,{MAX_ACCESSORS}}})")
_HISTORY_VARIABLE = re.compile(r"_+|_i+|_i?\d+|_[iod]h|In|Out")


@dataclass(frozen=True)
class Scope:
    global_variables: Mapping[str, Any]
    local_variables: Mapping[str, Any] = field(default_factory=dict)
    executed_source: str = ""  # A scalar that is written here is code rather than data.

    def resolve_name(self, name: str) -> Any:
        if _HISTORY_VARIABLE.fullmatch(name):
            return MISSING
        return self.local_variables.get(
            name, self.global_variables.get(name, vars(builtins).get(name, MISSING))
        )


def resolve_expressions(code: Iterable[str], scope: Scope) -> dict[str, Any]:
    """Return the object of each name and chain such as `a.b['c']`, keyed as `ast.unparse` writes it."""
    objects: dict[str, Any] = {}
    chains = dict.fromkeys(
        match.group(1, 2) for text in code for match in _CHAIN.finditer(text[:MAX_CODE_CHARS])
    )
    for name, accessors in chains:
        if len(objects) >= MAX_VALUES:
            break
        with suppress(*READ_ERRORS):
            if (root := scope.resolve_name(name)) is not MISSING:
                objects[name] = root
                objects.update(_follow_accessors(name, root, accessors))
    return objects


def describe_values(
    objects: Mapping[str, Any], scope: Scope, include_keys: bool = False
) -> dict[str, Description]:
    """Describe the result of `resolve_expressions`, omitting objects that cannot be read."""
    values = {}
    for path, obj in objects.items():
        with suppress(*READ_ERRORS):
            values[path] = _describe_value(path, obj, scope, include_keys)
    return values


def _describe_value(path: str, obj: Any, scope: Scope, include_keys: bool) -> Description:
    is_variable = path.isidentifier()
    if is_variable and may_hold_secret(path) and not is_instance(obj, ModuleType) and not callable(obj):
        return describe_object(obj)
    description = describe_object(obj, include_keys) | describe_api(obj) | describe_model(obj)
    # A scalar reached through a container is part of a data row, so only a variable reports its own.
    literal = format_scalar(obj) if is_variable else ""
    namespaces = (scope.global_variables, scope.local_variables)
    if literal and not (type(obj) is str and any(contains_secret(obj, names) for names in namespaces)):
        description["scalar"] = literal
        is_global_number = has_exact_type(obj, int, float) and path not in scope.local_variables
        description["is_data"] = not (
            _is_written_in_source(path, obj, literal, scope.executed_source)
            or (is_global_number and _is_computed_from_literals(path, scope.executed_source, {path}))
        )
    return description


def _is_written_in_source(name: str, obj: Any, literal: str, source: str) -> bool:
    if has_exact_type(obj, bool, type(None)):
        return True
    if type(obj) is str:
        return f"'{obj}'" in source or f'"{obj}"' in source
    # A number can occur by coincidence, so it must be assigned to `name`.
    return bool(
        re.search(rf"{name}\b[^=\n]{{0,80}}=(?:[^=\n]{{0,80}},)? *{re.escape(literal)}(?![\w.\]])", source)
    )


def _is_computed_from_literals(name: str, source: str, visited_names: set[str]) -> bool:
    """Return whether every binding of `name` in `source` is arithmetic on literals or on such variables."""
    lines = [line for line in source.split("\n") if name in line and re.search(rf"\b{name}\b", line)]
    assignments = [match for line in lines if (match := re.match(rf"\s*{name} *[-+*/]?=(?!=)([^#]*)", line))]
    other_binding = re.compile(
        rf"\b(?:for|import|as)\b.*\b{name}\b|\b{name}\b *(?::|,[^(]*=)|[,;:] *{name} *="
    )
    if not assignments or len(visited_names) > _MAX_TRACED_NAMES or any(map(other_binding.search, lines)):
        return False
    for assignment in assignments:
        if not _ARITHMETIC.fullmatch(assignment[1]) or assignment[1].count("(") != assignment[1].count(")"):
            return False
        operands = set(re.findall(r"\b[^\W\d]\w*", assignment[1])) - visited_names
        visited_names |= operands
        if not all(_is_computed_from_literals(operand, source, visited_names) for operand in operands):
            return False
    return True


def _follow_accessors(path: str, obj: Any, accessors: str) -> Iterator[tuple[str, Any]]:
    for accessor in re.finditer(_ACCESSOR, accessors):
        attribute, double_quoted, single_quoted, number = accessor.groups()
        if attribute:
            path, obj = f"{path}.{attribute}", get_static_attribute(obj, attribute)
        else:
            key = int(number) if number else double_quoted or single_quoted or ""
            path, obj = f"{path}[{key!r}]", _get_item(obj, key)
        if obj is MISSING:
            return
        is_descriptor = get_class_attribute(type(obj), "__get__") is not MISSING
        if is_descriptor and not callable(obj) and get_type_name(obj) not in {"property", "classmethod"}:
            return  # Only calling `__get__` would give its value.
        yield path, obj
        if is_descriptor:
            return


def _get_item(container: Any, key: str | int) -> Any:
    if has_exact_type(container, list, tuple) and isinstance(key, int):
        return container[key] if -len(container) <= key < len(container) else MISSING
    if has_exact_type(container, *DICT_TYPES):
        # A hash lookup could call `__eq__` on a key of a user-defined class.
        for candidate, value in get_dict_items(container):
            if type(candidate) is type(key) and candidate == key:
                return value
    return MISSING
