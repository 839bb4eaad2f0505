"""Provider errors: their messages, retries and effects on capabilities."""

import time
from dataclasses import replace
from email.utils import formatdate

import pytest

from eli5_jupyter.errors import Eli5Error
from eli5_jupyter.models.interface import CapabilityChangedError, Image, Message, Tool
from tests.models.mock_server import (
    KEY,
    PROMPT,
    RawResponse,
    build_anthropic_end,
    build_delta,
    build_error_response,
    build_hello_response,
    build_json_response,
    build_sse_response,
)
from tests.support.server import find_free_port

OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
# Provider, response, expected request count and expected message.
FAILURES = [
    (
        "openai",
        build_error_response(401, f"Incorrect API key provided: {KEY}."),
        1,
        "not accept the key. Check OPENAI_API_KEY",
    ),
    (
        "openai",
        build_error_response(401, f"Incorrect API key: {KEY[:4]}****{KEY[-4:]}"),
        1,
        "not accept the key",
    ),
    (
        "gemini",
        build_json_response([{"error": {"message": "Please pass a valid API key"}}], 400),
        1,
        "not accept the key",
    ),
    ("openai", build_error_response(429, "Over quota.", type="insufficient_quota"), 1, "used up. Add credit"),
    ("anthropic", build_error_response(400, "Your credit balance is too low."), 1, "used up. Add credit"),
    (
        "anthropic",
        build_error_response(400, "You have reached your specified API usage limits"),
        1,
        "used up",
    ),
    (
        "anthropic",
        build_error_response(400, "anthropic-workspace-id is required"),
        1,
        "ANTHROPIC_CUSTOM_HEADERS",
    ),
    ("anthropic", build_sse_response({"type": "error", "error": {"type": "timeout_error"}}), 3, "status 504"),
    (
        "gemini",
        build_error_response(429, "Exceeded your quota.", details=[{"retryDelay": "41s"}]),
        1,
        "rate limiting",
    ),
    ("deepseek", build_error_response(402, "Pay."), 1, "used up. Add credit"),
    (
        "openai-compatible",
        build_error_response(429, "Class budget spent: ask Ms Li."),
        1,
        "used up.*ask Ms Li",
    ),
    (
        "openai-compatible",
        build_json_response({"detail": "Closed during exams."}, 403),
        1,
        "not allow.*during exams",
    ),
    (
        "openai",
        build_error_response(404, "No such thing.", code="model_not_found"),
        1,
        "no model called m. Check its name",
    ),
    ("anthropic", build_error_response(404, "model: m", type="not_found_error"), 1, "no model called m"),
    ("ollama", build_error_response(404, "model 'm' not found"), 1, "ollama pull m"),
    ("ollama", RawResponse([b"404 page not found"], 404), 1, "Check base_url"),
    ("openai", build_error_response(429, "Rate limit reached. See billing."), 3, "rate limiting.*Wait"),
    ("openai", build_error_response(429, "Later.", retry_after="3600"), 1, "rate limiting.*Wait"),
    (
        "openai",
        build_error_response(429, "Later.", retry_after=formatdate(time.time() + 9999)),
        1,
        "rate limiting",
    ),
    ("openai", build_error_response(429, "Later.", retry_after="soon: maybe"), 3, "rate limiting"),
    ("anthropic", build_json_response(OVERLOADED, 529), 3, "overloaded. Try again"),
    ("anthropic", build_sse_response(OVERLOADED), 3, "overloaded. Try again"),
    ("deepseek", build_sse_response(build_delta("insufficient_system_resource")), 3, "overloaded"),
    ("openai", build_json_response({}, 500, x_should_retry="false"), 1, "failed with status 500"),
    (
        "openai",
        build_json_response({}, 400, x_should_retry="true", retry_after_ms="1"),
        3,
        "failed with status 400",
    ),
    (
        "openrouter",
        RawResponse([b"<html>Bad gateway</html>"], 502),
        3,
        r"status 502\. Try again, or choose another model\.$",
    ),
    (
        "openrouter",
        build_sse_response(build_delta("length"), {"error": {"code": 400, "message": "Late news"}}),
        1,
        "Late news",
    ),
    ("openai", build_sse_response({"type": "error", "code": "odd", "message": "Flat"}), 1, "Flat"),
    ("azure", build_error_response(400, "Filtered.", code="content_filter"), 1, "refused to answer.*reword"),
    (
        "gemini",
        build_sse_response(build_delta(refusal="I cannot."), build_delta("stop")),
        1,
        "refused to answer.*I cannot",
    ),
    ("anthropic", build_sse_response(*build_anthropic_end("refusal")), 1, "refused to answer"),
    (
        "openai",
        build_error_response(400, "Too much.", code="context_length_exceeded"),
        1,
        "too long for m. Highlight less",
    ),
    ("openai-compatible", RawResponse([]), 3, "broke off"),
    (
        "openai-compatible",
        RawResponse([b"<html>Log in</html>"], 200, {"content-type": "text/html"}),
        1,
        "not a model's",
    ),
    ("openai-compatible", RawResponse([b"data: \xff\x00junk\n\n"]), 1, "not a model's"),
    ("openai-compatible", RawResponse([b"x" * 1_000_000] * 40), 1, "exceeds 32000000 bytes"),
]


