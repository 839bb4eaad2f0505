"""Anthropic's Messages API."""

from itertools import groupby

from ..interface import Message, Prompt, ToolCall, Usage
from ..providers import Json, Provider
from .adapter import ProtocolAdapter, get_token_count, parse_arguments

_DELTA_FIELDS = ("text", "thinking", "signature", "partial_json")


class AnthropicAdapter(ProtocolAdapter):
    path = "/messages"

    def __init__(self, provider: Provider) -> None:
        super().__init__(provider)
        self._blocks: dict[int, Json] = {}
        self._token_counts: Json = {}

    def build_body(self, prompt: Prompt, cache_control: Json) -> Json:
        # The results of one round of calls must share a user message.
        turns = groupby(
            prompt.messages, lambda message: "assistant" if message.role == "assistant" else "user"
        )
        messages: list[Json] = [
            {"role": role, "content": [block for item in turn for block in _encode_message(item)]}
            for role, turn in turns
        ]
        body: Json = {"messages": [message for message in messages if message["content"]]}
        if prompt.system:
            body["system"] = [{"type": "text", "text": prompt.system, **cache_control}]
        if first_content := messages[0]["content"]:
            first_content[-1] |= cache_control
        if prompt.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in prompt.tools
            ]
            if not prompt.may_call:
                body["tool_choice"] = {"type": "none"}
        return body

    def _handle_event(self, event: Json) -> str:
        match event.get("type"):
            case "message_start":
                self._record_usage(event["message"].get("usage"))
            case "content_block_start":
                block = self._blocks[event["index"]] = event["content_block"]
                self.has_reasoning |= "thinking" in block["type"]
                return block.get("text") or ""
            case "content_block_delta":
                block, delta = self._blocks.setdefault(event["index"], {"type": "text"}), event["delta"]
                for name in delta.keys() & _DELTA_FIELDS:
                    block[name] = block.get(name, "") + delta[name]
                return delta.get("text") or ""
            case "message_delta":
                self._record_usage(event.get("usage"))
                self.stop_reason = event["delta"].get("stop_reason") or ""
                if self.stop_reason == "refusal":
                    self.refusal += (event["delta"].get("stop_details") or {}).get("explanation") or ""
            case "message_stop":
                self.has_ended = True
        return ""

    def _record_usage(self, usage: Json | None) -> None:
        self._token_counts |= {name: value for name, value in (usage or {}).items() if value is not None}
        cached = get_token_count(self._token_counts, "cache_read_input_tokens")
        uncached = get_token_count(self._token_counts, "input_tokens") + get_token_count(
            self._token_counts, "cache_creation_input_tokens"
        )
        self.usage = Usage(uncached + cached, get_token_count(self._token_counts, "output_tokens"), cached)

    def _collect_calls(self) -> tuple[list[ToolCall], object]:
        calls, replay_blocks = [], []
        for block in self._blocks.values():
            if block["type"] == "tool_use":
                calls.append(ToolCall(block["id"], block["name"], block.get("partial_json", "")))
                replay_blocks.append(_encode_tool_use(calls[-1]))
            elif block["type"] != "text" or block.get("text", "").strip():  # the API rejects blank text
                replay_blocks.append(block)
        return calls, replay_blocks


def _encode_message(message: Message) -> list[Json]:
    if message.role == "tool":
        return [{"type": "tool_result", "tool_use_id": message.call_id, "content": message.text}]
    if message.opaque:
        return list(message.opaque)
    images: list[Json] = [
        {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.base64}}
        for image in message.images
    ]
    text = [{"type": "text", "text": message.text}] if message.text.strip() else []
    return images + text + [_encode_tool_use(call) for call in message.calls]


def _encode_tool_use(call: ToolCall) -> Json:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": parse_arguments(call) or {}}
