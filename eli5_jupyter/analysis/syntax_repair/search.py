"""Try candidate edits in order of likelihood until the cell compiles."""

from itertools import chain, islice

from .error_info import Edit, SyntaxErrorInfo, find_syntax_error
from .layout_edits import propose_layout_edits
from .plausibility import NamePredicate, find_failing_lines
from .token_edits import propose_token_edits

_MAX_EDIT_COUNT = 12
# Each candidate is compiled, so this bounds the total length of the text that one step compiles.
_MAX_COMPILED_CHARS = 400_000
_MAX_LINE_CHARS = 2000


def repair_source(error_info: SyntaxErrorInfo, is_defined: NamePredicate) -> tuple[Edit, str | None] | None:
    """Return the edit that resolves `error_info`, and the source if every error is repaired unambiguously.

    `is_defined` tells whether another cell binds a name.
    """
    first_edit = edit = _find_edit(error_info, is_defined)
    if first_edit is None:
        return None
    for _ in range(_MAX_EDIT_COUNT):
        if edit is None or not edit.is_unambiguous:
            break
        if (remaining_error := find_syntax_error(edit.source)) is None:
            return first_edit, None if any(find_failing_lines(edit.source, is_defined)) else edit.source
        edit = _find_edit(remaining_error, is_defined)
    return first_edit, None


def _find_edit(error_info: SyntaxErrorInfo, is_defined: NamePredicate) -> Edit | None:
    """Return the first edit after which the cell compiles, or else the first that moves the error onward."""
    if len(error_info.line) > _MAX_LINE_CHARS:
        return None
    candidates = chain(propose_layout_edits(error_info), propose_token_edits(error_info))
    partial_edit = None
    for edit in islice(candidates, max(1, _MAX_COMPILED_CHARS // len(error_info.source))):
        remaining_error = find_syntax_error(edit.source)
        if remaining_error is None:
            if not edit.is_generic:
                return edit
            if not (partial_edit or error_info.line_number in find_failing_lines(edit.source, is_defined)):
                return edit
        elif partial_edit is None and _is_progress(error_info, remaining_error):
            partial_edit = edit
    return partial_edit


def _is_progress(before: SyntaxErrorInfo, after: SyntaxErrorInfo) -> bool:
    if "invalid character" in before.description or "non-printable" in before.description:
        return True  # replacing such a character is correct whatever other errors remain
    return after.line_number > before.line_number
