"""The line behind a warning, and the causes of pandas warnings."""

import ast
import re
from collections.abc import Iterator

from ..context import AnalysisContext
from ..data_columns import get_condition, get_selected_labels
from ..expression import Expression
from ..fact import Fact, Fix
from ..failure import Failure, create_fact, create_message, describe_definition, failure_rule
from ..messages import Message
from ..rule import rule
from .api_changes import describe_frequency_alias


@rule("warning-line", "warning", "context", kind="line", priority=10)
def quote_warning_line(context: AnalysisContext) -> Iterator[Fact]:
    warning = context.warning
    if warning and warning.line and (location := warning.region.location):
        yield Fact(
            Message("warnings.line", category=warning.name, line=location.line, location=location),
            warning.line,
            location,
        )


def _fix_chained_target(target: Expression) -> Fix | None:
    """Return the cell with the two selections of `target` merged into one `.loc`."""
    inner = target.receiver
    if not (inner and inner.receiver and len(target.operands) == 1 and target.name in ("__getitem__", "loc")):
        return None
    if labels := get_selected_labels(inner):
        rows, column = target.operands[0], labels[0]
    elif get_condition(inner) and (labels := get_selected_labels(target)):
        rows, column = inner.operands[0], labels[0]
    else:
        return None
    if len(labels) > 1 or isinstance(rows.node, ast.Slice):
        return None
    return target.create_fix(f"{inner.receiver.primary_source}.loc[{rows.source}, {column!r}]")


@failure_rule(
    "chained-assignment-warning",
    r"ChainedAssignment|SettingWithCopy|through chained assignment",
    trigger="warning",
)
def explain_chained_assignment(failure: Failure) -> Fact | None:
    has_no_effect = failure.diagnostic.name == "ChainedAssignmentError"
    call = next((item for item in failure.expressions if "inplace" in item.keywords), None)
    selection = call.receiver if call else failure.assignment and failure.assignment[0].receiver
    if not selection:
        return None
    if (table := selection.receiver) is None:
        return create_fact(
            create_message("warnings.assigned_to_selection", name=selection), describe_definition(selection)
        )
    if call:
        is_fixable = selection.name == "__getitem__" or get_selected_labels(selection)
        fix = (
            call.create_fix(f"{selection.source} = {call.format_call({'inplace': None})}")
            if is_fixable
            else None
        )
    else:
        fix = failure.assignment and _fix_chained_target(failure.assignment[0])
    key = "warnings.chained" if has_no_effect else "warnings.possibly_chained"
    return create_fact(
        create_message(key, selection=selection, table=table),
        Message("warnings.assign_result" if call else "warnings.use_loc"),
        subject=table,
        fix=fix,
    )


@failure_rule("attribute-as-column", r"columns to be created via a new attribute", trigger="warning")
def explain_attribute_as_column(failure: Failure) -> Fact | None:
    if failure.assignment is None or (table := (target := failure.assignment[0]).receiver) is None:
        return None
    source = f"{table.primary_source}[{target.name!r}]"
    return create_fact(
        create_message("warnings.attribute_column", target=target, table=table, source=source),
        fix=target.create_fix(source),
    )


@failure_rule("mask-reindexed", r"Boolean Series key will be reindexed", trigger="warning")
def explain_reindexed_mask(failure: Failure) -> Fact | None:
    for lookup in failure.candidates:
        if (condition := get_condition(lookup)) and (table := lookup.receiver):
            sources = [
                item.receiver
                for item in condition.iter_descendants()
                if item.receiver and isinstance(item.receiver.node, ast.Name) and get_selected_labels(item)
            ]
            others = [item for item in sources if item.code != table.code]
            if not others:
                continue
            edits = [
                (item, table.source)
                for item in others
                if isinstance(table.node, ast.Name) and item.statement is lookup.statement
            ]
            is_subset = table.value and all(
                label in (table.value.columns or ())
                for item in condition.iter_descendants()
                for label in get_selected_labels(item)
            )
            fix = edits[0][0].create_fix(edits[0][1], *edits[1:]) if edits and is_subset else None
            return create_fact(
                create_message("warnings.mask_reindexed", source=others[0], table=table), fix=fix
            )
    return None


@failure_rule(
    "frequency-alias-warning", r"'\w+' is deprecated and will be removed.*please use '", trigger="warning"
)
def explain_deprecated_frequency(failure: Failure) -> Fact | None:
    return describe_frequency_alias(failure)


@failure_rule("invalid-escape", r"invalid escape sequence", trigger="warning")
def explain_invalid_escape(failure: Failure) -> Fact | None:
    match = re.search(r"""['"](\\.)['"]""", failure.message)
    tree = failure.region.code.tree
    literals = [
        failure.wrap_node(node)
        for node in (ast.walk(tree) if tree else ())
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    literal = next(
        (item for item in literals if match and match[1] in item.source and item.source[0] in "'\""), None
    )
    if match is None or literal is None:
        return None
    has_valid_escape = re.search(r"""\\[\\'"abfnrtvxuUN0-9\n]""", literal.source)
    fix = None if has_valid_escape else literal.create_fix(f"r{literal.source}")
    return create_fact(Message("warnings.invalid_escape", escape=match[1], line=literal.node.lineno), fix=fix)


@failure_rule(
    "deprecation", r"^\w*(?:Future|Deprecation|Pandas\d)Warning|deprecated", trigger="warning", priority=40
)
def explain_deprecation(failure: Failure) -> Fact | None:
    words = set(re.findall(r"\w+", failure.message[:300].partition(". ")[0]))
    steps = [step for item in [*failure.candidates, *failure.inputs] for step in item.lineage if step.is_call]
    for call in steps:
        if keyword := next(
            (
                name
                for name in call.keywords
                if (name in words and len(name) > 1) or name in failure.diagnostic.quoted[:1]
            ),
            None,
        ):
            return create_fact(
                create_message(
                    "warnings.deprecated_argument", name=keyword, call=call, location=call.location
                )
            )
    operation = next((item for item in failure.candidates if item.name in words), None) or failure.find_call()
    return create_fact(create_message("warnings.deprecated_call", call=operation)) if operation else None
