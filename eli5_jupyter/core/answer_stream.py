"""Send requests to a model and maintain the visible text of one answer."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing

from ..errors import Eli5Error
from ..models.interface import Finish, Model, Prompt, TextDelta, Usage
from ..prompts.builder import BuiltPrompt
from . import protocol
from .events import Event
from .request import Request
from .serialization import serialize_citation_targets, serialize_prompt
from .stream_filter import StreamFilter

# Far above the length of any token, so it only stops a provider that ignores `max_output_tokens`.
_MAX_CHARS_PER_TOKEN = 50
_MAX_REASONING_CHARS = 100_000
_CHUNKS_PER_YIELD = 100

type ModelKey = tuple[str, str, str]  # provider, URL and name
# Maps a completion so far, and whether it is final, to its visible text.
type Renderer = Callable[[str, bool], str]


def build_sent_event(built: BuiltPrompt, prompt: Prompt) -> Event:
    """Return the `sent` event for `prompt`, which is `built.prompt` or a later request of the same answer."""
    places = serialize_citation_targets(built.draft.citation_targets)
    return Event("sent", protocol.Sent(request=serialize_prompt(prompt), places=places))


def check_completion(text: str, finish: Finish) -> None:
    """Raise a 502 that names the cause if the completion `text` is blank."""
    if text.strip():
        return
    if finish.calls:
        message = "The model kept asking to read files and gave no answer. Retry, or choose another model."
    elif finish.reason == "length":
        message = "The model used up its output before it wrote an answer. Raise `max_output_tokens`."
    else:
        message = "The model gave an empty answer. Retry, or choose another model."
    raise Eli5Error(502, message)


class AnswerStream:
    """`unopened_reasoning_models` is the shared set of models whose reasoning has no opening tag."""

    def __init__(
        self,
        request: Request,
        model: Model,
        emit: Callable[[Event], None],
        unopened_reasoning_models: set[ModelKey],
    ) -> None:
        self.request, self.model, self.emit = request, model, emit
        self._unopened_reasoning_models = unopened_reasoning_models
        self._fragments: list[str] = []
        self.usage = Usage()
        self.is_truncated = False  # a visible completion reached its token limit

    @property
    def text(self) -> str:
        return "".join(self._fragments)

    def append_text(self, text: str) -> None:
        if text:
            self._fragments.append(text)
            self.emit(Event("text", protocol.TextDelta(text=text)))

    def replace_text(self, text: str) -> None:
        """Make `text` the visible text, emitting `reset` unless it extends the current one."""
        if not text.startswith(self.text):
            self._fragments.clear()
            self.emit(Event("reset", {}))
        self.append_text(text.removeprefix(self.text))

    def discard_text(self) -> None:
        """Forget the text that precedes a tool call. The `trace` event withdraws it from the client."""
        self._fragments.clear()

    async def request_completion(
        self, built: BuiltPrompt, prompt: Prompt, render: Renderer | None = None
    ) -> tuple[str, Finish]:
        """Send `prompt` and return the completion, appending it, or its `render` result, to the answer."""
        if self.request.include_details:
            self.emit(build_sent_event(built, prompt))
        may_call_tools = bool(prompt.tools) and prompt.may_call
        model_key = (self.model.provider, self.model.url, self.model.name)
        stream_filter = StreamFilter(may_call_tools, model_key in self._unopened_reasoning_models)
        remaining_chars = prompt.max_output_tokens * _MAX_CHARS_PER_TOKEN + _MAX_REASONING_CHARS
        finish, chunk_count, texts, initial_text = Finish("length"), 0, list[str](), self.text

        def handle_text(text: str, is_final: bool = False) -> None:
            if stream_filter.take_reset():
                texts.clear()
                self.replace_text(initial_text)
            texts.append(text)
            if render is None:
                self.append_text(text)
            elif text or is_final:
                self.replace_text(initial_text + render("".join(texts), is_final))

        async with aclosing(self.model.stream(prompt)) as chunks:
            async for chunk in chunks:
                if not isinstance(chunk, TextDelta):
                    finish = chunk
                    continue
                handle_text(stream_filter.feed(chunk.text))
                remaining_chars -= len(chunk.text)
                if remaining_chars < 0:
                    break
                # Chunks that arrive in one burst would otherwise block the event loop.
                chunk_count += 1
                if chunk_count % _CHUNKS_PER_YIELD == 0:
                    await asyncio.sleep(0)
        if not (finish.calls and may_call_tools):
            handle_text(stream_filter.finish(is_truncated=finish.reason == "length"), is_final=True)
            self.is_truncated |= finish.reason == "length" and self.text != initial_text
        if stream_filter.has_unopened_reasoning:
            self._unopened_reasoning_models.add(model_key)
        elif finish.reason == "stop" and not finish.calls:
            self._unopened_reasoning_models.discard(model_key)
        total, added = self.usage, finish.usage
        self.usage = Usage(
            total.input + added.input, total.output + added.output, total.cached + added.cached
        )
        return "".join(texts), finish