@pytest.mark.parametrize(
    ("provider", "reply", "request_count", "message"), FAILURES, ids=[row[3] for row in FAILURES]
)
def test_error_message_and_request_count(mock_server, client, provider, reply, request_count, message):
    mock_server.queue_replies(reply)
    with pytest.raises(Eli5Error, match=message) as raised:
        client.ask(mock_server.build_settings(provider))
    assert raised.value.status == 502
    assert len(raised.value.message) < 200
    assert KEY[-4:] not in raised.value.message
    assert len(mock_server.bodies) == request_count


def test_locked_settings_refer_user_to_administrator(mock_server, client):
    mock_server.queue_replies(build_error_response(402, "See Ms Li."), build_error_response(503, "Busy."))
    for message in (r"used up\. Ask your administrator\. \(See Ms Li", r"overloaded\. Try again"):
        with pytest.raises(Eli5Error, match=message):
            client.ask(mock_server.build_settings(locked=True))


def test_unreachable_provider_error_omits_credentials(mock_server, client):
    host_and_path = f"127.0.0.1:{find_free_port()}/v1"
    with pytest.raises(
        Eli5Error, match=f"not be reached at http://{host_and_path}. Check that it is running"
    ):
        client.ask(mock_server.build_settings(base_url=f"http://ann:hunter22@{host_and_path}?token=abc"))


def test_retry_honors_retry_after(mock_server, client):
    mock_server.queue_replies(
        build_error_response(429, "Wait.", retry_after="0.3"),
        RawResponse([None]),
        build_hello_response("ollama"),
    )
    start_time = time.monotonic()
    assert client.ask(mock_server.build_settings())[0] == "Hello"
    assert time.monotonic() - start_time >= 0.3


