"""The operands, columns and statements that a question is about, which decide the relevant origin steps."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..context import AnalysisContext
from ..dataflow import Statement
from ..failure import is_explained
from ..location import Location
from ..messages import Message
from ..rule import get_rules
from ..syntax import walk

_LABEL_PARAMETERS = frozenset({"label", "labels", "left_key", "right_key"})
# These messages list the columns that are not at fault.
_LISTING_MESSAGE_KEYS = frozenset(
    {"labels.all_columns", "data.candidate_columns", "estimators.feature_names"}
)
_OPERAND_ERRORS = frozenset({"AttributeError", "TypeError", "KeyError"})
_ROW_DIAGNOSTIC = re.compile(
    r"(?i)length|sample|empty|class|bounds|range|shape|size|observation|dimension|divide|duplicate|constant"
    r"|align|reindex|label|categor|unique|singular|copy|KeyError: (?:np\.|-?\d)"
)


@dataclass
class OriginFocus:
    """An empty `names` or `labels` means that the cause singles out no operand or column."""

    names: set[str] = field(default_factory=set)
    labels: set[str] = field(default_factory=set)
    mentioned_labels: set[str] = field(default_factory=set)  # `labels`, and those in the selected text
    locations: set[Location] = field(default_factory=set)
    is_failure: bool = False
    is_about_rows: bool = True  # whether a change of rows can explain the selection

    def is_cited(self, statement: Statement) -> bool:
        """Return whether the cause gives a location in `statement`."""
        return any(
            location.cell == statement.cell.number
            and statement.line <= (location.line or 0) <= statement.end_line
            for location in self.locations
        )


def find_origin_focus(context: AnalysisContext) -> OriginFocus:
    """Return what the selected table cell, or the cause of the selected error or warning, refers to."""
    focus, diagnostic = OriginFocus(), context.exception or context.warning
    for message in _iter_cause_messages(context):
        for parameter, value in message.parameters.items():
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, ast.AST):
                    focus.names.update(node.id for node in walk([item]) if isinstance(node, ast.Name))
                elif isinstance(item, str) and parameter == "name":
                    focus.names.add(item)
                elif isinstance(item, Location):
                    focus.locations.add(item)
                elif isinstance(item, str) and parameter in _LABEL_PARAMETERS:
                    focus.labels.update(() if message.key in _LISTING_MESSAGE_KEYS else [item])
    selected = context.selection.focus
    quoted = diagnostic.quoted if diagnostic else ()
    focus.mentioned_labels = {selected.row, selected.column, *quoted, *focus.labels} - {""}
    if diagnostic:
        focus.is_failure = True
        focus.is_about_rows = bool(_ROW_DIAGNOSTIC.search(f"{diagnostic.name}: {diagnostic.message}"))
    return focus


def _iter_cause_messages(context: AnalysisContext) -> Iterator[Message]:
    """Yield the messages of the causes of the diagnostic of `context`, and the messages nested in them."""
    has_cause = is_explained(context)
    if not (has_cause or (context.exception and context.exception.name in _OPERAND_ERRORS)):
        return
    # Failure rules have no `kind`. Once one has explained the diagnostic, the others return at once.
    messages = [
        fact.message
        for rule in get_rules("exception" if context.exception else "warning")
        if rule.role == "cause" and not (rule.is_fallback or (has_cause and rule.kind))
        for fact in rule.run(context)
    ]
    for message in messages:
        yield message
        for value in message.parameters.values():
            items = value if isinstance(value, list) else [value]
            messages += (item for item in items if isinstance(item, Message))
