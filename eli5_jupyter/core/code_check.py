"""Check the Python code blocks of an answer against the notebook."""

lazy from markdown_it import MarkdownIt

from ..prompts.languages import get_catalogue_language
from . import protocol
from .events import Event
from .question_context import QuestionContext

_PYTHON_INFO_STRINGS = frozenset({"python", "python3", "py", "ipython", "ipython3"})
_MAX_CHECKED_BLOCKS = 10


def needs_code_check(context: QuestionContext, answer: str) -> bool:
    """Return whether `answer` may have code for a Python notebook. Without cells, no name is known."""
    selection = context.selection
    is_python_notebook = bool(selection.cells) and selection.language == "python"
    return context.request.action.uses_facts and is_python_notebook and ("```" in answer or "~~~" in answer)


def check_code_blocks(context: QuestionContext, answer: str) -> list[Event]:
    """Return a `code-check` notice for each problem in the Python code blocks of `answer`."""
    blocks = [token for token in MarkdownIt().parse(answer) if token.type == "fence"]
    language = get_catalogue_language(context.request.page_language)
    notices = []
    for index, block in enumerate(blocks[:_MAX_CHECKED_BLOCKS]):
        if block.info.strip().lower().partition(" ")[0] in _PYTHON_INFO_STRINGS:
            for fact in context.analysis.check_code(block.content):
                text = context.masker(fact.render(language, context.allows_data()))
                notices.append(Event("notice", protocol.Notice(text=text, code="code-check", block=index)))
    return notices
