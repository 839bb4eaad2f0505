"""Render the text of a fact from a message catalogue.

A key such as `labels.missing_column` names the table `[missing_column]` in `catalogues/labels.toml`, which
has an `en` and a `zh` template. Templates use `str.format` syntax, with these additions:

- `{name:code}` puts the value in backticks, and `{name:label}` puts its `repr` in backticks.
- `{count:#row}` gives "1 row" or "1,200 rows"; `{count:#class|classes}` spells an irregular plural.
  `{count:~row}` gives only the noun.
- `{name:a}` adds "a" or "an", and `{name:cap}` capitalizes the first letter.
- A `Message` is rendered in the same language, an AST node as short code, and a list item by item.
- `[[…]]` encloses a clause that is omitted when it contains a withheld `DataValue`.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any, Literal, override
lazy import tomllib

from .location import Location

type Language = Literal["en", "zh"]

CATALOGUE_DIRECTORY = Path(__file__).with_name("catalogues")
_MAX_LIST_ITEMS = 12
_MAX_CODE_CHARS = 80
_OPTIONAL_CLAUSE = re.compile(r"\[\[((?:(?!\[\[|\]\]).)*\{.*?)\]\]")
_WITHHELD = frozendict(en="(value withheld)", zh="（数据值未显示）")


@dataclass(frozen=True)
class DataValue:
    """A value, or list of values, from the user's data. It is rendered only when `include_data` is true."""

    value: object


class Message:
    """A catalogue key with the parameters of its template."""

    def __init__(self, key: str, /, **parameters: object) -> None:
        self.key = key
        self.parameters = parameters

    def render(self, language: Language = "en", include_data: bool = False) -> str:
        topic, _, name = self.key.partition(".")
        template = _OPTIONAL_CLAUSE.sub(
            lambda clause: "" if not include_data and self._uses_data(clause[1]) else clause[1],
            load_catalogue(topic)[name][language],
        )
        return _MessageFormatter(language, include_data).vformat(template, (), self.parameters)

    def get_locations(self) -> list[Location]:
        """Return the `Location` parameters, including those of nested messages."""
        return [value for value in _flatten_values(self) if isinstance(value, Location)]

    def _uses_data(self, template: str) -> bool:
        values = [self.parameters[name] for _, name, _, _ in Formatter().parse(template) if name]
        return any(isinstance(value, DataValue) for value in _flatten_values(values))

    def __repr__(self) -> str:
        return f"Message({self.key!r}, {self.render(include_data=True)!r})"


def join_messages(*messages: Message) -> Message:
    """Return one message that consists of the sentences `messages`."""
    first, *rest = messages
    return Message("common.sentences", first=first, second=join_messages(*rest)) if rest else first


@cache
def load_catalogue(topic: str) -> dict[str, dict[str, str]]:
    return tomllib.loads((CATALOGUE_DIRECTORY / f"{topic}.toml").read_text(encoding="utf-8"))


def format_code(node: ast.AST) -> str:
    """Return the source of `node` within `_MAX_CODE_CHARS`, or "" if it has no such short form."""
    try:
        source = ast.unparse(node)
        if len(source) > _MAX_CODE_CHARS and isinstance(node, ast.Call):
            source = f"{ast.unparse(node.func)}(…)"
    except RecursionError:
        return ""
    return source if len(source) <= _MAX_CODE_CHARS and "`" not in source else ""


def _flatten_values(value: object) -> Iterator[object]:
    if isinstance(value, Message):
        value = list(value.parameters.values())
    if isinstance(value, list):
        for item in value:
            yield from _flatten_values(item)
    else:
        yield value


class _MessageFormatter(Formatter):
    def __init__(self, language: Language, include_data: bool) -> None:
        self._language, self._include_data = language, include_data

    @override
    def convert_field(self, value: Any, conversion: str | None) -> Any:
        if conversion:
            raise ValueError(f"The conversion !{conversion} would bypass DataValue; use the `label` format.")
        return value

    @override
    def format_field(self, value: Any, format_spec: str) -> str:
        match value:
            case DataValue(value=data):
                return (
                    self.format_field(data, format_spec) if self._include_data else _WITHHELD[self._language]
                )
            case list():
                items = [self.format_field(item, format_spec) for item in value[:_MAX_LIST_ITEMS]]
                return ", ".join([*items, "…"] if len(value) > _MAX_LIST_ITEMS else items)
            case ast.AST():
                return f"`{format_code(value) or '…'}`"
            case Message():
                value = value.render(self._language, self._include_data)
            case Location():
                value = str(value)
                if not value.startswith("cell "):
                    return str(value)
        return _format_scalar(value, format_spec)


def _format_scalar(value: Any, format_spec: str) -> str:
    if format_spec.startswith(("#", "~")):
        singular, _, plural = format_spec[1:].partition("|")
        noun = singular if value == 1 else plural or f"{singular}s"
        return f"{value:,} {noun}" if format_spec.startswith("#") else noun
    match format_spec:
        case "code":
            return f"`{value}`"
        case "label":
            return f"`{value!r}`"
        case "a":
            return f"{'an' if str(value)[:1].lower() in 'aeiou' else 'a'} {value}"
        case "cap":
            return str(value)[:1].upper() + str(value)[1:]
    return format(value, format_spec)
