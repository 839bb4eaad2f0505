"""The interface between the pipeline and every model."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from ..errors import Eli5Error


@dataclass(frozen=True)
class Image:
    media_type: str
    base64: str


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]  # a JSON schema


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # raw JSON from the model, possibly invalid


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant", "tool"]
    text: str
    images: Sequence[Image] = ()
    calls: Sequence[ToolCall] = ()
    call_id: str = ""  # the call that a `tool` message answers
    # An assistant turn's signatures and encrypted reasoning. Only the adapter that produced it reads it.
    opaque: Any = None


@dataclass(frozen=True)
class Prompt:
    """Fixed text comes first and the question last, so that prefix caches hit."""

    system: str
    messages: Sequence[Message]
    max_output_tokens: int  # visible tokens; a reasoning budget is added to them
    tools: Sequence[Tool] = ()
    may_call: bool = True  # False keeps the tools in the prefix but forbids calling them
    # Output constraints. Each is sent only if `Capabilities` supports it, and `grammar` takes precedence.
    # A request whose constraint is rejected is retried without it, so callers must validate the output.
    grammar: str = ""  # GBNF
    json_schema: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Capabilities:
    context_window: int | None = None  # in tokens, if known
    tools: bool = True
    images: bool = True
    small: bool = False  # selects the compact prompt profile
    supports_grammar: bool = False
    supports_json_schema: bool = False


@dataclass(frozen=True)
class Usage:
    input: int = 0  # cached tokens included
    output: int = 0
    cached: int = 0


@dataclass(frozen=True)
class TextDelta:
    text: str


@dataclass(frozen=True)
class Finish:
    reason: Literal["stop", "length"]
    calls: Sequence[ToolCall] = ()  # complete calls only
    usage: Usage = field(default_factory=Usage)
    opaque: Any = None


@dataclass(frozen=True)
class Progress:
    """A step of `Model.prepare`. If `is_persistent`, it is stored with the answer as a notice."""

    text: str
    fraction: float | None = None
    is_persistent: bool = False


class ModelError(Eli5Error):
    """An error with a machine-readable `reason`. `detail` is the provider's redacted error text."""

    def __init__(self, status: int, message: str, reason: str = "", detail: str = "") -> None:
        super().__init__(status, message)
        self.reason, self.detail = reason, detail


class CapabilityChangedError(Eli5Error):
    """The model rejected tools, images or the prompt's length before any output.

    `get_capabilities` now reflects that, so a rebuilt prompt may succeed. Report `message` if it does not.
    """


class Model(Protocol):
    """Methods raise only `Eli5Error`, whose message never contains an API key."""

    @property
    def provider(self) -> str: ...

    @property
    def name(self) -> str: ...

    @property
    def url(self) -> str:
        """The URL that receives prompts; empty for the built-in model."""

    @property
    def is_builtin(self) -> bool: ...

    def prepare(self) -> AsyncGenerator[Progress]:
        """Download and load what `stream` requires. Yield nothing if the model is ready."""

    async def get_capabilities(self) -> Capabilities:
        """Return the cached capabilities. Never send user text, download weights or raise."""

    def stream(self, prompt: Prompt) -> AsyncGenerator[TextDelta | Finish]:
        """Yield visible text, then exactly one `Finish`. Closing the generator aborts the request."""

    def prefetch(self, prompt: Prompt) -> None:
        """Evaluate `prompt` in the background to fill the built-in model's cache. Others send nothing."""

    async def is_listed(self) -> bool:
        """Return whether the provider lists this model; False if the listing request fails."""
