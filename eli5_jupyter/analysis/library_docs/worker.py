"""The subprocess that `client` starts. It reads library files with jedi and imports none of them."""

import ast
import gc
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_MAX_DOC_CHARS = 900
_MAX_MEMBER_COUNT = 1000
_MAX_SENTENCE_CHARS = 300


def run_query(
    jedi_paths: list[str], directories: list[str], script: str, term: str, lists_members: bool
) -> dict[str, Any]:
    """Return the fields of a `client.Entry`. With empty `jedi_paths`, only `term` is searched for."""
    for label in term.splitlines():
        if len(functions := list(find_functions_by_label(label, script, directories))) == 1:
            name, docstring = functions[0]
            return {"term_source": name, "term_doc": summarize_statistic(docstring)[:_MAX_DOC_CHARS]}
    if not jedi_paths:
        return {}
    jedi = import_jedi(jedi_paths)
    project = jedi.Project(directories[0], sys_path=directories, smart_sys_path=False)

    def create_script(source: str) -> Any:
        return jedi.Script(source, project=project, environment=jedi.InterpreterEnvironment())

    if lists_members:
        owner_script = script.rpartition(".")[0]
        if (owner := select_unique(create_script(owner_script).infer(), directories)) is None:
            return {}
        members = [
            item.name
            for item in create_script(f"{owner_script}.").complete()
            if not item.name.startswith("_")
        ]
        return {"name": get_display_name(owner), "members": members[:_MAX_MEMBER_COUNT]}
    entry = describe_expression(create_script(script), script.rpartition("\n")[2], directories)
    for label in term.splitlines():
        if sentence := find_sentence(label, entry.get("doc", "")):
            entry |= {"term_source": entry["name"], "term_doc": sentence}
            break
    return entry | {"doc": entry.get("doc", "")[:_MAX_DOC_CHARS]}


def describe_expression(script: Any, expression: str, directories: list[str]) -> dict[str, Any]:
    """Return the name, docstring and parameters of `expression`, the last line of `script`."""
    target = select_unique(script.infer(), directories)
    if target and target.type == "function" and target.name != expression.rpartition(".")[2]:
        # For a decorated function, inference gives the decorator's wrapper; `goto` gives the declaration.
        declaration = select_unique(script.goto(follow_imports=True), directories)
        target = declaration if declaration and declaration.type == "function" else target
    docstring = target.docstring(raw=True) if target and target.type != "instance" else ""
    if not docstring:
        return {}
    # jedi knows an aliased class method only as its descriptor's `__get__`.
    is_anonymous = target.name == "__get__" or (target.parent() and target.parent().type == "function")
    name = expression if is_anonymous else get_display_name(target)
    return {"name": name, "doc": docstring, "parameters": get_parameters(target)}


def select_unique(names: list[Any], directories: list[str]) -> Any:
    """Return the only inferred name. A standard library name needs the kernel to use this interpreter."""
    if len({name.full_name for name in names}) != 1 or names[0].module_name == "__main__":
        return None
    is_standard = names[0].module_name.partition(".")[0] in sys.stdlib_module_names
    implementation = max(names, key=lambda name: name.line or 0)  # it follows its overloads
    return None if is_standard and str(Path(os.__file__).parent) not in directories else implementation


def get_display_name(name: Any) -> str:
    """Return a name such as `DataFrame.groupby`, without the path of its defining module."""
    full_name = name.full_name or name.name
    return str(full_name if name.type == "module" else full_name.removeprefix(f"{name.module_name}."))


def get_parameters(name: Any) -> list[str] | None:
    """Return the parameters from the function's source, or else from its only signature."""
    if name.type == "function" and name.module_path and name.module_path.suffix == ".py":
        nodes = ast.walk(ast.parse(name.module_path.read_bytes()))
        functions = [node for node in nodes if isinstance(node, ast.FunctionDef) and node.lineno == name.line]
    else:
        signatures = {signature.to_string().partition("(")[2] for signature in name.get_signatures()}
        functions = parse_signature(signatures.pop()) if len(signatures) == 1 else []
    if not functions:
        return None
    arguments = functions[0].args
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    arguments.defaults = [abbreviate_default(default) for default in arguments.defaults]
    arguments.kw_defaults = [default and abbreviate_default(default) for default in arguments.kw_defaults]
    return [
        parameter for parameter in ast.unparse(arguments).split(", ") if parameter not in {"self", "cls", ""}
    ]


def parse_signature(text_after_parenthesis: str) -> list[ast.FunctionDef]:
    try:
        module = ast.parse(f"def f({text_after_parenthesis}: pass")
    except SyntaxError:
        return []
    return [node for node in module.body if isinstance(node, ast.FunctionDef)]


def abbreviate_default(default: ast.expr) -> ast.expr:
    is_short = isinstance(default, ast.Constant) and re.fullmatch(r"[^ ]{1,30}", repr(default.value))
    return default if is_short else ast.Name("…")


def find_functions_by_label(label: str, script: str, directories: list[str]) -> Iterator[tuple[str, str]]:
    """Yield the name and docstring of functions named like `label`, as "Durbin-Watson" is `durbin_watson`."""
    words = re.findall(r"[a-z0-9]+", re.sub(r" \(\w+\)$", "", label).lower())
    name = "_".join(words)
    packages = set(re.findall(r"^(?:from|import) (\w+)", script, re.M)) if len(words) > 1 else set()
    for file in (
        file
        for package in packages
        for directory in directories
        for file in list_modules(Path(directory, package))
    ):
        source = file.read_bytes()
        if f"\ndef {name}(".encode() in source:
            for node in ast.parse(source).body:
                if (
                    isinstance(node, ast.FunctionDef)
                    and node.name == name
                    and (docstring := ast.get_docstring(node))
                ):
                    yield name, docstring


def list_modules(package: Path) -> Iterator[Path]:
    for directory, subdirectories, file_names in package.walk():
        subdirectories[:] = [
            name for name in subdirectories if name not in {"tests", "sandbox", "__pycache__"}
        ]
        yield from (directory / name for name in file_names if name.endswith(".py"))


def summarize_statistic(docstring: str) -> str:
    """Return the summary line, which often only repeats the name, and the first sentence under "Notes"."""
    summary = docstring.partition("\n\n")[0].rstrip(".")
    note = re.search(r"\nNotes\n-+\n+([A-Z][^:]*?\.)\s", docstring)
    return f"{summary}. {note[1] if note else ''}"


def find_sentence(label: str, docstring: str) -> str:
    """Return the first sentence of `docstring` that contains `label` as inline code."""
    sentences = re.split(r"(?<=\.)\s+|\n\s*\n|\n\s*-{3,}\s*\n", docstring)
    return next(
        (text for text in sentences if f"``{label}``" in text and len(text) < _MAX_SENTENCE_CHARS), ""
    )


def import_jedi(jedi_paths: list[str]) -> Any:
    sys.path += jedi_paths
    import jedi  # type: ignore[import-untyped]

    # jedi imports any compiled module that it finds on `sys.path`.
    del sys.path[-len(jedi_paths) :]
    return jedi


def main() -> None:
    gc.disable()  # collection takes a third of the time, and the process is about to exit
    request = json.load(sys.stdin)
    json.dump([run_query(request["jedi_paths"], **query) for query in request["queries"]], sys.stdout)
    sys.stdout.flush()
    os._exit(0)  # deallocating the syntax trees takes as long as a small query


if __name__ == "__main__":
    main()
