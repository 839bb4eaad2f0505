"""Validate a request body, identically for every host."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from ..errors import Eli5Error
from ..models.interface import Image, Message
from ..notebook.model import Cell, normalize_source, parse_cells
from ..prompts.actions import ACTIONS, Action
from ..prompts.languages import get_language_name
from ..settings.schema import LEVELS, Eli5
from .protocol import AskBody, KernelInfo

MAX_CELLS = 50_000
_TYPE_DESCRIPTIONS = frozendict(
    str="text", bool="true or false", int="an integer", array="a list", object="an object"
)
_EXPECTED_TYPE = re.compile(rf"Expected `({'|'.join(_TYPE_DESCRIPTIONS)})\b")  # in msgspec's messages
_LANGUAGE = re.compile(r"[\w ()-]{0,40}")
_IMAGE_DATA_URL = re.compile(r"data:(image/(?:png|jpeg|gif|webp));base64,([A-Za-z0-9+/]++={0,2})")


@dataclass(frozen=True, kw_only=True)
class Request:
    """A validated body, with the values that are derived from it and from `settings`."""

    body: AskBody
    settings: Eli5
    action: Action
    question: str
    history: Sequence[Message]
    image: Image | None
    kernel: KernelInfo
    language: str  # the name of the answer's language
    page_language: str  # the name of the language of facts and notices
    translate_to: str
    level: str
    read_data_rows: bool
    is_retained: bool  # the answer continues if the client disconnects
    include_details: bool


def parse_body(data: bytes | str) -> dict[str, Any]:
    # Unlike msgspec's decoder, this accepts the lone surrogates that truncation in a browser can produce.
    try:
        body = json.loads(data)
    except ValueError, RecursionError:
        body = None
    if not isinstance(body, dict):
        raise Eli5Error(400, 'The request is not a JSON object. Send one such as {"text": "p-value"}.')
    return body


def convert_body[T](body: Mapping[str, Any], body_type: type[T]) -> T:
    """Return `body` as a `body_type`. Raise a 400 that names the invalid field."""
    try:
        return msgspec.convert(body, body_type)
    except ValueError as error:
        problem, _, path = str(error).partition(" - at `$.")
        name = path.rstrip("`")
        if name == "level":
            raise Eli5Error(400, f"`level` must be one of {', '.join(LEVELS)}.") from None
        if match := _EXPECTED_TYPE.match(problem):
            raise Eli5Error(400, f"`{name}` must be {_TYPE_DESCRIPTIONS[match[1]]}.") from None
        raise Eli5Error(400, f"`{name or 'body'}` is invalid: {problem[:200]}.") from None


def build_body_too_large_error(max_bytes: int) -> Eli5Error:
    return Eli5Error(413, f"The request is over {max_bytes:,} bytes. Send less, or raise `max_body_bytes`.")


def parse_event_index(text: str) -> int:
    """Return the `from` query parameter: the index of the event at which a retained answer resumes."""
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise Eli5Error(400, "`from` must be the number of events that you already have.")
    return int(text)


def parse_request(raw_body: Mapping[str, Any], settings: Eli5, requires_question: bool = True) -> Request:
    """Validate `raw_body`, except for its cells, which are too slow to parse on the event loop."""
    fields = {name: value for name, value in raw_body.items() if name not in settings.locked_names}
    if fields.get("focus") == {}:
        del fields["focus"]
    body = convert_body(fields, AskBody)
    action = ACTIONS[body.action if isinstance(body.action, str) and body.action in ACTIONS else "explain"]
    question, image = (body.question or "").strip(), _parse_image(body.image)
    if action.is_notebook_wide:
        if requires_question and not question:
            raise Eli5Error(400, "The question is empty. Put it in `question`.")
    elif not ((body.text or "").strip() or image or (body.focus and body.focus.whole)):
        raise Eli5Error(400, "There is nothing to explain. Highlight something, or put it in `text`.")
    if len(question) > settings.max_question_chars:
        raise Eli5Error(
            413,
            f"The question has {len(question):,} characters, and the limit is "
            f"{settings.max_question_chars:,}. Shorten it, or raise `max_question_chars`.",
        )
    locale = _parse_language("locale", body.locale)
    language = (
        _parse_language("language", body.language)
        or get_language_name(settings.language)
        or locale
        or "English"
    )
    translate_to = _parse_language("translate_to", body.translate_to)
    return Request(
        body=body,
        settings=settings,
        action=action,
        question=normalize_source(question),
        history=_parse_history(body.history, 0 if action.is_ephemeral else settings.max_history_messages),
        image=image,
        kernel=body.kernel or KernelInfo(),
        language=language,
        page_language=locale or language,
        translate_to=translate_to or get_language_name(settings.translate_to),
        level=body.level or str(settings.level),
        read_data_rows=body.read_data_rows or settings.read_data_rows,
        is_retained=bool(body.keep) and not action.is_ephemeral,
        include_details=bool(body.details),
    )


def parse_request_cells(raw_cells: Sequence[object]) -> list[Cell]:
    if len(raw_cells) > MAX_CELLS:
        raise Eli5Error(413, f"The notebook has over {MAX_CELLS:,} cells. Send fewer.")
    try:
        return parse_cells(raw_cells)
    except ValueError as error:
        raise Eli5Error(400, f"`cells` is not a list of notebook cells: {error}.") from None


def _parse_language(field_name: str, value: str | None) -> str:
    language = (value or "").strip()
    if not _LANGUAGE.fullmatch(language):
        raise Eli5Error(400, f"`{field_name}` must be a language's name or tag, such as French or pt-BR.")
    return get_language_name(language)


def _parse_history(items: list[Any] | None, max_messages: int) -> list[Message]:
    """Return the last `max_messages` valid items. Invalid items are dropped."""
    messages = [
        Message(item["role"], normalize_source(item["content"]))
        for item in items or ()
        if isinstance(item, dict)
        and item.get("role") in ("user", "assistant")
        and isinstance(item.get("content"), str)
        and item["content"].strip()
    ]
    return messages[-max_messages:] if max_messages else []


def _parse_image(data_url: str | None) -> Image | None:
    if not data_url:
        return None
    if not (match := _IMAGE_DATA_URL.fullmatch(data_url)):
        raise Eli5Error(400, "`image` must be a base64 data URL of a PNG, JPEG, GIF or WebP image.")
    return Image(match[1], match[2])
