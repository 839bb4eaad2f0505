"""Collect and analyse everything that is known about a question before a model is called."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import zip_longest
from pathlib import Path

from ..errors import Eli5Error
from ..masking.masker import Masker, get_environment_secrets
from ..models.interface import Model
from ..notebook.model import Cell, Notebook, normalize_output
from ..notebook.selection import Selection
from ..prompts.draft import PromptInput
from ..workspace.access_policy import Workspace
from ..workspace.errors import WorkspaceError
from ..workspace.file_io import read_notebook
from ..workspace.file_types import is_notebook
from .focus import find_focus
from .host_context import HostContext
from .privacy import find_privacy_reason
from .request import Request, parse_request_cells
lazy from ..analysis import Analysis, Fact, sort_facts

_MAX_LEARNED_CHARS = 1_000_000  # of the selected text; piped input can be a hundred times longer
_MAX_KERNEL_NAME_CHARS = 200  # the name is a cache key
_MAX_LANGUAGE_CHARS = 40
_POSSIBLE_NAME = re.compile(r"[\w.()`]+")


@dataclass(frozen=True, kw_only=True)
class QuestionContext:
    request: Request
    host: HostContext
    selection: Selection
    masker: Masker
    workspace: Workspace | None  # None if no file may be read
    get_analysis: Callable[[], Analysis]  # creates the analysis on the first call
    get_notebook_facts: Callable[[], Sequence[Fact]]  # computes the facts on the first call
    is_from_disk: bool  # the cells are those of the saved file
    privacy_reason: str | None = None  # why only the built-in model may receive the text
    facts: Sequence[Fact] = ()  # in display order
    has_pending_facts: bool = False  # `load_library_facts` would add more
    is_about_error: bool = False

    @property
    def analysis(self) -> Analysis:
        return self.get_analysis()

    def allows_data(self, model: Model | None = None) -> bool:
        """Return whether values from the user's data may go to `model` or, if it is None, to the page."""
        is_local = model is None or model.is_builtin
        return self.request.read_data_rows or (is_local and not self.host.is_visitor)

    def load_library_facts(self) -> QuestionContext:
        """Return a copy that includes library docs. It blocks for up to a few seconds."""
        facts = sort_facts([*self.facts, *self.analysis.load_library_facts()])
        return replace(self, facts=facts, has_pending_facts=False)

    def to_prompt_input(self, model: Model | None = None) -> PromptInput:
        """Return the input for a prompt to `model`; None stands for any remote model."""
        request = self.request
        return PromptInput(
            action=request.action,
            selection=self.selection,
            settings=request.settings,
            masker=self.masker,
            facts=self.facts,
            include_data=self.allows_data(model) if model else request.read_data_rows,
            is_about_error=self.is_about_error,
            question=request.question,
            history=request.history,
            image=request.image,
            language=request.language,
            translate_to=request.translate_to,
            level=request.level,
            kernel_status=request.kernel.status or "",
            is_kernel_busy=request.body.no_live == "busy",
            has_workspace=self.workspace is not None,
            subject=self.host.subject,
            build_snapshot=self.host.build_snapshot,
        )


def build_question_context(
    request: Request,
    host: HostContext,
    secrets: Sequence[str],
    cached: QuestionContext | None = None,
    previous: QuestionContext | None = None,
) -> QuestionContext:
    """Analyse `request`, or reuse the analysis in `cached`. It does I/O, so call it in a worker thread.

    `previous` is the context of any earlier request. Its results are reused where the inputs are equal.
    """
    if cached:
        context = replace(cached, request=request, host=host)
    else:
        context = _load_context(request, host, secrets, previous)
    # The rules may have changed since `cached` was built.
    privacy_reason = find_privacy_reason(host, context.masker)
    action = request.action
    facts: Sequence[Fact] = []
    library_facts: Sequence[Fact] | None = []
    is_about_error = False
    if action.is_notebook_wide:
        facts = context.get_notebook_facts()
    elif action.uses_facts and not _is_plain_prose(context.selection):
        analysis = context.analysis
        library_facts = analysis.get_cached_library_facts()
        facts = sort_facts([*analysis.get_facts(action.includes_mistakes), *(library_facts or ())])
        is_about_error = analysis.is_about_error
    return replace(
        context,
        privacy_reason=privacy_reason,
        facts=facts,
        has_pending_facts=library_facts is None,
        is_about_error=is_about_error,
    )


