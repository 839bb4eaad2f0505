"""Request bodies match the official SDKs."""

from collections.abc import Iterator
from dataclasses import replace

import pytest
from pydantic import TypeAdapter
lazy from anthropic.types.message_create_params import MessageCreateParamsStreaming as MessageParams
lazy from openai.types.chat.completion_create_params import (
    CompletionCreateParamsStreaming as CompletionParams,
)
lazy from openai.types.responses.response_create_params import ResponseCreateParamsStreaming as ResponseParams

from eli5_jupyter.models.interface import Image, Message, Prompt, Tool
from tests.models.mock_server import (
    KEY,
    build_anthropic_end,
    build_block_events,
    build_delta,
    build_error_response,
    build_hello_response,
    build_sse_response,
)

GREP = Tool("grep", "Searches.", {"type": "object", "properties": {"pattern": {"type": "string"}}})
IMAGE = Message("user", "What is this?", images=[Image("image/png", "aGk=")])
FIRST_PROMPT = Prompt("Be plain.", [IMAGE], 100, [GREP])
SIGNATURE = {"google": {"thought_signature": "sig"}}
REASONING_ITEM = {"type": "reasoning", "id": "r", "summary": [], "encrypted_content": "sealed"}
CALL = {"id": "a", "function": {"name": "grep", "arguments": '{"pattern": "x"}'}}
TOOL_CALL_RESPONSES = {
    "openai": build_sse_response(
        {"type": "response.output_item.done", "item": REASONING_ITEM},
        {
            "type": "response.output_item.done",
            "item": {"type": "function_call", "call_id": "a", **CALL["function"]},
        },
        {"type": "response.completed", "response": {}},
    ),
    "anthropic": build_sse_response(
        *build_block_events(
            0,
            {"type": "thinking", "thinking": ""},
            {"thinking": "h"},
            {"thinking": "m"},
            {"signature": "sig"},
        ),
        *build_block_events(1, {"type": "text", "text": ""}),
        *build_block_events(
            2, {"type": "tool_use", "id": "a", "name": "grep"}, {"partial_json": '{"pattern": "x"}'}
        ),
        *build_block_events(3, {"type": "tool_use", "id": "b", "name": "grep"}),
        *build_anthropic_end("tool_use"),
    ),
    "gemini": build_sse_response(
        build_delta(tool_calls=[CALL]), build_delta(tool_calls=[{"extra_content": SIGNATURE}]), "[DONE]"
    ),
    "deepseek": build_sse_response(
        build_delta(reasoning_content="h"), build_delta(reasoning_content="m", tool_calls=[CALL]), "[DONE]"
    ),
    "openrouter": build_sse_response(
        *(
            build_delta(reasoning_details=[{"type": "reasoning.text", "index": 0, "text": text}])
            for text in "hm"
        ),
        build_delta(
            reasoning_details=[{"type": "reasoning.text", "index": 0, "signature": "sig"}], tool_calls=[CALL]
        ),
        "[DONE]",
    ),
}
TOOL_CALL_RESPONSES["azure"] = TOOL_CALL_RESPONSES["openai"]


def run_tool_round(mock_server, client, provider, **values):
    """Run a tool call and its follow-up request, and return both request bodies."""
    mock_server.queue_replies(
        TOOL_CALL_RESPONSES.get(provider, build_sse_response(build_delta(tool_calls=[CALL]), "[DONE]")),
        build_hello_response(provider),
    )
    settings = mock_server.build_settings(provider, **values)
    text, finish = client.ask(settings, FIRST_PROMPT)
    turn = Message("assistant", text, calls=finish.calls, opaque=finish.opaque)
    results = [Message("tool", "found", call_id=call.id) for call in finish.calls]
    history = [Message("user", "Earlier."), Message("assistant", "Yes.")]
    client.ask(settings, replace(FIRST_PROMPT, messages=[*history, IMAGE, turn, *results], may_call=False))
    return mock_server.bodies


def get_sdk_type(provider):
    params_types = {"openai": ResponseParams, "azure": ResponseParams, "anthropic": MessageParams}
    return TypeAdapter(params_types.get(provider, CompletionParams))


def validate_body(adapter, body):
    """Return `body` without the fields that the SDK does not define. Lists are validated on iteration."""

    def materialize(value):
        if isinstance(value, dict):
            return {name: materialize(inner) for name, inner in value.items()}
        return [materialize(inner) for inner in value] if isinstance(value, list | Iterator) else value

    return materialize(adapter.validate_python(body))


