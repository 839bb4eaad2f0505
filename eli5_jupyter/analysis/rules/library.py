"""Signatures and docstrings of installed libraries, from the kernel or else from their files."""

import ast
import builtins
import inspect
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..code_region import CodeRegion
from ..context import AnalysisContext
from ..fact import Fact
from ..library_docs.environment import find_library_directories
from ..messages import Message, format_code
from ..rule import rule
from ..similarity import find_closest_match
from ..symbols import Definition
from ..syntax import get_root_name
from .missing_names import describe_unknown_keyword, find_rejected_keywords
from .tables import find_labels
lazy from ..library_docs.client import Entry, Query

_MAX_TARGET_COUNT = 2
_MAX_SUMMARY_CHARS = 400
_MAX_TERM_CHARS = 40
_MAX_SHOWN_PARAMETERS = 12
_UNDOCUMENTED_FUNCTIONS = frozenset({"print", "display"})


class Lookup(NamedTuple):
    node: ast.expr
    query: Query


def _find_targets(context: AnalysisContext) -> list[ast.expr]:
    """Return the expressions to document: a selected name, or else the outermost calls."""
    if not context.regions or (
        context.selection.focus.output and not (context.exception or context.output_expression)
    ):
        return []
    region = context.regions[0]
    if not region.line and not context.definitions:
        return []  # in prose, "range" or "type" is a word and not the builtin
    nodes = [call.func for call in region.calls if get_root_name(call) not in _UNDOCUMENTED_FUNCTIONS]
    if context.exception and not context.is_in_source:
        failed_functions = [node.func for node in region.nodes if isinstance(node, ast.Call)]
        rejecting_functions = [call.func for call, _ in find_rejected_keywords(context.exception)]
        nodes = rejecting_functions or [node for node in nodes if node in failed_functions]
    else:
        selected = (node.value if isinstance(node, ast.Expr) else node for node in region.nodes[:1])
        nodes = [node for node in selected if isinstance(node, ast.Name | ast.Attribute)] or nodes
    nodes = [node for node in nodes if isinstance(node, ast.Name | ast.Attribute)]
    return nodes[:_MAX_TARGET_COUNT]


@rule("library-docs", "selection", "context", priority=20)
def describe_loaded_objects(context: AnalysisContext) -> Iterator[Fact]:
    for node in _find_targets(context):
        if (value := context.regions[0].get_value(node)) and value.doc:
            yield from _describe_docstring(ast.unparse(node), value.parameters, value.doc)


def _describe_docstring(name: str, parameters: Sequence[str] | None, docstring: str) -> Iterator[Fact]:
    if summary := _extract_summary(docstring):
        signature = ""
        if parameters is not None:
            shown = [*parameters[:_MAX_SHOWN_PARAMETERS], *["…"][: len(parameters) > _MAX_SHOWN_PARAMETERS]]
            signature = f"{name}({', '.join(shown)})"
        message = Message("definitions.docs", name=name, summary=summary)
        yield Fact(message, signature, subject=name, rule="library-docs", kind="docs")


def _extract_summary(docstring: str) -> str:
    for paragraph in re.split(r"\n\s*\n", inspect.cleandoc(docstring)):
        # Docstrings of compiled functions start with a signature, and those of packages with a title.
        if not re.match(r"[\w.]+\(|.*\n[-=]{3}|[-=]{3}|\.\. ", paragraph):
            summary = " ".join(re.sub(r":\w+:(?=`)", "", paragraph).replace("``", "`").split())
            if len(summary) <= _MAX_SUMMARY_CHARS:
                return summary
            return f"{summary[:_MAX_SUMMARY_CHARS].rpartition(' ')[0]} …"
        if re.match(r"\w[\w ]*\n-{3}", paragraph):
            break  # a section heading ends the summary
    return ""


def plan_lookups(context: AnalysisContext) -> Iterator[Lookup]:
    """Yield the queries for information that only the library files have."""
    directories = tuple(find_library_directories(context)) if context.regions else ()
    if not directories:
        return
    region, term, targets = context.regions[0], "", _find_rejected_names(context)
    if targets and context.exception:
        region = context.exception.region
    elif context.is_in_source or not context.exception:
        term = _get_statistic_names(context)
        targets = dict.fromkeys(
            (node for node in _find_targets(context) if term or not region.get_value(node)), False
        )
    for index, (node, lists_members) in enumerate(targets.items()):
        if script := _build_script(context, region, node):
            yield Lookup(node, Query(directories, script, "" if index else term, lists_members))