def read_saved_notebook(file: Path) -> Notebook:
    try:
        return read_notebook(file)
    except WorkspaceError as error:
        raise Eli5Error(
            {"ENOENT": 404, "FILE_TOO_LARGE": 413}.get(error.reason, 400), error.message
        ) from None


def _is_plain_prose(selection: Selection) -> bool:
    """Return whether `selection` is one line outside a notebook, and so has no facts unless it is a name."""
    return not (
        selection.cells
        or selection.live
        or "\n" in selection.text
        or "\n" in selection.context
        or _POSSIBLE_NAME.fullmatch(selection.text)
    )


def _reuse_cells(cells: Sequence[Cell], previous_cells: Sequence[Cell]) -> list[Cell]:
    """Return `cells` with the previous object for each unchanged cell. Its `id` is a cache key."""
    pairs = zip_longest(cells, previous_cells[: len(cells)])
    return [previous_cell if previous_cell == cell else cell for cell, previous_cell in pairs]


def _load_context(
    request: Request, host: HostContext, secrets: Sequence[str], previous: QuestionContext | None
) -> QuestionContext:
    body, is_notebook_wide = request.body, request.action.is_notebook_wide
    is_from_disk = False
    if host.file and is_notebook(host.file.name) and body.cells is None and not body.confined:
        notebook, is_from_disk = read_saved_notebook(host.file), True
    else:
        notebook = Notebook(parse_request_cells(body.cells or ()))
    if previous:
        notebook = replace(notebook, cells=_reuse_cells(notebook.cells, previous.selection.cells))
    # ANSI escapes inside or around a secret would prevent the masker from matching it.
    text = "" if is_notebook_wide else normalize_output((body.text or "").replace("\r\n", "\n")).strip()
    surrounding_text = normalize_output((body.context or "").replace("\r\n", "\n"))
    masker = Masker([*secrets, *host.secrets, *get_environment_secrets()])
    for source in (*(cell.source for cell in notebook.cells), surrounding_text, text[:_MAX_LEARNED_CHARS]):
        masker.learn(source)

    workspace, file = None, ""
    library_paths: Sequence[Path] = ()
    if not body.confined:
        workspace = Workspace(host.root, masker) if host.root else None
        file = os.path.relpath(host.file, host.root).replace(os.sep, "/") if host.file and host.root else ""
        kernel_name = request.kernel.name or notebook.kernel_name
        library_paths = host.library_paths(kernel_name[:_MAX_KERNEL_NAME_CHARS])
    selection = Selection(
        text=text,
        focus=find_focus(request, text, notebook.cells, host),
        cells=notebook.cells,
        context=surrounding_text,
        language=(request.kernel.language or notebook.language or "python").lower()[:_MAX_LANGUAGE_CHARS],
        all_runs_seen=bool(request.kernel.all_runs_seen),
        live=body.live or None,
        file=file,
    )
    # A question about the entire notebook reads no other file, so equal inputs give an equal analysis.
    if is_notebook_wide:
        workspace_to_analyse, library_paths = None, ()
    else:
        workspace_to_analyse = workspace
    get_analysis: Callable[[], Analysis] = cache(
        lambda: Analysis(selection, workspace_to_analyse, library_paths, request.level)
    )
    context = QuestionContext(
        request=request,
        host=host,
        selection=selection,
        masker=masker,
        workspace=workspace,
        get_analysis=get_analysis,
        get_notebook_facts=cache(lambda: get_analysis().get_notebook_facts()),
        is_from_disk=is_from_disk,
    )
    if (
        is_notebook_wide
        and previous
        and previous.request.action.is_notebook_wide
        and (previous.selection, previous.request.level) == (selection, request.level)
    ):
        return replace(
            context,
            selection=previous.selection,
            get_analysis=previous.get_analysis,
            get_notebook_facts=previous.get_notebook_facts,
        )
    return context
