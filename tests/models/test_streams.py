"""Responses parse to the same text, calls and finish reason for any chunk boundaries."""

import json
import random
import threading
from dataclasses import replace
from itertools import pairwise

import pytest

from eli5_jupyter.errors import Eli5Error
from eli5_jupyter.models.interface import Tool, Usage
from tests.models.mock_server import (
    PROMPT,
    RawResponse,
    build_anthropic_end,
    build_block_events,
    build_delta,
    build_hello_response,
    build_json_response,
    build_sse_response,
)

PROVIDER_BY_PROTOCOL = {
    "openai-chat": "openai-compatible",
    "openai-responses": "openai",
    "anthropic": "anthropic",
}


def generate_chunkings(data, split_count):
    """Yield `data` as one chunk, then split at random offsets `split_count` split_count."""
    yield RawResponse([data])
    for seed in range(split_count):
        offsets = random.Random(seed).sample(range(1, len(data)), min(len(data) - 1, 4 + 20 * seed))
        yield RawResponse([data[start:end] for start, end in pairwise([0, *sorted(offsets), len(data)])])


def get_result(client, settings):
    text, finish = client.ask(settings)
    return text, [(call.id, call.name, json.loads(call.arguments)) for call in finish.calls], finish.reason


def test_recorded_streams_parse_as_expected(corpus, mock_server, client):
    streams = json.loads((corpus / "streams" / "index.json").read_bytes())["streams"]
    assert {stream["file"] for stream in streams} == {path.name for path in corpus.glob("streams/*.sse")}
    for stream in streams:
        expected, settings = (
            stream["expected"],
            mock_server.build_settings(PROVIDER_BY_PROTOCOL[stream["wire"]]),
        )
        calls = [
            (c["id"], c["name"], c["arguments"]) for c in expected["tool_calls"] if c["arguments"] is not None
        ]
        is_truncated = expected["finish_reason"] in ("length", "max_tokens", "max_output_tokens")
        for reply in generate_chunkings((corpus / "streams" / stream["file"]).read_bytes(), 8):
            mock_server.queue_replies(reply)
            if error_text := expected["error"] or expected["refusal"]:
                with pytest.raises(Eli5Error) as raised:
                    client.ask(settings)
                assert error_text[:100] in raised.value.message, stream["file"]
            else:
                expected_result = (expected["text"], calls, "length" if is_truncated else "stop")
                assert get_result(client, settings) == expected_result, stream["file"]


def build_call_delta(name=None, arguments=None, **fields):
    return build_delta(tool_calls=[{**fields, "function": {"name": name, "arguments": arguments}}])


def build_item_event(**fields):
    return {"type": "response.output_item.done", "item": fields}


