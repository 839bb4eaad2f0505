"""The events of a streamed answer. `protocol.EVENT_TYPES` gives the data type of each."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..models.interface import Progress
from ..prompts.languages import is_chinese

TERMINAL_EVENTS = ("done", "error")
WITHDRAWING_EVENTS = ("trace", "reset")  # the text before one of these is not part of the answer

# The English and Chinese text of each notice code.
_NOTICES = {
    "length": (
        "The answer was cut off at its length limit. Ask for the rest, or raise `max_output_tokens`.",
        "回答达到长度上限，已被截断。可以追问剩余部分，或调高 `max_output_tokens`。",
    ),
    "no-vision": (
        "This model cannot see pictures, so the answer goes by the code.",
        "这个模型看不到图片，回答依据的是代码。",
    ),
    "saved-file": (
        "This goes by the saved file; unsaved edits were not seen.",
        "回答依据的是已保存的文件，不含未保存的修改。",
    ),
    "trimmed": (
        "The highlight is long, so only part of it was sent.",
        "选中的内容较长，只发送了其中一部分。",
    ),
    "context-trimmed": (
        "The surrounding text is long, so only the part near the highlight was sent.",
        "周围的文字较长，只发送了靠近选中内容的部分。",
    ),
    "unverified": (
        "This verdict is a small model's opinion, not a computed result. It overlooks most subtle mistakes.",
        "这个结论是小模型的看法，不是计算出来的。不明显的错误它大多发现不了。",
    ),
    "busy": (
        "The kernel was busy, so this answer has no live values.",
        "内核正忙，这个回答没有用到变量的当前值。",
    ),
    "budget": (
        "The budget for reading files ran out, so the answer goes by what was read until then.",
        "读取文件的额度已用完，回答只依据此前读到的内容。",
    ),
}


class Event(NamedTuple):
    name: str
    data: Mapping[str, Any]


def build_notice(code: str, language_name: str) -> Event:
    return Event("notice", {"text": _NOTICES[code][is_chinese(language_name)], "code": code})


def build_progress_event(progress: Progress) -> Event:
    if progress.is_persistent:
        return Event("notice", {"text": progress.text, "code": "model"})
    return Event("progress", {"text": progress.text, "fraction": progress.fraction})
