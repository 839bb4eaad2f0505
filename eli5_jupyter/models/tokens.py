"""Token counts estimated without a tokenizer."""

import json

from .interface import Prompt

_TOKENS_PER_MESSAGE = 8
_TOKENS_PER_IMAGE = 1000


def estimate_tokens(text: str) -> int:
    """Return a high estimate for `text`: one token per digit and one per three other UTF-8 bytes."""
    digit_count = sum(map(text.count, "0123456789"))
    return (len(text.encode(errors="replace")) - digit_count) // 3 + digit_count


def estimate_prompt_tokens(prompt: Prompt) -> int:
    """Return a high estimate of the input tokens of `prompt`, including its tools and images."""
    texts = [prompt.system, *(tool.description + json.dumps(tool.parameters) for tool in prompt.tools)]
    for message in prompt.messages:
        texts += [message.text, *(call.arguments for call in message.calls)]
    image_count = sum(len(message.images) for message in prompt.messages)
    text_tokens = sum(estimate_tokens(text) + _TOKENS_PER_MESSAGE for text in texts)
    return text_tokens + image_count * _TOKENS_PER_IMAGE
