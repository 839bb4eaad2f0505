"""Display a magic's facts and answer: as Markdown in a notebook, and as streamed text in a terminal."""

import sys
import time
from collections.abc import Sequence

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display

from ...core.markdown import escape_markdown, fence_code
from ...core.protocol import Fact
from ..python import Answer
from ..terminal import print_answer, print_facts, sanitize_text

_REDRAW_INTERVAL_S = 0.1


def display_answer(
    shell: InteractiveShell, facts: Sequence[Fact], answer: Answer, notes: Sequence[str]
) -> None:
    if hasattr(shell, "kernel"):
        _display_markdown(facts, answer, notes)
        return
    print_facts(facts, sys.stdout)
    print_answer(answer, sys.stdout, sys.stderr)
    sys.stderr.write(sanitize_text(f"[{_format_attribution(answer)}]\n", sys.stderr))


def _format_fact_as_markdown(fact: Fact) -> str:
    markdown = f"- {fact['text']}"
    if "code" in fact:
        markdown += f"\n\n{fence_code(fact['code'])}\n"
    if fix := fact.get("fix"):
        markdown += f"\n\nCell {fix['cell']}, corrected:\n\n{fence_code(fix['source'])}\n"
    return markdown


def _display_markdown(facts: Sequence[Fact], answer: Answer, notes: Sequence[str]) -> None:
    header = ["**Facts**", "\n".join(map(_format_fact_as_markdown, facts)), "---"] if facts else []

    def build_mime_bundle(*footnotes: str) -> dict[str, str]:
        parts = [*header, answer.text, *(f"*{note}*" for note in [*answer.notices, *footnotes])]
        # Each part is escaped separately, so that an unclosed code fence cannot include the next part.
        return {
            "text/markdown": "\n\n".join(escape_markdown(part) for part in parts if part),
            "text/plain": "\n\n".join(filter(None, parts)),
        }

    handle = display(build_mime_bundle("Waiting for the model…"), raw=True, display_id=True)  # type: ignore[no-untyped-call]
    drawn_at, final_footnotes = 0.0, []
    try:
        for name, data in answer.events():
            if name in ("text", "progress") and time.monotonic() - drawn_at > _REDRAW_INTERVAL_S:
                footnotes = [data["text"]] if name == "progress" else []
                handle.update(build_mime_bundle(*footnotes), raw=True)
                drawn_at = time.monotonic()
        final_footnotes = [" · ".join([_format_attribution(answer), *notes])]
    finally:
        answer.stop()
        handle.update(build_mime_bundle(*final_footnotes), raw=True)


def _format_attribution(answer: Answer) -> str:
    reads = [f"looked at {trace['target']}" + " (failed)" * (not trace["ok"]) for trace in answer.traces]
    return " · ".join([answer.model, *["replayed from memory"] * answer.cached, *reads])
