"""Chat Completions, which most providers and model servers implement."""

import json
from dataclasses import asdict

from ..interface import Message, Prompt, ToolCall, Usage
from ..providers import Json, Provider
from .adapter import ProtocolAdapter, get_token_count, parse_arguments, to_data_url
from .inline_tool_calls import InlineToolCallParser


class ChatAdapter(ProtocolAdapter):
    path = "/chat/completions"

    def __init__(self, provider: Provider) -> None:
        super().__init__(provider)
        self._calls: list[Json] = []
        self._call_by_index: dict[int | None, Json] = {}
        self._reasoning_chunks: list[str] = []
        self._reasoning_details: list[Json] = []
        self._inline_parser = InlineToolCallParser(())

    def build_body(self, prompt: Prompt, cache_control: Json) -> Json:
        messages = [self._encode_message(message) for message in prompt.messages]
        if cache_control and len(messages) > 1 and not prompt.messages[0].images:
            messages[0]["content"] = [{"type": "text", "text": prompt.messages[0].text, **cache_control}]
        system = [{"role": "system", "content": prompt.system}] if prompt.system else []
        body: Json = {"messages": system + messages}
        self._inline_parser = InlineToolCallParser([tool.name for tool in prompt.tools])
        if prompt.grammar:
            body["grammar"] = prompt.grammar
        elif prompt.json_schema:
            json_schema = {"name": "answer", "schema": prompt.json_schema}
            body["response_format"] = {"type": "json_schema", "json_schema": json_schema}
        if prompt.tools and (prompt.may_call or self.provider.supports_tool_choice):
            body["tools"] = [{"type": "function", "function": asdict(tool)} for tool in prompt.tools]
            if not prompt.may_call:
                body["tool_choice"] = "none"
        return body

    def _encode_message(self, message: Message) -> Json:
        encoded: Json = {"role": message.role, "content": message.text}
        if message.images:
            images = [
                {"type": "image_url", "image_url": {"url": to_data_url(image)}} for image in message.images
            ]
            encoded["content"] = [*images, {"type": "text", "text": message.text}]
        if message.role == "tool":
            encoded["tool_call_id"] = message.call_id
        if message.role == "assistant" and self.provider.requires_reasoning_content:
            encoded["reasoning_content"] = ""
        if message.calls:
            encoded["tool_calls"] = [_encode_call(call) for call in message.calls]
            encoded |= message.opaque or {}
        return encoded

    def _handle_event(self, event: Json) -> str:
        if usage := event.get("usage"):
            cached = get_token_count(usage.get("prompt_tokens_details"), "cached_tokens")
            self.usage = Usage(
                get_token_count(usage, "prompt_tokens"), get_token_count(usage, "completion_tokens"), cached
            )
        if not event.get("choices"):
            return ""
        choice = event["choices"][0]
        self.stop_reason = choice.get("finish_reason") or self.stop_reason
        delta = choice.get("delta") or choice.get("message") or {}
        self.refusal += delta.get("refusal") or ""
        self.has_reasoning |= bool(delta.get("reasoning_content") or delta.get("reasoning"))
        if reasoning := delta.get("reasoning_content"):
            self._reasoning_chunks.append(reasoning)
        for detail in delta.get("reasoning_details") or ():
            self._merge_reasoning_detail(detail)
        for call_delta in delta.get("tool_calls") or ():
            self._merge_call_delta(call_delta)
        if self._calls and delta.get("extra_content"):  # Gemini's signature may be in a separate delta
            self._calls[0]["signature_fields"].setdefault("extra_content", delta["extra_content"])
        return self._inline_parser.feed(self._extract_text(delta.get("content") or ""))

    def _extract_text(self, content: str | list[Json]) -> str:
        """Return the visible text of `content`, which Mistral sends as a list of thinking and text parts."""
        if isinstance(content, str):
            return content
        self.has_reasoning |= any(part["type"] in ("thinking", "reasoning") for part in content)
        return "".join(part["text"] for part in content if part["type"] == "text")

    def flush_text(self) -> str:
        text, calls = self._inline_parser.close()
        for call in () if self._calls else calls:
            self._merge_call_delta(_encode_call(call))
        return text

    def _merge_call_delta(self, call_delta: Json) -> None:
        """Merge a tool call delta. A new id starts a call: Gemini omits `index`, OpenRouter repeats ids."""
        index, call_id = call_delta.get("index"), call_delta.get("id")
        call = self._call_by_index.get(index)
        function = call_delta.get("function") or {}
        if call is None or (call_id and call_id != call["id"] and function.get("name")):
            call = self._call_by_index[index] = {
                "id": call_id or f"call_{len(self._calls)}",
                "name": "",
                "arguments": "",
                "signature_fields": {},
            }
            self._calls.append(call)
        call["name"] = call["name"] or function.get("name") or ""
        arguments = function.get("arguments") or ""
        call["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
        if signature := call_delta.get("extra_content"):
            call["signature_fields"]["extra_content"] = signature

    def _merge_reasoning_detail(self, detail: Json) -> None:
        """Merge a fragment of OpenRouter's signed reasoning, which must be replayed as one block."""
        last = self._reasoning_details[-1] if self._reasoning_details else {}
        is_continuation = all(last.get(name) == detail.get(name) for name in ("type", "index"))
        if not last or not is_continuation or "data" in detail:
            self._reasoning_details.append(detail)
            return
        for name, value in detail.items():
            if value:
                last[name] = (last.get(name) or "") + value if name in ("text", "summary") else value

    def _collect_calls(self) -> tuple[list[ToolCall], object]:
        calls = [ToolCall(call["id"], call["name"], call["arguments"]) for call in self._calls]
        signed_calls = [
            _encode_call(call) | parsed["signature_fields"]
            for call, parsed in zip(calls, self._calls, strict=True)
        ]
        fields = {
            "tool_calls": signed_calls,
            "reasoning_content": "".join(self._reasoning_chunks),
            "reasoning_details": self._reasoning_details,
        }
        return calls, {name: value for name, value in fields.items() if value}


def _encode_call(call: ToolCall) -> Json:
    # Servers parse the calls in the history, and reject the request if one is invalid JSON.
    arguments = "{}" if parse_arguments(call) is None else call.arguments
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}
