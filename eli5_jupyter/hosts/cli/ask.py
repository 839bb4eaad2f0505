"""The `jupyter eli5 ask` command."""

import json
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import Any

from ...core.host_context import HostContext
from ...errors import Eli5Error
from ...prompts.actions import ACTIONS
from ...settings.loader import SettingsLoader
from ...settings.schema import LEVELS
from ...workspace.errors import WorkspaceError
from ...workspace.file_io import decode_text
from ..background import BackgroundCore
from ..python import Answer, build_local_host_context, resolve_question
from ..terminal import print_answer, print_facts

_MAX_STDIN_BYTES = 100_000_000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="*", help="what to explain; - reads it from standard input")
    parser.add_argument("-a", "--action", choices=ACTIONS, default="explain")
    parser.add_argument("-q", "--question", default="", help="a question about the text")
    parser.add_argument(
        "-n", "--notebook", help="the notebook that the text is from, or the question is about"
    )
    parser.add_argument("--root", help="the directory that the model may read")
    parser.add_argument("-l", "--language", help="the answer's language")
    parser.add_argument("--level", choices=LEVELS)
    parser.add_argument("--json", action="store_true", help="print one JSON object at the end")


def run(arguments: Namespace, settings_loader: SettingsLoader) -> int:
    try:
        body, host = _build_request(arguments)
        core = BackgroundCore(settings_loader)
        answer = Answer(core.stream_events("ask", body, host))
        if not arguments.json:
            if host.file and not ACTIONS[arguments.action].is_notebook_wide:
                facts = core.call("look", body, host)["facts"]
                print_facts([fact for fact in facts if "fix" in fact], sys.stderr)
            print_answer(answer, sys.stdout, sys.stderr)
            return 0
        answer.wait()
    except Eli5Error as error:
        if arguments.json:
            print(json.dumps(error.as_json()))
        raise
    fields = ("text", "provider", "model", "cached", "notices", "traces", "usage")
    print(json.dumps({"ok": True} | {name: getattr(answer, name) for name in fields}))
    return 0


def _build_request(arguments: Namespace) -> tuple[dict[str, Any], HostContext]:
    host = build_local_host_context(arguments.notebook, arguments.root)
    text = " ".join(arguments.text)
    if text == "-" or not (text or arguments.question or sys.stdin.isatty()):
        text, host = _read_stdin(), replace(host, truncates_long_text=True)
    body = {
        "action": arguments.action,
        "text": text,
        "question": resolve_question(arguments.action, text, arguments.question),
        "language": arguments.language,
        "level": arguments.level,
        "details": True,
    }
    return body, host


def _read_stdin() -> str:
    data = sys.stdin.buffer.read(_MAX_STDIN_BYTES + 1)
    if len(data) > _MAX_STDIN_BYTES:
        raise Eli5Error(413, f"The input is over {_MAX_STDIN_BYTES:,} bytes. Pipe it through `tail` first.")
    try:
        return decode_text(data)
    except WorkspaceError as error:
        if b"\0" in data:
            raise Eli5Error(400, error.message) from None
        # Terminal output has control characters, such as BEL, that make the detector report binary data.
        return data.decode(errors="replace")
