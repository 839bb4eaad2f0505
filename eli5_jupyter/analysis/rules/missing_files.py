"""Causes of a missing file, module or module member."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from ..code_region import CodeRegion
from ..context import AnalysisContext
from ..exception import ExceptionInfo
from ..fact import Fact
from ..fixes import replace_nodes
from ..library_docs.environment import find_library_directories
from ..messages import DataValue, Message, join_messages
from ..provenance import get_called_name
from ..rule import exception_rule
from ..similarity import find_closest_match
from ..spelling import is_typo
from ..symbols import find_last_definition
from ..syntax import SourceUnit, find_string_literals
lazy from ...workspace.walk import list_nearby_files

_MAX_LISTED_FILES = 1500


def _list_files(context: AnalysisContext) -> list[PurePosixPath]:
    paths = list_nearby_files(context.workspace, limit=_MAX_LISTED_FILES) if context.workspace else ()
    return [PurePosixPath(path) for path in paths]


@exception_rule("missing-file", "FileNotFoundError", "OSError", "IOError", kind="file", priority=45)
def explain_missing_file(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    region = exception.region
    written = [
        text for text in find_string_literals(region.nodes) if "." in text and text in exception.message
    ]
    quoted = exception.quoted if exception.name == "FileNotFoundError" else []
    for requested in (quoted or written)[:1]:
        path = PurePosixPath(requested.replace("\\\\", "/"))
        directory = context.symbols.to_relative_path(context.live.cwd) if context.live.cwd else "."
        if directory not in {".", ""}:
            yield Fact(Message("files.working_directory", directory=directory))
        if _is_writing(region) and exception.name == "FileNotFoundError" and path.parent.name:
            yield Fact(Message("files.missing_directory"))
        elif (match := _find_similar_file(path, _list_files(context))) and match != path:
            literals = [
                node
                for node in region.all_nodes
                if isinstance(node, ast.Constant) and node.value == requested
            ]
            is_same_format = (
                directory == "."
                and is_typo(path.stem, match.stem)
                and match.suffix.lower() == path.suffix.lower()
                and _list_missing_paths(context, region, path.suffix) <= {requested}
            )
            fix = replace_nodes(
                region.code, *((node, repr(str(match))) for node in literals if is_same_format)
            )
            yield Fact(Message("files.similar_file", requested=requested, match=str(match)), fix=fix)
        elif exception.name == "FileNotFoundError" and directory == ".":
            yield from _describe_absent_path(context, requested, path)


def _list_missing_paths(context: AnalysisContext, region: CodeRegion, suffix: str) -> set[str]:
    """Return the string literals in the cell of `region` that end in `suffix` and name no file."""
    files = _list_files(context)
    literals = find_string_literals([region.code.tree] if region.code.tree else [])
    return {
        text for text in literals if suffix and text.endswith(suffix) and PurePosixPath(text) not in files
    }


def _is_writing(region: CodeRegion) -> bool:
    return any(
        re.fullmatch(r"to_\w+|save\w*|write_\w+", get_called_name(call))
        or (get_called_name(call) == "open" and {"w", "wb", "a", "x"} & {*find_string_literals([call])})
        for call in region.calls
    )


def _describe_absent_path(context: AnalysisContext, requested: str, path: PurePosixPath) -> Iterator[Fact]:
    """Report a path in the source that has an escape sequence, or that no nearby file resembles."""
    if re.search(r"(?<!\\)\\[tnr]|\\x0[78bc]", requested):
        yield Fact(Message("files.escape_in_path"))
    elif not path.is_absolute() and ":" not in requested and context.workspace:
        is_written = any(requested in cell.source for cell in context.symbols.cells)
        names = [str(file) for file in _list_files(context) if file.suffix == path.suffix != ""]
        message = Message("files.relative_path", requested=requested if is_written else DataValue(requested))
        yield Fact(join_messages(message, Message("files.same_format", names=names)) if names else message)


def _find_similar_file(path: PurePosixPath, files: list[PurePosixPath]) -> PurePosixPath | None:
    """Return a file with the same name, else with the same stem, else with a similar stem."""
    same_format = [file for file in files if file.suffix.lower() == path.suffix.lower()]
    closest_stem = find_closest_match(path.stem, [file.stem for file in same_format])
    candidates = (
        [file for file in files if file.name == path.name]
        or [file for file in files if file.stem == path.stem and file.suffix != ".ipynb"]
        or [file for file in same_format if file.stem == closest_stem]
    )
    return candidates[0] if candidates else None


@exception_rule("missing-module", "ModuleNotFoundError", kind="module", priority=46)
def explain_missing_module(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    if not exception.quoted or "." in (name := exception.quoted[0]):
        return
    python_files = [file for file in _list_files(context) if file.suffix == ".py"]
    local_modules = [file.stem for file in python_files if not file.parent.name]
    available = [*local_modules, *list_installed_modules(context)]
    if file := next((file for file in python_files if file.stem == name and file.parent.name), None):
        yield Fact(
            Message(
                "files.module_in_subdirectory", name=file.name, directory=str(file.parent), path=str(file)
            )
        )
    elif name not in available and (match := find_closest_match(name, available)):
        key = "files.similar_local_module" if match in local_modules else "files.similar_installed_module"
        yield Fact(Message(key, name=name, match=match))


def list_installed_modules(context: AnalysisContext) -> list[str]:
    """Return the public top-level modules in the kernel's library directories."""
    names = []
    for directory in find_library_directories(context):
        with suppress(OSError), os.scandir(directory) as entries:
            names += [
                entry.name.removesuffix(".py")
                for entry in entries
                if entry.is_dir() or entry.name.endswith(".py")
            ]
    return [name for name in names if name.isidentifier() and not name.startswith("_")]


@exception_rule("missing-module-member", "ImportError", "AttributeError", kind="module", priority=42)
def explain_missing_module_member(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Report a name that a workspace module lacks, or that was added after the module was imported."""
    for unit, name in _find_requested_members(context, exception):
        definition = find_last_definition(name, unit)
        if definition and unit.tree and definition.statement in unit.tree.body:
            message = Message("files.stale_module", location=definition.location, name=name)
            yield context.quote_statement(message, unit, definition.statement, subject=name)
        elif not definition and (match := find_closest_match(name, unit.bindings)):
            yield Fact(
                Message("files.similar_in_module", name=name, path=unit.path, match=match), subject=name
            )


def _find_requested_members(
    context: AnalysisContext, exception: ExceptionInfo
) -> Iterator[tuple[SourceUnit, str]]:
    for node in () if exception.region.code.path else exception.region.all_nodes:
        match node:
            case ast.ImportFrom(module=str(module), names=aliases):
                names = [alias.name for alias in aliases]
            case ast.Attribute(value=ast.Name(id=owner), attr=attribute):
                definition = context.find_definition(owner, exception.region)
                module, names = (
                    definition.imported[0] if definition and definition.imported else "",
                    [attribute],
                )
            case _:
                continue
        unit = context.symbols.read_module(module) if module in exception.quoted else None
        yield from ((unit, name) for name in names if unit and name in exception.quoted)


@exception_rule("shadowed-module", kind="module", priority=47)
def find_shadowed_module(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Report a workspace file that was imported instead of the library with the same name."""
    for value in (exception.region.get_value(ast.Name(name)) for name in exception.region.names):
        path = context.symbols.to_relative_path(value.file) if value and value.file else ""
        if (
            value
            and context.symbols.read_file(path)
            and value.module in {*list_installed_modules(context), *sys.stdlib_module_names}
        ):
            yield Fact(Message("files.shadowed_module", module=value.module, path=path))
