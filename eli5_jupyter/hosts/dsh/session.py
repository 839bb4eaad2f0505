"""Parse a DSH session, as `plugin/services.js` serializes it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import Eli5Error
from ...notebook.model import normalize_output
from .conversation import Conversation, Entry, Kind, Todo
from .rpc import RpcClient, ServiceError

type Json = Mapping[str, Any]

# Entry kinds by the `source` of a user message. DSH added a message with any other source.
_USER_KINDS: Mapping[str, Kind] = {"user": "user", "compact-checkpoint": "summary"}
_TIMESTAMP_SOURCE = "time-context"  # added at every step, and dropped here
_ATTACHMENT_NOUNS = {"image": "picture", "file": "file"}


@dataclass(frozen=True)
class Session:
    raw: Json

    @classmethod
    async def fetch(cls, rpc: RpcClient, session_id: str, with_messages: bool) -> Session:
        try:
            return cls(await rpc.fetch("session", id=session_id, withMessages=with_messages))
        except ServiceError as error:
            short_id = session_id[:80]
            if error.code == "SESSION_QUERY_SESSION_NOT_FOUND":
                raise Eli5Error(404, f"DSH has no conversation {short_id!r}. Reload the page.") from None
            reason = f"{error.code}: {error.message[:300]}"
            raise Eli5Error(422, f"DSH could not read conversation {short_id!r} ({reason}).") from None

    @property
    def root(self) -> Path | None:
        """The conversation's initial working directory, which the agent's `cd` does not change."""
        directory = self.raw.get("cwd")
        return Path(directory) if directory and Path(directory).is_dir() else None

    @property
    def endpoint(self) -> Json | None:
        """The provider and model that the conversation has selected."""
        endpoint: Json | None = self._get_view("modelSelection").get("next")
        return endpoint

    def get_image_blocks(self) -> dict[str, Json]:
        """Return the image blocks by the digest of their bytes."""
        blocks = (block for message in self.raw["messages"] for block in _get_blocks(message, "image"))
        return {block["attachment"]["attachmentId"]: block for block in blocks}

    def build_conversation(self, default_endpoint: Json) -> Conversation:
        messages, usage = self.raw["messages"], self._get_view("tokenUsage")
        results = {message["toolCallId"]: message for message in messages if message["role"] == "tool"}
        finished = [
            message
            for message in messages
            if all(call["id"] in results for call in _get_blocks(message, "tool-call"))
        ]
        system_prompts = [
            text for message in messages if message["role"] == "system" and (text := _extract_text(message))
        ]
        endpoint, goal = self.endpoint or default_endpoint, self._get_view("goal").get("goal")
        input_fields = ("uncachedInputTokens", "cacheReadTokens", "cacheWriteTokens")
        return Conversation(
            entries=[entry for message in finished for entry in _build_entries(message, results)],
            system_prompt=system_prompts[-1] if system_prompts else "",
            agent_status=self.raw["agent"],
            endpoint=f"{endpoint['provider']} / {endpoint['model']}",
            unfinished_step_count=len(messages) - len(finished),
            todos=[Todo(todo["content"], todo["status"]) for todo in self._get_view("todos")],
            goal=f"({goal['phase']}) {goal['objective']}" if goal else "",
            input_tokens=sum(usage.get(name, 0) for name in input_fields),
            cached_tokens=usage.get("cacheReadTokens", 0),
            output_tokens=usage.get("outputTokens", 0),
            compaction_count=self.raw["compactions"],
        )

    def _get_view(self, name: str) -> Any:
        return self.raw["views"].get(name) or {}


def _get_blocks(message: Json, kind: str) -> Sequence[Json]:
    return [block for block in message["content"] if block["type"] == kind]


def _extract_text(message: Json) -> str:
    """Return the text and attachment names. Other block types, including reasoning, are ignored."""
    attachments = [
        f"(a {noun}: {block['attachment'].get('name', 'unnamed')})"
        for kind, noun in _ATTACHMENT_NOUNS.items()
        for block in _get_blocks(message, kind)
    ]
    return normalize_output(
        "\n".join([*(block["text"] for block in _get_blocks(message, "text")), *attachments])
    ).strip()


def _build_entries(message: Json, results: Mapping[str, Json]) -> Iterator[Entry]:
    role, source = message["role"], message["source"]
    if role == "user" and source != _TIMESTAMP_SOURCE and (text := _extract_text(message)):
        yield Entry(_USER_KINDS.get(source, "context"), text)
    elif role == "assistant" and (text := _extract_text(message)):
        yield Entry("assistant", text)
    for call in _get_blocks(message, "tool-call"):
        result = results[call["id"]]
        yield Entry(
            "tool", _extract_text(result), f"{call['name']} {call['arguments']}", bool(result.get("isError"))
        )
