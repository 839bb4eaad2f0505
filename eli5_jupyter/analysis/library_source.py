"""Members and signatures of the installed data libraries, read from their source files without importing."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

from .python_tables import load_python_tables
from .syntax import Function, get_bound_names, get_dotted_path, get_imported_name, iter_statements

_PACKAGES = frozenset(
    {"numpy", "pandas", "matplotlib", "seaborn", "sklearn", "scipy", "statsmodels", "polars"}
)
_SIGNATURE_PRESERVING_DECORATORS = frozenset(
    {"overload", "final", "set_module", "validate_params", "_fit_context", "doc", "Appender", "Substitution"}
    | {"staticmethod", "classmethod", "array_function_dispatch", "_copy_docstring_and_deprecators"}
)
_EMPTY_BASES = frozenset({"object", "Generic", "ABC", "Protocol"})
_STAR_IMPORT = re.compile(r"^\s*from ([\w.]+) import \*", re.M)
_MAX_DEPTH = 12


@dataclass(frozen=True, eq=False)
class _Module:
    name: str
    path: Path
    directories: tuple[str, ...]

    @cached_property
    def text(self) -> str:
        return self.path.read_text(encoding="utf-8", errors="replace")

    @cached_property
    def bindings(self) -> dict[str, list[ast.stmt]]:
        return _index_bindings(ast.parse(self.text).body)

    def import_module(self, relative_name: str) -> _Module | None:
        package = self.name if self.path.stem == "__init__" else self.name.rpartition(".")[0]
        return _find_module(self.directories, resolve_name(relative_name, package))

    def iter_star_imports(self) -> Iterator[_Module | None]:
        return map(self.import_module, _STAR_IMPORT.findall(self.text))


class _Definition(NamedTuple):
    module: _Module
    statements: list[ast.stmt]  # several for overloads and conditional definitions


def _index_bindings(body: list[ast.stmt]) -> dict[str, list[ast.stmt]]:
    bindings: dict[str, list[ast.stmt]] = {}
    for statement in iter_statements(body):
        target = statement.target if isinstance(statement, ast.AnnAssign) else None
        for name in [target.id] if isinstance(target, ast.Name) else get_bound_names(statement):
            bindings.setdefault(name, []).append(statement)
    return bindings


@lru_cache(maxsize=48)
def _load_module(directories: tuple[str, ...], name: str, path: Path, _modified_time: float) -> _Module:
    return _Module(name, path, directories)


def _find_module(directories: tuple[str, ...], name: str) -> _Module | None:
    parts = name.split(".")
    if parts[0] not in _PACKAGES or not all(map(str.isidentifier, parts)):
        return None
    suffixes = (".pyi", ".py") if parts[0] == "numpy" else (".py", ".pyi")  # NumPy is mostly compiled.
    stems = (Path(directory, *parts, *tail) for directory in directories for tail in (["__init__"], []))
    paths = (stem.with_suffix(suffix) for stem in stems for suffix in suffixes)
    path = next(filter(Path.is_file, paths), None)
    return _load_module(directories, name, path, path.stat().st_mtime) if path else None


def _resolve_member(owner: _Module | _Definition, name: str, depth: int) -> _Module | _Definition | None:
    if depth > _MAX_DEPTH:
        return None
    if isinstance(owner, _Definition):
        for module, class_node in _list_classes(owner, depth) or ():
            if statements := _index_bindings(class_node.body).get(name):
                return _Definition(module, statements)
        return None
    statements = owner.bindings.get(name) if name in owner.text else None
    match statements:
        case [*_, ast.ImportFrom() as node]:
            alias = next(alias for alias in node.names if get_imported_name(alias) == name)
            source = owner.import_module("." * node.level + (node.module or ""))
            if source is owner:
                return owner.import_module(f".{alias.name}")
            return source and _resolve_member(source, alias.name, depth + 1)
        case [_, *_]:
            return _Definition(owner, statements)
    members = (_resolve_member(module, name, depth + 1) for module in filter(None, owner.iter_star_imports()))
    return _find_module(owner.directories, f"{owner.name}.{name}") or next(filter(None, members), None)


def _resolve_path(start: _Module | None, names: list[str], depth: int = 0) -> _Module | _Definition | None:
    target: _Module | _Definition | None = start
    for name in names:
        target = target and _resolve_member(target, name, depth)
    return target


def _list_classes(definition: _Definition, depth: int) -> list[tuple[_Module, ast.ClassDef]] | None:
    """Return the class `definition` and its ancestors, or None unless all of them are found."""
    if not isinstance(node := definition.statements[-1], ast.ClassDef):
        return None
    classes = [(definition.module, node)]
    for base in node.bases:
        path = get_dotted_path(base.value if isinstance(base, ast.Subscript) else base)
        if path not in _EMPTY_BASES:
            parent = _resolve_path(definition.module, path.split("."), depth + 1) if path else None
            if not (ancestors := isinstance(parent, _Definition) and _list_classes(parent, depth + 1)):
                return None
            # A shared ancestor comes after all of its subclasses, as in the method resolution order.
            classes = [item for item in classes if item not in ancestors] + ancestors
    return classes


def _may_have_member(module: _Module | None, name: str, depth: int = 0) -> bool:
    if module is None or depth > _MAX_DEPTH:
        return True
    if name in module.text:
        # A module's `__getattr__` and assignments to `globals()` spell their names as strings.
        is_dynamic = depth == 0 or "globals()" in module.text
        if name in module.bindings or (
            is_dynamic
            and re.search(rf"""["']{name}["']""", module.text)
            and re.search(r"__getattr__|globals\(\)|__all__", module.text)
        ):
            return True
    return any(_may_have_member(other, name, depth + 1) for other in module.iter_star_imports())


