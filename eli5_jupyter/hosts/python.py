"""The Python API: `eli5_jupyter.ask` and `eli5_jupyter.check`."""

import os
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from ..core.events import WITHDRAWING_EVENTS, Event
from ..core.host_context import HostContext, get_own_library_paths
from ..core.protocol import Fact, Level
from ..errors import Eli5Error
from ..prompts.actions import ACTIONS, ActionName
from ..workspace.file_types import is_notebook
from .background import IDLE_EVENT, get_shared_core
lazy from ..core.markdown import escape_markdown

# Iteration delays the start of a model's text this long, in case a tool call or `reset` withdraws it.
_WITHDRAWAL_DELAY_S = 0.5


class Answer:
    """A complete or streaming answer. `str()` waits for its end and returns its Markdown.

    Iterating yields the same text in chunks. The attributes are filled in as events arrive.
    """

    def __init__(self, events: Generator[Event]) -> None:
        self.provider = ""
        self.model = ""
        self.cached = False
        self.notices: list[str] = []  # such as that the answer was truncated
        self.traces: list[dict[str, Any]] = []  # one for each tool call
        self.usage: dict[str, int] = {}
        self._events = events
        self._chunks: list[str] = []
        self._yielded_count = 0  # the leading chunks that iteration has yielded, which cannot be withdrawn
        self._is_done = False
        self._error = Eli5Error(409, "The answer was stopped.")

    @property
    def text(self) -> str:
        """The text that has arrived so far."""
        return "".join(self._chunks)

    def events(self) -> Iterator[Event]:
        """Yield the unread events, as docs/http.md describes them. An `error` event is raised instead."""
        return (event for event in self._read_events() if event is not IDLE_EVENT)

    def wait(self) -> Self:
        for _ in self.events():
            pass
        return self

    def stop(self) -> None:
        """Abort the model call. `text` keeps what has arrived."""
        self._events.close()

    def __iter__(self) -> Iterator[str]:
        index, release_at = 0, 0.0 if self._chunks else None
        events = self._read_events()
        is_finished, error = False, None
        while True:
            if is_finished or (release_at is not None and time.monotonic() >= release_at):
                while index < len(self._chunks):
                    index += 1
                    self._yielded_count = max(self._yielded_count, index)
                    yield self._chunks[index - 1]
            if error:
                raise error
            if is_finished:
                return
            try:
                name = next(events).name
            except StopIteration:
                is_finished = True
            except Eli5Error as raised:
                is_finished, error = True, raised
            else:
                if name in WITHDRAWING_EVENTS:
                    release_at = None
                elif name == "text" and release_at is None:
                    release_at = time.monotonic() + _WITHDRAWAL_DELAY_S

    def __str__(self) -> str:
        return self.wait().text

    def __repr__(self) -> str:
        return f"<Answer {self.text[:60]!r}>"

    def _repr_markdown_(self) -> str:
        return escape_markdown("\n\n".join([str(self), *(f"*{notice}*" for notice in self.notices)]))

    def _read_events(self) -> Iterator[Event]:
        try:
            for event in self._events:
                self._apply_event(event)
                yield event
        except Eli5Error as error:
            self._error = error
        if not self._is_done:
            raise self._error

    def _apply_event(self, event: Event) -> None:
        name, data = event
        if name in WITHDRAWING_EVENTS:
            del self._chunks[self._yielded_count :]
            if self._chunks and self._chunks[-1] != "\n\n":
                self._chunks.append("\n\n")
        match name:
            case "meta":
                self.provider, self.model = data["provider"], data["model"]
            case "text":
                self._chunks.append(data["text"])
            case "trace":
                self.traces.append(dict(data))
            case "notice":
                self.notices.append(data["text"])
            case "done":
                self.model, self.cached, self.usage = data["model"], data["cached"], data["usage"]
                self._is_done = True
            case "error":
                raise Eli5Error(data["status"], data["message"])


def build_local_host_context(
    notebook: str | os.PathLike[str] | None, root: str | os.PathLike[str] | None
) -> HostContext:
    """Return a context whose root is `root`, else the notebook's directory, else the working directory."""
    file = None if notebook is None else Path(notebook).absolute()
    if file and not is_notebook(file.name):
        raise Eli5Error(400, f"{notebook} is not a notebook: its name must end in .ipynb.")
    directory = Path(root).absolute() if root is not None else file.parent if file else Path.cwd()
    if root is not None and not directory.is_dir():
        raise Eli5Error(404, f"There is no directory {root}.")
    return HostContext(root=directory, file=file, library_paths=get_own_library_paths)


def resolve_question(action: str, text: str, question: str) -> str:
    """Return `question`; for an action that takes no selection, `text` is its default."""
    return (question or text) if action in ACTIONS and ACTIONS[action].is_notebook_wide else question


def ask(
    text: str = "",
    *,
    action: ActionName = "explain",
    question: str = "",
    context: str = "",
    history: Sequence[Mapping[str, str]] = (),
    notebook: str | os.PathLike[str] | None = None,
    root: str | os.PathLike[str] | None = None,
    language: str | None = None,
    level: Level | None = None,
    stream: bool = False,
) -> Answer:
    """Ask the configured model about `text`. This also works inside a running event loop.

    Args:
        text: The text to explain. For `ask` and `btw`, the default of `question`.
        action: What to do with `text`.
        question: A question about `text`, or for `ask` and `btw` about the notebook.
        context: The text around `text`, when there is no notebook.
        history: Earlier messages, each with a `role` (`user` or `assistant`) and `content`.
        notebook: The saved notebook that contains `text`, or that `question` is about.
        root: The directory that the model may read. By default the notebook's, or the working directory.
        language: Overrides the `language` setting.
        level: Overrides the `level` setting.
        stream: Return immediately, and send the request when the answer is first read.

    Raises:
        Eli5Error: With the cause and the remedy. With `stream`, it is raised while the answer is read.
    """
    body = {
        "action": action,
        "text": text,
        "question": resolve_question(action, text, question),
        "context": context,
        "history": [dict(message) for message in history],
        "language": language,
        "level": level,
    }
    host = build_local_host_context(notebook, root)
    answer = Answer(get_shared_core().stream_events("ask", body, host, include_idle=True))
    return answer if stream else answer.wait()


def check(notebook: str | os.PathLike[str]) -> list[Fact]:
    """Return the mistakes in a saved notebook, Python script or jupytext file. No model is called.

    Raises:
        Eli5Error: If the file cannot be read.
    """
    file = Path(notebook).absolute()
    findings: list[Fact] = get_shared_core().call("check", {}, HostContext(root=file.parent, file=file))[
        "findings"
    ]
    return findings