@pytest.mark.parametrize("provider", ["openai", "anthropic", "azure", "ollama", "openai-compatible"])
@pytest.mark.parametrize("effort", ["", "high"])
def test_requests_validate_against_official_sdk_types(mock_server, client, provider, effort):
    adapter = get_sdk_type(provider)
    for body in run_tool_round(mock_server, client, provider, reasoning_effort=effort):
        assert validate_body(adapter, body) == body
        assert validate_body(adapter, body | {"invented": 1}) == body
        with pytest.raises(ValueError, match="validation error"):
            validate_body(adapter, body | {"tools": [{"type": "function"}]})


def test_responses_are_not_stored_and_reasoning_is_replayed(mock_server, client):
    first, second = run_tool_round(mock_server, client, "openai")
    assert first["store"] is second["store"] is False
    assert first["include"] == ["reasoning.encrypted_content"]
    assert second["input"][-3] == REASONING_ITEM


def test_anthropic_thinking_is_replayed_after_identical_prefix(mock_server, client):
    first, second = run_tool_round(mock_server, client, "anthropic")
    *_, turn, results = second["messages"]
    assert turn["content"][0] == {"type": "thinking", "thinking": "hm", "signature": "sig"}
    assert [part.get("input") for part in turn["content"]] == [None, {"pattern": "x"}, {}]
    assert [part["tool_use_id"] for part in results["content"]] == ["a", "b"]
    assert (second["system"], second["tools"]) == (first["system"], first["tools"])
    assert second["tool_choice"] == {"type": "none"}
    assert first["cache_control"] == {"type": "ephemeral"}


@pytest.mark.parametrize("provider", ["anthropic", "openrouter"])
def test_shared_prefix_has_cache_control_unless_rejected(mock_server, client, provider):
    turns = [Message("user", "The notebook."), Message("assistant", "Read."), Message("user", "Why?")]
    mock_server.queue_replies(
        build_error_response(400, "cache_control: Extra inputs are not permitted"),
        build_hello_response(provider),
    )
    client.ask(mock_server.build_settings(provider), Prompt("Be plain.", turns, 100))
    marked, plain = mock_server.bodies
    assert marked["messages"][-3]["content"][0]["cache_control"] == {"type": "ephemeral"}
    assert "cache_control" not in str(plain)


def test_gemini_signature_is_replayed(mock_server, client):
    assert (
        run_tool_round(mock_server, client, "gemini")[1]["messages"][-2]["tool_calls"][0]["extra_content"]
        == SIGNATURE
    )


def test_deepseek_gets_reasoning_on_every_assistant_turn(mock_server, client):
    messages = run_tool_round(mock_server, client, "deepseek")[1]["messages"]
    assert [m["reasoning_content"] for m in messages if m["role"] == "assistant"] == ["", "hm"]


def test_openrouter_reasoning_is_replayed_as_one_block(mock_server, client):
    details = run_tool_round(mock_server, client, "openrouter")[1]["messages"][-2]["reasoning_details"]
    assert details == [{"type": "reasoning.text", "index": 0, "text": "hm", "signature": "sig"}]


def test_ollama_is_not_offered_tools_that_it_must_not_call(mock_server, client):
    assert ["tools" in body for body in run_tool_round(mock_server, client, "ollama")] == [True, False]


@pytest.mark.parametrize(
    ("provider", "model", "expected"),
    [
        ("openai", "", {"model": "gpt-6-luna", "reasoning": {"effort": "none"}, "max_output_tokens": 100}),
        ("openai", "gpt-6.1-sol", {"reasoning": {"effort": "low"}, "max_output_tokens": 4196}),
        ("anthropic", "", {"thinking": {"type": "disabled"}, "max_tokens": 100}),
        ("anthropic", "claude-opus-5-5", {"output_config": {"effort": "low"}, "max_tokens": 4196}),
        ("azure", "mine", {"reasoning": {"effort": "none"}, "max_output_tokens": 100}),
        ("gemini", "", {"reasoning_effort": "minimal", "max_tokens": 4196}),
        ("gemini", "gemini-3.8-flash", {"reasoning_effort": "low"}),
        ("anthropic", "claude-fable-5", {"output_config": {"effort": "low"}}),
        ("deepseek", "", {"thinking": {"type": "disabled"}, "max_tokens": 100}),
        ("openrouter", "", {"reasoning": {"effort": "none"}, "max_completion_tokens": 100}),
        ("ollama", "qwen3", {"reasoning_effort": "none", "max_tokens": 100}),
    ],
)
def test_reasoning_is_disabled_or_has_token_budget(mock_server, client, provider, model, expected):
    mock_server.queue_replies(build_hello_response(provider))
    client.ask(mock_server.build_settings(provider, model=model))
    (request,) = mock_server.requests
    assert request.body.items() >= expected.items()
    assert "temperature" not in request.body
    assert request.headers.get("api-key" if provider == "azure" else "authorization").endswith(KEY)