def format_parameters(function: Function | ast.Lambda) -> list[str]:
    """Return the parameters of `function` in the format of `Value.parameters`, with `…` for each default."""
    arguments = function.args
    positional = [*arguments.posonlyargs, *arguments.args]
    required_count = len(positional) - len(arguments.defaults)
    parameters = [item.arg + "=…" * (index >= required_count) for index, item in enumerate(positional)]
    if arguments.vararg or arguments.kwonlyargs:
        parameters.append(f"*{arguments.vararg.arg if arguments.vararg else ''}")
    keyword_only = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    parameters += [item.arg + "=…" * bool(default) for item, default in keyword_only]
    return parameters + ([f"**{arguments.kwarg.arg}"] if arguments.kwarg else [])


@dataclass(frozen=True)
class LibrarySource:
    """Lookups by qualified name in the site-packages `directories`. Whatever is in doubt is unknown."""

    directories: tuple[str, ...]

    def _resolve(self, qualified_name: str) -> _Module | _Definition | None:
        package, *names = qualified_name.split(".")
        return _resolve_path(_find_module(self.directories, package), names)

    def lacks_module_member(self, module_name: str, name: str) -> bool:
        """Return whether `module_name` is a known module that certainly has no attribute `name`."""
        module = self._resolve(module_name)
        if not isinstance(module, _Module) or name.startswith("_") or not name.isidentifier():
            return False
        if module.name not in load_python_tables()["imports"]["checked_modules"]:
            return False
        is_submodule = module.path.stem == "__init__" and any(
            path.name.partition(".")[0] == name for path in module.path.parent.iterdir()
        )
        return not (is_submodule or _may_have_member(module, name))

    def list_module_members(self, module_name: str) -> list[str]:
        """Return most public names of a module, for suggestions."""
        if not isinstance(module := self._resolve(module_name), _Module):
            return []
        texts = (other.text for other in filter(None, module.iter_star_imports()))
        imported = (name for text in texts for name in re.findall(r"^(?:def|class) (\w+)", text, re.M))
        return [name for name in (*module.bindings, *imported) if name[0] not in "_*"]

    def list_class_members(self, class_name: str) -> list[str] | None:
        """Return the names that the bodies of a class and its ancestors bind, or None if any is unknown."""
        definition = self._resolve(class_name)
        classes = _list_classes(definition, 0) if isinstance(definition, _Definition) else None
        return [name for _, node in classes for name in _index_bindings(node.body)] if classes else None

    def find_sibling_module(self, module_name: str, name: str) -> str | None:
        """Return the only subpackage of the top-level package of `module_name` that exports `name`."""
        root = _find_module(self.directories, module_name.partition(".")[0])
        paths = sorted(root.path.parent.glob("[!_]*/__init__.py")) if root else []
        modules = (root and root.import_module(f".{path.parent.name}") for path in paths)
        owners = [
            module.name
            for module in filter(None, modules)
            if re.search(rf"""["']{name}["']""", module.text) and name in module.bindings
        ]
        return owners[0] if len(owners) == 1 else None

    def get_parameters(self, qualified_name: str) -> list[str] | None:
        """Return the parameters of a function, method or constructor without `self`, if they are certain."""
        definition = self._resolve(qualified_name)
        if isinstance(definition, _Definition) and isinstance(
            node := definition.statements[-1], ast.ClassDef
        ):
            has_new = _resolve_member(definition, "__new__", 0)
            is_plain = _has_plain_decorators(node) and not has_new
            definition = _resolve_member(definition, "__init__", 0) if is_plain else None
        # A stub omits deprecated parameters.
        if not isinstance(definition, _Definition) or definition.module.path.suffix == ".pyi":
            return None
        function = definition.statements[-1]
        if not (isinstance(function, Function) and _has_plain_decorators(function)):
            return None
        parameters = format_parameters(function)
        return parameters[parameters[:1] in (["self"], ["cls"]) :]


def _has_plain_decorators(node: Function | ast.ClassDef) -> bool:
    names = (get_dotted_path(getattr(item, "func", item)).rpartition(".")[2] for item in node.decorator_list)
    return _SIGNATURE_PRESERVING_DECORATORS.issuperset(names)
