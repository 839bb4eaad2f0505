"""Run the rules for one selection, and order their facts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ..errors import log_unexpected_error
from ..notebook.model import Cell
from ..notebook.selection import Focus, Selection
from ..workspace.access_policy import Workspace
from .context import AnalysisContext
from .fact import Fact, sort_facts
from .failure import is_explained
from .messages import Message
from .rule import Rule, Trigger, get_rules
lazy from .findings import find_mistakes, select_relevant_findings
lazy from .library_docs import client
lazy from .rules import definitions, library, staleness

# Causes of these kinds are redundant, or suggest a wrong fix, once a library rule has given the cause.
_GENERIC_CAUSE_KINDS = frozenset({"attribute", "clash", "keyword", "module"})
_MAX_FACT_COUNT = 16
_MAX_NOTEBOOK_CAUSES = 2
_MAX_NOTEBOOK_FINDINGS = 5


class Analysis:
    """The facts of one selection. Methods may read small files, so call them from a worker thread."""

    def __init__(
        self,
        selection: Selection,
        workspace: Workspace | None = None,
        library_paths: Sequence[Path] = (),
        level: str = "newcomer",
    ) -> None:
        self._context = AnalysisContext(selection, workspace, library_paths, level)

    def get_facts(self, include_mistakes: bool = False) -> list[Fact]:
        """Return the facts that need no library lookup, in display order."""
        mistakes = select_relevant_findings(self._context, self._findings) if include_mistakes else []
        return sort_facts(_deduplicate_facts([*mistakes, *self._selection_facts]))[:_MAX_FACT_COUNT]

    def load_library_facts(self) -> list[Fact]:
        """Return the facts from library files. The first call for a query can block for seconds."""
        return _collect(lambda: self._build_library_facts(client.fetch_entries(self._queries)))

    def get_cached_library_facts(self) -> list[Fact] | None:
        """Return what `load_library_facts` would, or None if that call would block."""
        if not self._lookups:
            return []
        entries = client.get_cached_entries(self._queries)
        return None if entries is None else _collect(lambda: self._build_library_facts(entries))

    @property
    def is_about_error(self) -> bool:
        return any(_collect(lambda: [self._context.exception]))

    def needs_runtime_values(self) -> bool:
        """Return whether the selection involves variables that the kernel could describe."""
        found_definitions = _collect(lambda: self._context.definitions)
        return self.is_about_error or any(
            definition.code.cell and not definition.imported for definition in found_definitions
        )

    def get_notebook_facts(self) -> list[Fact]:
        """Return the facts for a question about the entire notebook, the most important first."""
        return [
            *_collect(self._find_nearest_error_causes),
            *_collect(lambda: staleness.describe_notebook_state(self._context)),
            # A prompt contains no fix, and verifying one analyses the notebook again.
            *_collect(lambda: find_mistakes(self._context, include_fixes=False))[:_MAX_NOTEBOOK_FINDINGS],
            *(definitions.describe_variable(*item) for item in self._context.live.overview.items()),
        ]

    def count_stale_cells(self) -> tuple[int, int]:
        """Return the number of cells edited since they ran, and the number that ran out of order."""
        context = self._context
        return len(staleness.find_edited_cells(context)), len(staleness.find_reversed_pairs(context))

    @property
    def is_history_complete(self) -> bool:
        """Whether the execution order is known for every cell that shows an execution count."""
        context = self._context
        return context.selection.all_runs_seen or all(
            context.get_execution_order(cell) for cell in context.symbols.cells if cell.execution_count
        )

    def find_mistakes(self) -> list[Fact]:
        """Return the findings of the notebook rules, in document order."""
        return self._findings

    def check_code(self, source: str) -> list[Fact]:
        """Return the names that `source`, a code block of a model's answer, uses but that do not exist."""
        selection = self._context.selection
        cell = Cell(len(selection.cells) + 1, "", "code", source)
        context = self._context.derive(text="", focus=Focus(cell, whole=True), cells=[*selection.cells, cell])
        return _deduplicate_facts(_run_rules(get_rules("code"), context))

    def get_notebook_map(self) -> str:
        """Return a Mermaid flowchart of the notebook's sections, or "" if it has too few."""
        return next((fact.diagram for fact in _run_rules(get_rules("overview"), self._context)), "")

    @cached_property
    def _selection_facts(self) -> list[Fact]:
        if not self._has_subject:
            return []
        triggers: list[Trigger] = ["selection"]
        if self.is_about_error:
            triggers.append("exception")
        if any(_collect(lambda: [self._context.warning])):
            triggers.append("warning")
        return _run_rules(get_rules(*triggers), self._context)

    @cached_property
    def _has_subject(self) -> bool:
        """Whether any rule can apply. For prose outside a notebook, the rules are not even imported."""
        context = self._context
        return bool(
            context.cell
            or _collect(lambda: [*context.definitions, *filter(None, [context.exception])])
            or context.live.values
        )

    @cached_property
    def _findings(self) -> list[Fact]:
        return _collect(lambda: find_mistakes(self._context))

    @cached_property
    def _lookups(self) -> list[library.Lookup]:
        return _collect(lambda: library.plan_lookups(self._context)) if self._has_subject else []

    @property
    def _queries(self) -> list[client.Query]:
        return [lookup.query for lookup in self._lookups]

    def _build_library_facts(self, entries: Sequence[client.Entry]) -> list[Fact]:
        """Return the facts from `entries`, without causes if a rule has already found one."""
        facts = _deduplicate_facts(library.build_lookup_facts(self._context, self._lookups, entries))
        roles = {fact.role for fact in self._selection_facts} - {"context"}
        return [fact for fact in facts if fact.role not in roles]

    def _find_nearest_error_causes(self) -> list[Fact]:
        selection = self._context.selection
        active_number = selection.focus.cell.number if selection.focus.cell else len(selection.cells)
        failed_cells = [cell for cell in selection.cells if cell.error]
        if not failed_cells:
            return []
        cell = min(failed_cells, key=lambda cell: abs(cell.number - active_number))
        # A question about the entire notebook reads no files, so this context has no workspace.
        context = AnalysisContext(replace(selection, focus=Focus(cell, cell.error, whole=True)))
        cause_rules = [rule for rule in get_rules("exception") if rule.role == "cause"]
        return [
            replace(fact, message=Message("common.about_error", cell=cell.number, cause=fact.message))
            for fact in _deduplicate_facts(_run_rules(cause_rules, context))[:_MAX_NOTEBOOK_CAUSES]
        ]


