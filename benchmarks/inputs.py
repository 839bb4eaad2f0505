"""The benchmark scenarios, each at a typical size and at ten times that size."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path

from tests.support.notebooks import cell, write_notebook
from tests.support.project import PROJECT_ROOT
from tests.support.provider import Reply

from .grep import write_log, write_small_files

SCALES = (1, 10)
NOTEBOOK_NAME = "notes.ipynb"
HIGHLIGHT_TEXT = "0.8731"
END_MARKER = "Finis"  # the last word of every answer
_PARAGRAPH = (
    "The **mean** of `units` rose in cell 1, and so did its spread; see the table for each stall.\n\n"
)
_SECTION = f"{_PARAGRAPH}- one point\n- another\n\n```python\ntotal = sum(units) / len(units)\n```\n\n"


@dataclass(frozen=True)
class Scenario:
    """A request about `NOTEBOOK_NAME`. If `question` is empty, it explains cell 1's `HIGHLIGHT_TEXT`."""

    cells: Sequence[dict] = ()
    question: str = ""
    history_turn_count: int = 0  # turns that precede the question
    setup_code: str = ""  # executed in the kernel before the question
    replies: Sequence[Reply] = field(default=(Reply([_PARAGRAPH, END_MARKER]),))
    write_files: Callable[[Path], None] = lambda root: None

    @property
    def all_cells(self) -> list[dict]:
        first_cell = cell(
            "score = hits / tries\nprint('accuracy', score)", f"accuracy {HIGHLIGHT_TEXT}\n", count=1
        )
        return [first_cell, *self.cells]

    @property
    def body(self) -> dict:
        turn_messages = [
            {"role": "user", "content": "And then?"},
            {"role": "assistant", "content": _SECTION * 5},
        ]
        request_fields = (
            {"action": "ask", "question": self.question} if self.question else {"text": HIGHLIGHT_TEXT}
        )
        return request_fields | (
            {"history": turn_messages * self.history_turn_count} if self.history_turn_count else {}
        )

    def write_workspace(self, root: Path) -> None:
        write_notebook(root / NOTEBOOK_NAME, *self.all_cells)
        self.write_files(root)


def build_demo_cells(cell_count: int) -> list[dict]:
    """Return `cell_count` cells, with their outputs, by cycling through the demo notebooks."""
    files = [
        PROJECT_ROOT / "notebooks" / f"{name}.ipynb" for name in ("tour", "errors", "statistics", "project")
    ]
    cells = [demo_cell for file in files for demo_cell in json.loads(file.read_bytes())["cells"]]
    return [
        {key: demo_cell[key] for key in demo_cell if key != "id"}
        for demo_cell in islice(cycle(cells), cell_count)
    ]


def _build_log_cell(line_count: int) -> dict:
    log = [
        f"12:00:00 INFO step {step:07} loss=0.{step * 7919 % 10**6:06} saved\n" for step in range(line_count)
    ]
    return cell("train(model)", {"output_type": "stream", "name": "stdout", "text": log}, count=2)


def _build_tool_call_replies(tool: str, **arguments: object) -> list[Reply]:
    return [Reply([], calls=[(tool, arguments)]), Reply([_PARAGRAPH, END_MARKER])]


def _build_long_reply(chunk_count: int) -> Reply:
    return Reply(
        [*(f"{word} " for word in islice(cycle(_SECTION.split(" ")), chunk_count)), f"\n\n{END_MARKER}"]
    )


def _build_diagram_reply(node_count: int) -> Reply:
    edges = [f'n{(node - 1) // 2} --> n{node}["Step {node}"]\n' for node in range(1, node_count)]
    edges += [f"n{node} -.-> n{node + 3}\n" for node in range(1, node_count - 3, 4)]
    return Reply(["```mermaid\nflowchart TD\n", *edges, f"```\n\n{END_MARKER}"])


_QUESTION = "Why does a cell fail?"
# Maps a name to a factory that takes the scale. The names state the sizes at scale 10.
SCENARIOS: dict[str, Callable[[int], Scenario]] = {
    "2,000 cells, a highlight": lambda scale: Scenario(build_demo_cells(200 * scale)),
    "2,000 cells, entire notebook": lambda scale: Scenario(build_demo_cells(200 * scale), _QUESTION),
    "50 MB of outputs, a highlight": lambda scale: Scenario([_build_log_cell(10_000)] * 10 * scale),
    "50 MB of outputs, entire notebook": lambda scale: Scenario(
        [_build_log_cell(10_000)] * 10 * scale, _QUESTION
    ),
    "A 100,000-line output, entire notebook": lambda scale: Scenario(
        [_build_log_cell(10_000 * scale)], _QUESTION
    ),
    "The end of a 100,000-line log is read": lambda scale: Scenario(
        replies=_build_tool_call_replies("read_file", path="train.log", startLine=10_000 * scale - 50),
        write_files=lambda root: write_log(root, 10_000 * scale),
    ),
    "A 100,000-file directory is searched": lambda scale: Scenario(
        replies=_build_tool_call_replies("grep", pattern="accuracy"),
        write_files=lambda root: write_small_files(root, 10_000 * scale),
    ),
    "10,000 variables, entire notebook": lambda scale: Scenario(
        question=_QUESTION,
        setup_code=f"globals().update({{f'v{{n}}': [n] * 50 for n in range({1000 * scale})}})",
    ),
    "A 5,000-chunk answer": lambda scale: Scenario(replies=[_build_long_reply(500 * scale)]),
    "A 100-turn thread": lambda scale: Scenario(history_turn_count=10 * scale),
    "A 60-node diagram": lambda scale: Scenario(replies=[_build_diagram_reply(6 * scale)]),
}
