"""Mask everything that is sent to a model."""

from dataclasses import replace

from ..masking.masker import Masker
from ..models.interface import Message, Prompt


def mask_message(message: Message, masker: Masker) -> Message:
    # Truncation in the browser can split a surrogate pair, which providers reject.
    return replace(message, text=masker(message.text).encode(errors="replace").decode())


def mask_prompt(prompt: Prompt, masker: Masker) -> Prompt:
    return replace(prompt, messages=[mask_message(message, masker) for message in prompt.messages])
