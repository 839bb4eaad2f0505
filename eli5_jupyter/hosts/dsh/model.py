"""A model that is called through DSH, with DSH's credentials."""

import base64
import hashlib
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing, suppress
from dataclasses import replace

from ...errors import Eli5Error
from ...models.capability_state import REASONING_TOKEN_BUDGET
from ...models.errors import ProviderError
from ...models.interface import (
    Capabilities,
    CapabilityChangedError,
    Finish,
    Image,
    Message,
    Progress,
    Prompt,
    TextDelta,
    ToolCall,
    Usage,
)
from ...models.retries import stream_with_retries
from ...models.tokens import estimate_prompt_tokens
from ...settings.schema import Eli5
from .errors import format_dsh_error, parse_dsh_failure
from .rpc import RpcClient, ServiceError
from .session import Json

_NO_REASONING = ("off", "none")


class DshModel:
    """Created per request.

    `images` holds the conversation's images by id. DSH sends a model only images that it has stored, and
    storing a new one would modify the session.
    """

    is_builtin = False
    url = "dsh"

    def __init__(
        self,
        rpc_client: RpcClient,
        route: Json,
        settings: Eli5,
        images: Mapping[str, Json],
        mask: Callable[[str], str],
    ) -> None:
        self.provider: str = route["provider"]
        self.name: str = route["model"]
        self._rpc_client, self._settings, self._images, self._mask = rpc_client, settings, images, mask
        self._route = {"provider": self.provider, "model": self.name}
        self._model_info: Json | None = None
        self._reduced_context_window: int | None = None

    async def prepare(self) -> AsyncGenerator[Progress]:
        return
        yield

    def prefetch(self, prompt: Prompt) -> None:
        """Do nothing: no text is sent to a remote model before the user selects an action."""

    async def is_listed(self) -> bool:
        return bool(await self._fetch_model_info())

    async def get_capabilities(self) -> Capabilities:
        info = await self._fetch_model_info()
        window = self._reduced_context_window or info.get("context", {}).get("contextWindow")
        return Capabilities(window, images=bool(self._images) and "image" in info.get("inputModalities", ()))

    async def stream(self, prompt: Prompt) -> AsyncGenerator[TextDelta | Finish]:
        options = await self._build_options(prompt)

        def convert_error(error: ProviderError) -> Eli5Error:
            return Eli5Error(502, format_dsh_error(error, f"{self.provider} / {self.name}", self._mask))

        def raise_on_context_overflow(error: ProviderError) -> bool:
            if error.is_context_overflow:
                self._reduced_context_window = (
                    estimate_prompt_tokens(prompt) + prompt.max_output_tokens
                ) // 2
                raise CapabilityChangedError(502, convert_error(error).message) from None
            return False

        events = stream_with_retries(
            lambda: self._stream_attempt(options), convert_error, raise_on_context_overflow
        )
        async with aclosing(events):
            async for event in events:
                yield event

    async def _fetch_model_info(self) -> Json:
        if self._model_info is None:
            self._model_info = {}
            with suppress(ServiceError):  # the completion request reports the error
                self._model_info = await self._rpc_client.fetch("modelInfo", **self._route)
        return self._model_info

    async def _build_options(self, prompt: Prompt) -> Json:
        """Omit `sessionId`, which makes DSH upload the session log and record the upload in it."""
        supported_efforts = [
            effort["id"]
            for effort in (await self._fetch_model_info()).get("reasoning", {}).get("efforts", ())
        ]
        requested_effort = self._settings.reasoning_effort
        if not requested_effort or requested_effort in _NO_REASONING:
            requested_effort = min(
                supported_efforts, key=lambda effort: effort not in _NO_REASONING, default=""
            )
        uses_reasoning = requested_effort and requested_effort not in _NO_REASONING
        optional = {"reasoningEffort": requested_effort or None, "temperature": self._settings.temperature}
        return {
            **self._route,
            **{name: value for name, value in optional.items() if value is not None},
            **({"tools": [vars(tool) for tool in prompt.tools]} if prompt.tools else {}),
            "system": prompt.system,
            "messages": [self._encode_message(message) for message in prompt.messages],
            "maxTokens": prompt.max_output_tokens + (REASONING_TOKEN_BUDGET if uses_reasoning else 0),
        }

    def _encode_message(self, message: Message) -> Json:
        text = [{"type": "text", "text": message.text}] if message.text else []
        if message.role == "user":
            return {"role": "user", "content": [*map(self._get_image_block, message.images), *text]}
        if message.role == "tool":
            source = {"kind": "tool", "callId": message.call_id}
            return {"role": "tool", "toolCallId": message.call_id, "content": text, "source": source}
        calls = [{"type": "tool-call", **vars(call)} for call in message.calls]
        source = {"kind": "model", **self._route}
        blocks, replay = message.opaque or ([], None)
        # Signed reasoning is accepted only with the blocks of its original response.
        if replay and sum(block["type"] == "tool-call" for block in blocks) == len(calls):
            return {"role": "assistant", "content": blocks, "source": source | {"replayState": replay}}
        return {"role": "assistant", "content": [*text, *calls], "source": source}

    def _get_image_block(self, image: Image) -> Json:
        return self._images[get_image_id(image.base64)]

    async def _stream_attempt(self, options: Json) -> AsyncGenerator[TextDelta | Finish]:
        blocks, usage = list[Json](), Usage()
        try:
            async with aclosing(self._rpc_client.stream("generate", **options)) as chunks:
                async for chunk in chunks:
                    if chunk["type"] == "text-delta":
                        yield TextDelta(chunk["text"])
                    elif chunk["type"] == "block-end":
                        blocks.append(chunk["block"])
                    elif chunk["type"] == "usage":
                        usage = _parse_usage(chunk["usage"])
                    elif chunk["type"] == "finish":
                        yield replace(_parse_finish(chunk, blocks), usage=usage)
                        return
        except ServiceError as error:
            raise parse_dsh_failure({"code": error.code, "message": error.message}) from None
        raise parse_dsh_failure({"code": "STREAM_CLOSED", "message": ""})


def get_image_id(encoded: str) -> str:
    """Return DSH's storage id for the base64 image `encoded`."""
    return f"sha256:{hashlib.sha256(base64.b64decode(encoded + '==')).hexdigest()}"


def _parse_usage(usage: Json) -> Usage:
    cached = usage.get("cacheReadTokens", 0)
    return Usage(
        usage["inputTokens"] + cached + usage.get("cacheWriteTokens", 0), usage["outputTokens"], cached
    )


def _parse_finish(chunk: Json, blocks: list[Json]) -> Finish:
    reason = chunk["reason"]
    if "failure" in reason:
        raise parse_dsh_failure(reason["failure"])
    if reason["kind"] == "max-tokens":
        return Finish("length")
    calls = [ToolCall(b["id"], b["name"], b["arguments"]) for b in blocks if b["type"] == "tool-call"]
    return Finish("stop", calls, opaque=(blocks, chunk.get("replayState")))
