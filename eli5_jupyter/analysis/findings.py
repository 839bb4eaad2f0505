"""Run the notebook rules, and select the findings that concern a selection."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace

from ..notebook.model import Cell
from .context import AnalysisContext
from .fact import Fact
from .location import Location
from .mistakes import LOST_EFFECT_KIND, Site
from .rule import Rule, get_rules
from .selected_statements import get_statement_location

_IGNORE_COMMENT = re.compile(r"#\s*eli5:\s*ignore(?:\[([\w\s,-]*)\])?")
# Verifying a fix analyses the notebook again, so an unbounded number would make the cost quadratic.
_MAX_VERIFIED_FIXES = 10


def find_mistakes(
    context: AnalysisContext, ignored_rules: Container[str] = (), include_fixes: bool = True
) -> list[Fact]:
    """Return the findings of the notebook rules that no comment silences, in document order."""
    if not (context.is_python and context.symbols.cells):
        return []
    findings: list[Fact] = []
    remaining_fix_count = _MAX_VERIFIED_FIXES if include_fixes else 0
    for rule in get_rules("notebook"):
        rule_findings = [] if rule.id in ignored_rules else rule.run(context)
        # A statement gets at most one finding of each rule.
        unique_findings = {
            (finding.location, finding.subject): finding for finding in reversed(rule_findings)
        }
        for finding in reversed(unique_findings.values()):
            if _is_silenced(finding, context.selection.cells):
                continue
            remaining_fix_count -= finding.fix is not None
            keeps_fix = remaining_fix_count >= 0 and _is_resolved_by_fix(
                finding, rule, len(rule_findings), context
            )
            findings.append(finding if keeps_fix else replace(finding, fix=None))
    return sorted(findings, key=_get_position)


def select_relevant_findings(context: AnalysisContext, findings: Sequence[Fact]) -> list[Fact]:
    """Return the findings that name a line of the selection or of the statements that it depends on."""
    line_ranges = context.get_dependency_lines()
    return [
        finding
        for finding in findings
        if any(
            location.cell == cell_number and location.line is not None and location.line in lines
            for location in (*finding.locations, *_find_affected_locations(context, finding))
            for cell_number, lines in line_ranges
        )
    ]


def _find_affected_locations(context: AnalysisContext, finding: Fact) -> list[Location]:
    """Return the later uses of the variable that a lost effect failed to change."""
    if finding.kind != LOST_EFFECT_KIND or not finding.subject:
        return []
    cell_number, line = _get_position(finding)
    statement = context.graph.find_statement(context.selection.cells[cell_number - 1], line)
    uses = Site(context, statement, statement.node).iter_later_uses(finding.subject) if statement else ()
    return [get_statement_location(use) for use in uses]


def _get_position(finding: Fact) -> tuple[int, int]:
    location = finding.locations[0]
    return location.cell or 0, location.line or 0


def _is_silenced(finding: Fact, cells: Sequence[Cell]) -> bool:
    """Return whether an ignore comment is on the finding's lines, or alone on the line above them."""
    location = finding.locations[0]
    if location.cell is None or location.line is None or "eli5" not in cells[location.cell - 1].source:
        return False
    lines = ["", *cells[location.cell - 1].source.split("\n")]
    comments = [
        _IGNORE_COMMENT.match(lines[location.line - 1].strip()),
        *map(_IGNORE_COMMENT.search, lines[location.line : (location.end_line or location.line) + 1]),
    ]
    return any(
        comment[1] is None or finding.rule in re.split(r"[\s,]+", comment[1])
        for comment in comments
        if comment
    )


def _is_resolved_by_fix(finding: Fact, rule: Rule, finding_count: int, context: AnalysisContext) -> bool:
    """Return whether `rule` has fewer than `finding_count` findings once the fix is applied."""
    if finding.fix is None:
        return False
    cells = list(context.selection.cells)
    index = finding.fix.cell - 1
    cells[index] = replace(cells[index], source=finding.fix.source, outputs=())
    return len(rule.run(context.derive(cells=cells))) < finding_count