@pytest.mark.parametrize(
    ("provider", "error_text", "removed_field", "new_fields"),
    [
        ("azure", "Unsupported value: 'temperature' does not support 0.5", "temperature", {}),
        ("anthropic", "`temperature` may only be 1 when thinking is enabled", "temperature", {}),
        ("ollama", "Unrecognized request argument: stream_options", "stream_options", {}),
        (
            "ollama",
            "Unrecognized request argument: reasoning_effort",
            "reasoning_effort",
            {"max_tokens": 100},
        ),
        ("openai", "Unsupported parameter: 'reasoning.effort'", "reasoning", {}),
        ("ollama", "'max_tokens' is not supported", "max_tokens", {"max_completion_tokens": 100}),
        (
            "ollama",
            "reasoning_effort 'none' is not one of 'minimal', 'low'",
            "",
            {"reasoning_effort": "minimal"},
        ),
        (
            "openrouter",
            "Reasoning is mandatory here",
            "",
            {"reasoning": {"effort": "low"}, "max_completion_tokens": 4196},
        ),
        ("anthropic", "thinking: use between_tools", "", {"thinking": {"type": "between_tools"}}),
        ("anthropic", "thinking cannot be disabled", "thinking", {"output_config": {"effort": "low"}}),
    ],
)
def test_rejected_option_is_changed_permanently(
    mock_server, client, provider, error_text, removed_field, new_fields
):
    mock_server.queue_replies(build_error_response(400, error_text), build_hello_response(provider))
    for _ in range(2):
        assert client.ask(mock_server.build_settings(provider, temperature=0.5))[0] == "Hello"
    rejected, second, third = mock_server.bodies
    assert second == third
    assert second.items() >= new_fields.items()
    assert rejected.keys() - second.keys() == {removed_field} - {""}


def test_option_retries_are_bounded(mock_server, client):
    mock_server.queue_replies(
        build_error_response(
            400, "max_tokens, max_completion_tokens and reasoning none or low are not supported"
        )
    )
    with pytest.raises(Eli5Error):
        client.ask(mock_server.build_settings())
    assert len(mock_server.bodies) <= 5


def test_exhausted_token_limit_adds_reasoning_budget(mock_server, client):
    mock_server.queue_replies(
        build_sse_response(build_delta(reasoning="hm"), build_delta("length")), build_hello_response("ollama")
    )
    assert client.ask(mock_server.build_settings())[0] == "Hello"
    assert [body["max_tokens"] for body in mock_server.bodies] == [100, 4196]


LARGE_PROMPT = replace(
    PROMPT,
    messages=[Message("user", "word " * 8000, [Image("image/png", "aGk=")])],
    tools=[Tool("t", "T.", {})],
)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (build_error_response(400, "library/m does not support tools"), {"tools": False, "images": True}),
        (
            build_error_response(400, '"auto" tool choice requires --enable-auto-tool-choice'),
            {"tools": False},
        ),
        (
            build_error_response(500, "image input is not supported - hint: provide the mmproj"),
            {"images": False, "tools": True},
        ),
        (build_error_response(400, "At most 0 image(s) may be provided in one prompt"), {"images": False}),
        (build_error_response(400, "unknown variant `image_url`, expected `text`"), {"images": False}),
        (
            build_error_response(
                400, "This model's maximum context length is 8,192 tokens. Lower max_tokens."
            ),
            {"context_window": 8192},
        ),
        (
            build_error_response(400, "prompt is too long: 9000 tokens > 5000 maximum"),
            {"context_window": 5000},
        ),
        (
            build_error_response(500, "it exceeds the available context size", n_ctx=2048),
            {"context_window": 2048},
        ),
        (build_error_response(400, "Too much.", code="context_length_exceeded"), {"context_window": 9640}),
    ],
)
def test_rejected_prompt_updates_capabilities(mock_server, client, reply, expected):
    mock_server.queue_replies(reply)
    with pytest.raises(CapabilityChangedError):
        client.ask(mock_server.build_settings(), LARGE_PROMPT)
    assert vars(client.get_capabilities(mock_server.build_settings())).items() >= expected.items()
    assert (
        not vars(client.get_capabilities(mock_server.build_settings(model="another"))).items()
        >= expected.items()
    )


def test_rejected_system_role_is_merged_into_first_user_message(mock_server, client):
    mock_server.queue_replies(
        build_error_response(400, "System role not supported"), build_hello_response("ollama")
    )
    for _ in range(2):
        assert client.ask(mock_server.build_settings())[0] == "Hello"
    merged = [{"role": "user", "content": "Be plain.\n\nWhat is a mean?"}]
    assert [body["messages"] == merged for body in mock_server.bodies] == [False, True, True]