def _run_rules(rules: Iterable[Rule], context: AnalysisContext) -> list[Fact]:
    facts: list[Fact] = []
    for rule in rules:
        is_superseded = rule.kind in _GENERIC_CAUSE_KINDS and rule.role == "cause" and is_explained(context)
        if not (is_superseded or (rule.is_fallback and any(fact.role == rule.role for fact in facts))):
            facts += rule.run(context)
    return facts


def _collect[Item](produce: Callable[[], Iterable[Item]]) -> list[Item]:
    """Return the items of `produce`. If it raises, log the error and return none, so the answer survives."""
    try:
        return list(produce())
    except Exception as error:  # noqa: BLE001 (see the docstring)
        log_unexpected_error(error)
        return []


def _deduplicate_facts(facts: Iterable[Fact]) -> list[Fact]:
    """Drop repeated messages, and definitions whose statement a more important fact already quotes."""
    facts = list(facts)
    quoted_code = {fact.code for fact in facts if fact.code and fact.role != "context"}
    unique: dict[tuple[str, str], Fact] = {}
    for fact in facts:
        if fact.role != "context" or fact.kind == "line" or fact.code not in quoted_code:
            unique.setdefault((repr(fact.message), fact.code), fact)
            quoted_code.update(filter(None, [fact.code]))
    return list(unique.values())