def _find_rejected_names(context: AnalysisContext) -> dict[ast.expr, bool]:
    """Map each function or attribute that the exception rejects to whether its owner's members are needed."""
    exception = context.exception
    if exception is None:
        return {}
    region = exception.region
    targets = [
        (call.func, False) for call, _ in find_rejected_keywords(exception) if not region.get_value(call.func)
    ]
    if exception.name == "AttributeError" and not exception.live:
        targets += [
            (node, True)
            for node in region.all_nodes
            if isinstance(node, ast.Attribute) and node.attr in exception.quoted[-1:]
        ]
    return dict(targets[:_MAX_TARGET_COUNT])


def _get_statistic_names(context: AnalysisContext) -> str:
    """Return the possible names of the selected statistic, one per line."""
    text = context.selection.text.strip().rstrip(":")
    if context.selection.focus.output is None or len(text) > _MAX_TERM_CHARS:
        return ""
    labels = find_labels(context)
    names = [labels.caption, labels.row, labels.column] if any(labels) else [text]
    return "\n".join(
        name for name in names if re.search(r"[A-Za-z]{2}", name) and len(name) <= _MAX_TERM_CHARS
    )


def _build_script(context: AnalysisContext, region: CodeRegion, node: ast.expr) -> str:
    """Return the definitions that `node` needs followed by `node`, or "" if it cannot refer to a library."""
    root_name = get_root_name(node)
    if not root_name or root_name in region.local_names or not format_code(node):
        return ""
    root_definition = context.find_definition(root_name, region)
    if root_definition is None:
        has_star_import = any(
            "import *" in cell.source or "%pylab" in cell.source for cell in context.symbols.cells
        )
        return (
            root_name
            if isinstance(node, ast.Name) and root_name in vars(builtins) and not has_star_import
            else ""
        )
    definitions = [
        definition
        for definition in context.definitions
        if definition.code.path == region.code.path and _is_assignment_or_library_import(context, definition)
    ]
    if root_definition not in definitions or (isinstance(node, ast.Name) and not root_definition.imported):
        return ""
    definitions.sort(key=lambda item: (item.code.cell.number if item.code.cell else 0, item.statement.lineno))
    try:
        return "\n".join(
            [*dict.fromkeys(ast.unparse(item.statement) for item in definitions), ast.unparse(node)]
        )
    except RecursionError:
        return ""


def _is_assignment_or_library_import(context: AnalysisContext, definition: Definition) -> bool:
    if definition.imported:
        return context.symbols.read_module(definition.imported[0]) is None
    return isinstance(definition.statement, ast.Assign)


def build_lookup_facts(
    context: AnalysisContext, lookups: Sequence[Lookup], entries: Sequence[Entry]
) -> Iterator[Fact]:
    exception = context.exception
    for (node, query), entry in zip(lookups, entries, strict=True):
        if query.lists_members:
            yield from _find_similar_member(node, entry)
            continue
        for call, argument in find_rejected_keywords(exception) if exception else ():
            if exception and call.func is node:
                facts = describe_unknown_keyword(
                    entry.name, argument, entry.parameters or (), exception.region
                )
                yield from (
                    replace(fact, rule="unknown-keyword", role="cause", kind="keyword") for fact in facts
                )
        statistic_facts = _describe_docstring(entry.term_source, None, entry.term_doc)
        yield from (replace(fact, role="meaning", kind="statistic") for fact in statistic_facts)
        if context.regions[0].get_value(node) is None:
            yield from _describe_docstring(entry.name, entry.parameters, entry.doc)


def _find_similar_member(node: ast.expr, entry: Entry) -> Iterator[Fact]:
    if isinstance(node, ast.Attribute) and node.attr not in entry.members:
        match = find_closest_match(node.attr, entry.members)
        if match:
            message = Message("names.similar_member", name=node.attr, owner=entry.name, match=match)
            yield Fact(message, rule="missing-attribute", role="cause", kind="attribute")
