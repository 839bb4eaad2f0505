"""The material of a compact prompt: the excerpt, the selection and the facts, in that order."""

from dataclasses import replace

from ..notebook.truncation import truncate_middle
from .draft import PromptDraft
from .excerpt import Excerpt, build_excerpt, format_selection
lazy from ..analysis import Fact

_MAX_EXCERPT_CHARS = 600
_MAX_SELECTED_CHARS = 1500
_MAX_ERROR_MESSAGE_CHARS = 240
_MAX_FACT_CHARS = 700  # applies separately to the facts with the role `mistake` and to all others
_MAX_CONTEXT_FACT_CHARS = 260
_MAX_FACT_CODE_CHARS = 280
# In prompt order. A small model gives the most weight to the text that is nearest to the task.
_ROLE_LABELS = frozendict(context="Fact", origin="Origin", meaning="Fact", cause="Cause", mistake="Mistake")


def format_material(draft: PromptDraft) -> str:
    """Return the text that precedes the task, and record its citation targets in `draft`."""
    excerpt = _build_compact_excerpt(draft)
    draft.citation_targets.add_cells([*excerpt.cells, *filter(None, [draft.input.selection.focus.cell])])
    facts = _select_facts(draft, excerpt.text)
    fact_lines = [_format_fact(fact, draft) for role in _ROLE_LABELS for fact in facts if fact.role == role]
    return "\n\n".join(filter(None, [excerpt.text, _format_selection_section(draft), "\n".join(fact_lines)]))


def format_selected_text(draft: PromptDraft, max_chars: int) -> str:
    """Return the masked selection in `max_chars` times `draft.scale`, adding a notice if it is truncated."""
    selection, max_chars = draft.input.selection, int(max_chars * draft.scale)
    if len(selection.target_text) > max_chars:
        draft.notice_codes.append("trimmed")
    return format_selection(selection, max_chars, draft.input.masker)


def _build_compact_excerpt(draft: PromptDraft) -> Excerpt:
    """Return the text around the selection, without a traceback or a second copy of an entire cell."""
    selection, settings = draft.input.selection, draft.input.settings
    focus = selection.focus
    is_error = bool(focus.output and focus.output.is_error)
    is_entire_part = selection.text == focus.text.strip() and (not focus.output or "\n" in selection.text)
    if focus.cell and (is_error or is_entire_part):
        selection = replace(selection, focus=replace(focus, whole=True))
    max_chars = min(settings.max_context_chars, int(_MAX_EXCERPT_CHARS * draft.scale))
    excerpt = build_excerpt(selection, max_chars, draft.input.masker)
    return Excerpt() if selection.focus.whole and len(excerpt.cells) == 1 else excerpt


def _format_selection_section(draft: PromptDraft) -> str:
    selection = draft.input.selection
    focus, output = selection.focus, selection.focus.output
    if draft.input.image:
        return "Highlight: the image that this code draws" + " (you cannot see it)" * (not draft.images)
    error_line = ""
    if output and output.is_error:
        message = f"{output.error_name}: {output.error_value}"
        error_line = f"Error: {truncate_middle(message, _MAX_ERROR_MESSAGE_CHARS, draft.input.masker)}"
        if focus.whole or selection.text in message or output.error_name in selection.text:
            return error_line
    text = format_selected_text(draft, _MAX_SELECTED_CHARS)
    separator = "\n" if "\n" in text else " "
    return f"{error_line}\nHighlight:{separator}{text}".lstrip()


def _select_facts(draft: PromptDraft, excerpt_text: str) -> list[Fact]:
    """Return the unfolded facts that fit their budgets. Context that is evident already is omitted."""
    facts = [_truncate_fact(fact, draft) for fact in draft.input.facts if not fact.is_folded]
    findings = [fact for fact in facts if fact.role not in ("mistake", "context")]
    # The deciding step has the diagram, and must get the budget before the other steps.
    findings.sort(key=lambda fact: fact.role == "origin" and not fact.diagram)
    mistakes = [fact for fact in facts if fact.role == "mistake"]
    selection = draft.input.selection
    visible_text = excerpt_text + selection.text
    is_redundant_kind = {
        "table": any(fact.role == "meaning" for fact in facts),
        "call": selection.focus.cell is not None and selection.focus.cell.source in visible_text,
    }
    context_facts = [
        fact
        for fact in facts
        if fact.role == "context" and not is_redundant_kind.get(fact.kind)
        if fact.kind == "line" or not fact.code or fact.code not in visible_text
    ]
    return [
        *draft.add_facts(findings, int(_MAX_FACT_CHARS * draft.scale)),
        *draft.add_facts(mistakes, int(_MAX_FACT_CHARS * draft.scale)),
        *draft.add_facts(
            context_facts, int((_MAX_CONTEXT_FACT_CHARS if findings else _MAX_FACT_CHARS) * draft.scale)
        ),
    ]


def _truncate_fact(fact: Fact, draft: PromptDraft) -> Fact:
    if fact.kind == "docs":
        return replace(fact, code="")  # a small model fabricates arguments from a signature
    code = truncate_middle(fact.code, int(_MAX_FACT_CODE_CHARS * draft.scale), draft.input.masker)
    if code == fact.code:
        return fact
    return replace(fact, code=code, location=fact.location and replace(fact.location, end_line=None))


def _format_fact(fact: Fact, draft: PromptDraft) -> str:
    text = f"{_ROLE_LABELS[fact.role]}: {draft.input.render_fact(fact)}"
    if "\n" in fact.code:
        return f"{text}\n{fact.code}"
    return f"{text} `{fact.code}`" if fact.code else text