TOKEN_LIMIT_EVENT = {
    "type": "response.incomplete",
    "response": {"incomplete_details": {"reason": "max_output_tokens"}},
}
QUIRKS = {
    "no choices first; line separators and wide characters": (
        "openai-compatible",
        build_sse_response(
            {"choices": []}, build_delta(content="均值\u2028\x85é"), build_delta("stop"), "[DONE]"
        ),
        ("均值\u2028\x85é", [], "stop"),
    ),
    "comments, CRLF and no last blank line": (
        "openrouter",
        RawResponse([b': wait\r\n\r\ndata:{"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}]}']),
        ("a", [], "stop"),
    ),
    "content as a list of thinking and text parts": (
        "openai-compatible",
        build_sse_response(
            build_delta(content=[{"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}]),
            build_delta(content=[{"type": "text", "text": "a"}]),
            build_delta("stop", content="b"),
        ),
        ("ab", [], "stop"),
    ),
    "reasoning is not text": (
        "deepseek",
        build_sse_response(
            build_delta(reasoning_content="hm"),
            build_delta(reasoning="hm"),
            build_delta("length", content="a"),
        ),
        ("a", [], "length"),
    ),
    "calls with no index that finish with stop": (
        "gemini",
        build_sse_response(
            build_call_delta("grep", '{"n":1}', id="a"),
            build_call_delta("glob", '{"n":2}', id="b"),
            build_delta("stop"),
        ),
        ("", [("a", "grep", {"n": 1}), ("b", "glob", {"n": 2})], "stop"),
    ),
    "interleaved calls": (
        "ollama",
        build_sse_response(
            build_call_delta("grep", '{"n"', id="a", index=0),
            build_call_delta("glob", id="b", index=1),
            build_call_delta(None, ":1}", index=0),
            "[DONE]",
        ),
        ("", [("a", "grep", {"n": 1}), ("b", "glob", {})], "stop"),
    ),
    "a repeated id and name": (
        "openrouter",
        build_sse_response(
            build_call_delta("grep", "", id="0", index=0),
            build_call_delta("grep", "{}", id="0", index=0),
            "[DONE]",
        ),
        ("", [("0", "grep", {})], "stop"),
    ),
    "a call truncated by the token limit": (
        "deepseek",
        build_sse_response(
            build_call_delta("grep", "{}", id="a", index=0),
            build_call_delta("glob", '{"n', id="b", index=1),
            build_delta("length"),
        ),
        ("", [("a", "grep", {})], "length"),
    ),
    "a Responses call truncated by the token limit": (
        "openai",
        build_sse_response(
            build_item_event(type="function_call", call_id="a", name="grep", arguments='{"n'),
            TOKEN_LIMIT_EVENT,
        ),
        ("", [], "length"),
    ),
    "pings, unknown events and empty arguments": (
        "anthropic",
        build_sse_response(
            {"type": "ping"},
            {"type": "novelty"},
            *build_block_events(
                0, {"type": "tool_use", "id": "a", "name": "glob", "input": {}}, {"partial_json": ""}
            ),
            *build_anthropic_end("tool_use"),
        ),
        ("", [("a", "glob", {})], "stop"),
    ),
}


@pytest.mark.parametrize(("provider", "reply", "expected"), QUIRKS.values(), ids=QUIRKS)
def test_provider_specific_stream_format(mock_server, client, provider, reply, expected):
    for chunking in generate_chunkings(b"".join(reply.chunks), 5):
        mock_server.queue_replies(chunking)
        assert get_result(client, mock_server.build_settings(provider)) == expected


USAGE_RESPONSES = {
    "gemini": build_sse_response(
        build_delta(content="a") | {"usage": {"prompt_tokens": 30, "completion_tokens": 1}},
        build_delta("stop")
        | {
            "usage": {
                "prompt_tokens": 30,
                "completion_tokens": 5,
                "prompt_tokens_details": {"cached_tokens": 20},
            }
        },
    ),
    "openai": build_sse_response(
        {
            "type": "response.completed",
            "response": {
                "usage": {
                    "input_tokens": 30,
                    "output_tokens": 5,
                    "input_tokens_details": {"cached_tokens": 20},
                }
            },
        }
    ),
    "anthropic": build_sse_response(
        {"type": "message_start", "message": {"usage": {"input_tokens": 10, "cache_read_input_tokens": 20}}},
        *build_anthropic_end("end_turn", output_tokens=5, input_tokens=None),
    ),
}


@pytest.mark.parametrize("provider", USAGE_RESPONSES)
def test_usage_is_normalized_across_protocols(mock_server, client, provider):
    mock_server.queue_replies(USAGE_RESPONSES[provider])
    assert client.ask(mock_server.build_settings(provider))[1].usage == Usage(input=30, output=5, cached=20)


def test_non_streaming_response_is_parsed(mock_server, client):
    mock_server.queue_replies(
        build_json_response({"choices": [{"message": {"content": "Whole."}, "finish_reason": "stop"}]})
    )
    assert client.ask(mock_server.build_settings())[0] == "Whole."


def test_open_connection_after_terminal_event_does_not_block(mock_server, client):
    release = threading.Event()
    mock_server.queue_replies(RawResponse([*build_hello_response("ollama").chunks, release, None]))
    assert client.ask(mock_server.build_settings())[0] == "Hello"
    release.set()


@pytest.mark.parametrize("provider", PROVIDER_BY_PROTOCOL.values())
@pytest.mark.parametrize("ending", [[], [None], [b'data: {"cho']], ids=["quiet", "reset", "half an event"])
def test_stream_truncated_after_text_is_not_retried(mock_server, client, provider, ending):
    mock_server.queue_replies(
        RawResponse([*build_hello_response(provider).chunks[: 2 if provider == "anthropic" else 1], *ending])
    )
    with pytest.raises(Eli5Error, match="broke off"):
        client.ask(mock_server.build_settings(provider))
    assert len(mock_server.bodies) == 1


@pytest.mark.parametrize("provider", PROVIDER_BY_PROTOCOL.values())
def test_corrupt_events_raise_only_eli5_error(mock_server, client, provider):
    rng = random.Random(0)
    streams = [
        build_hello_response(provider),
        *USAGE_RESPONSES.values(),
        *(reply for _, reply, _ in QUIRKS.values()),
    ]
    events = [
        json.loads(chunk[5:]) for reply in streams for chunk in reply.chunks if chunk.startswith(b"data: {")
    ]

    def corrupt_value(value):
        if rng.random() < 0.08:
            return rng.choice([None, 7, "x", [], {}, [[]], True, 1e999])
        if isinstance(value, dict):
            return {name: corrupt_value(inner) for name, inner in value.items()}
        return [corrupt_value(inner) for inner in value] if isinstance(value, list) else value

    failures = 0
    for _ in range(150):
        mock_server.queue_replies(
            build_sse_response(*(corrupt_value(event) for event in rng.sample(events, 4)), "[DONE]")
        )
        try:
            _, finish = client.ask(mock_server.build_settings(provider))
            assert all(isinstance(part, str) for call in finish.calls for part in vars(call).values())
        except Eli5Error as failure:
            failures += 1
            assert failure.status == 502
    assert 0 < failures < 150


INLINE_CALL = '{"name": "grep", "arguments": {"n": 1}}'


@pytest.mark.parametrize(
    ("content", "call_count"),
    [
        (INLINE_CALL, 1),
        (f"```json\n{INLINE_CALL}\n```", 1),
        (f"<tool_call>\n{INLINE_CALL}\n</tool_call>\n<tool_call>{INLINE_CALL}</tool_call>", 2),
        (f"<|tool_call|>[{INLINE_CALL.replace('arguments', 'parameters')}]", 1),
        (INLINE_CALL.replace("grep", "Ann"), 0),
        (f"{INLINE_CALL} is a call.", 0),
        ("```python\nx = 1\n```", 0),
        ("[", 0),
    ],
)
@pytest.mark.parametrize("may_call", [True, False])
def test_json_in_content_is_a_call_only_if_it_names_a_tool(
    mock_server, client, content, call_count, may_call
):
    mock_server.queue_replies(
        build_sse_response(*(build_delta(content=character) for character in content), build_delta("stop"))
    )
    text, finish = client.ask(
        mock_server.build_settings(),
        replace(PROMPT, tools=[Tool("grep", "Searches.", {})], may_call=may_call),
    )
    assert text == ("" if call_count else content)
    assert [(call.name, call.arguments) for call in finish.calls] == [("grep", '{"n": 1}')] * call_count
