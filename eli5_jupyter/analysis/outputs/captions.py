"""Find the caption of a number in running text, as in `Durbin-Watson:  1.9` or `Test accuracy = 0.9`."""

import re
from typing import NamedTuple

from .numbers import NUMBER
from .table import Line

_FIELD_SEPARATOR = re.compile(r"\s{2,}|[,;\t{]| [-|] ")
_CAPTION_END = re.compile(r"(?:\s|[:=<：]|-+>|\b(?:is|was|of)\b|\b(?:np\.float\d\d|tensor)\()*$")
_MAX_CAPTION_CHARS = 120


class Caption(NamedTuple):
    """A label and the number that follows it. Indexes refer to the output's text."""

    label: str
    start: int
    number: re.Match[str]
    has_colon: bool


def find_captions(text: str, line: Line) -> list[Caption]:
    """Return each number of `line`, a line of `text`, that has a label before it."""
    captions, start = [], line.start
    for number in NUMBER.finditer(text, line.start, line.start + len(line.text)):
        if text.startswith(("-score", " score", " Score"), number.end()):
            continue  # as in `F-1 score`
        prefix = text[max(start, number.start() - _MAX_CAPTION_CHARS) : number.start()]
        head = _CAPTION_END.sub("", prefix, count=1)
        label = _FIELD_SEPARATOR.split(head)[-1].lstrip(" %")
        if label:
            label_start = number.start() - len(prefix) + len(head) - len(label)
            captions.append(Caption(label.strip("'\""), label_start, number, ":" in prefix[len(head) :]))
        start = number.end()
    return captions


def find_caption(text: str, line: Line, start: int, end: int) -> Caption | None:
    """Return the only caption whose label or number overlaps the range from `start` to `end`."""
    captions = [item for item in find_captions(text, line) if item.start < end and start < item.number.end()]
    return captions[0] if len(captions) == 1 else None
