"""An in-memory cache of completed answers."""

import hashlib
import json

from cachetools import LRUCache

from ..models.interface import Model, Prompt
from .question_context import QuestionContext
from .serialization import serialize_prompt

_MAX_TOTAL_CHARS = 1_000_000


def compute_cache_key(context: QuestionContext, model: Model, prompt: Prompt) -> bytes:
    """Hash the prompt and its destination. An answer that read files is never cached."""
    settings, host = context.request.settings, context.host
    parts = [
        [host.user, str(host.root), model.provider, model.name, model.url],
        [settings.temperature, settings.reasoning_effort, prompt.max_output_tokens],
        [image.base64 for message in prompt.messages for image in message.images],
        serialize_prompt(prompt),
    ]
    return hashlib.sha256(json.dumps(parts).encode()).digest()


class AnswerCache:
    def __init__(self) -> None:
        self._answers: LRUCache[bytes, str] = LRUCache(_MAX_TOTAL_CHARS, getsizeof=len)

    def get(self, key: bytes) -> str | None:
        return self._answers.get(key)

    def put(self, key: bytes, text: str, max_entries: int) -> None:
        if len(text) <= _MAX_TOTAL_CHARS:
            self._answers[key] = text
        while len(self._answers) > max_entries:
            self._answers.popitem()
