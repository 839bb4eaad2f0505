"""OpenAI's Responses API."""

from dataclasses import asdict

from ..errors import ProviderError
from ..interface import Message, Prompt, ToolCall, Usage
from ..providers import Json, Provider
from .adapter import ProtocolAdapter, get_token_count, to_data_url


class ResponsesAdapter(ProtocolAdapter):
    path = "/responses"

    def __init__(self, provider: Provider) -> None:
        super().__init__(provider)
        self._items: list[Json] = []

    def build_body(self, prompt: Prompt, cache_control: Json) -> Json:
        body: Json = {
            "instructions": prompt.system,
            "input": [item for message in prompt.messages for item in _encode_message(message)],
            "store": False,  # by default the provider retains responses for 30 days
        }
        if prompt.tools:
            body["tools"] = [{"type": "function", "strict": False, **asdict(tool)} for tool in prompt.tools]
            if not prompt.may_call:
                body["tool_choice"] = "none"
        return body

    def _handle_event(self, event: Json) -> str:
        match event.get("type"):
            case "response.output_text.delta":
                return event["delta"] or ""
            case "response.refusal.delta":
                self.refusal += event["delta"]
            case "response.output_item.done":  # LM Studio sends a call's arguments only here
                self._items.append(event["item"])
                self.has_reasoning |= event["item"]["type"] == "reasoning"
            case "response.failed":
                raise ProviderError.from_body(event["response"].get("error") or "")
            case "response.completed" | "response.incomplete":
                response = event["response"]
                usage = response.get("usage") or {}
                cached = get_token_count(usage.get("input_tokens_details"), "cached_tokens")
                self.usage = Usage(
                    get_token_count(usage, "input_tokens"), get_token_count(usage, "output_tokens"), cached
                )
                reason = (response.get("incomplete_details") or {}).get("reason")
                is_complete = event["type"] == "response.completed"
                incomplete_reason = reason if reason in ("max_output_tokens", "content_filter") else "error"
                self.stop_reason, self.has_ended = "stop" if is_complete else incomplete_reason, True
        return ""

    def _collect_calls(self) -> tuple[list[ToolCall], object]:
        calls = [
            ToolCall(item["call_id"], item["name"], item.get("arguments") or "")
            for item in self._items
            if item["type"] == "function_call"
        ]
        return calls, self._items


def _encode_message(message: Message) -> list[Json]:
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.call_id, "output": message.text}]
    if message.opaque:
        return list(message.opaque)
    if message.images:
        images = [
            {"type": "input_image", "image_url": to_data_url(image), "detail": "auto"}
            for image in message.images
        ]
        return [{"role": message.role, "content": [*images, {"type": "input_text", "text": message.text}]}]
    text_items = [{"role": message.role, "content": message.text}] if message.text else []
    return text_items + [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
        for call in message.calls
    ]
