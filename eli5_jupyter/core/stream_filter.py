"""Remove a model's reasoning from its streamed text."""

import re

_TAG_NAMES = ("think", "thinking", "reasoning", "thought")
_TAG = re.compile(rf"<(/?)({'|'.join(_TAG_NAMES)})>", re.IGNORECASE)
_TAG_PREFIXES = frozenset(
    f"<{slash}{name}>"[:length]
    for name in _TAG_NAMES
    for slash in ("", "/")
    for length in range(1, len(slash + name) + 2)
)
_MAX_TAG_CHARS = len("</reasoning>")
_BACKTICKS = re.compile("`+")
# A tag with these characters before and after it is mentioned in a sentence, and delimits nothing.
_CHARS_BEFORE_MENTION = frozenset(" \t\"'“‘「(（*_:：")
_CHARS_AFTER_MENTION = frozenset(" \t\"'”’」)）*_.,;:。，")
# How a model starts when it announces a tool call although the prompt forbids that.
_PREAMBLE_PREFIXES = ("let me ", "let's ", "i'll ", "i’ll ", "i will ", "i need to ", "让我", "我先", "我来")
_MAX_PREAMBLE_CHARS = 300


class StreamFilter:
    """Removes tagged reasoning, however it is split into chunks, and leading whitespace. Runs in linear time.

    Args:
        may_call_tools: Buffer a start that resembles a tool call's preamble, which would be withdrawn.
        starts_in_reasoning: Buffer text until `</think>`, for a model that omits the opening tag.
    """

    def __init__(self, may_call_tools: bool = False, starts_in_reasoning: bool = False) -> None:
        self.has_unopened_reasoning = False  # the stream had a closing tag without an opening one
        self._may_call_tools = may_call_tools
        self._unparsed = ""  # a possible tag at the end of the last chunk
        self._open_tag_name = "think" if starts_in_reasoning else ""
        self._reasoning: list[str] = []  # since the opening tag, inclusive
        self._has_implicit_opening_tag = starts_in_reasoning
        self._has_seen_tag = False
        self._is_in_code = False
        self._last_char = ""  # of the visible text
        self._buffer: list[str] = []  # visible text that has not been returned
        self._has_returned_text = False
        self._needs_reset = False

    def feed(self, chunk: str) -> str:
        """Return the text that became visible. Call `take_reset` before displaying it."""
        self._parse(self._unparsed + chunk, is_final=False)
        if self._may_call_tools and not self._has_returned_text and self._resembles_preamble():
            return ""
        return self._flush()

    def finish(self, is_truncated: bool = False) -> str:
        """Return the remaining text, after the model has finished without a tool call."""
        self._parse(self._unparsed, is_final=True)
        unclosed_text = "".join(self._reasoning)
        # A leading tag that is never closed starts reasoning, unless the sentence is about the tag.
        is_literal = self._has_implicit_opening_tag or unclosed_text.partition(">")[2].startswith(" ")
        if self._last_char or (is_literal and not is_truncated):
            self._append_visible(unclosed_text)
        return self._flush()

    def take_reset(self) -> bool:
        """Return, once, whether the text returned before the last call proved to be reasoning."""
        needs_reset, self._needs_reset = self._needs_reset, False
        return needs_reset

    def _parse(self, text: str, is_final: bool) -> None:
        end = len(text)
        if not is_final and (start := text.rfind("<", max(0, end - _MAX_TAG_CHARS))) >= 0:
            # Classifying a closing tag outside reasoning requires the next character.
            is_unopened = not self._open_tag_name and text[start:].lower() == "</think>"
            if is_unopened or text[start:].lower() in _TAG_PREFIXES:
                end = start
        self._unparsed, index = text[end:], 0
        for tag in _TAG.finditer(text, 0, end):
            self._append(text[index : tag.start()])
            self._handle_tag(tag, next_char=text[tag.end() : tag.end() + 1])
            index = tag.end()
        self._append(text[index:end])

    def _handle_tag(self, tag: re.Match[str], next_char: str) -> None:
        is_closing, name = bool(tag[1]), tag[2].lower()
        follows_prose = self._last_char in _CHARS_BEFORE_MENTION
        if self._open_tag_name:
            if is_closing and name == self._open_tag_name:
                self.has_unopened_reasoning |= self._has_implicit_opening_tag
                self._open_tag_name, self._reasoning, self._has_implicit_opening_tag = "", [], False
            else:
                self._append(tag[0])
        elif not (is_closing or self._is_in_code or follows_prose):
            self._open_tag_name, self._reasoning = name, [tag[0]]
        elif (
            is_closing
            and name == "think"
            and not (self._has_seen_tag or self._is_in_code)
            and not (follows_prose and next_char in _CHARS_AFTER_MENTION)
        ):
            self.has_unopened_reasoning, self._needs_reset = True, self._has_returned_text
            self._buffer, self._last_char, self._has_returned_text = [], "", False
        else:
            self._append(tag[0])
            self._has_seen_tag |= not is_closing
            return
        self._has_seen_tag = True

    def _append(self, text: str) -> None:
        if self._open_tag_name:
            self._reasoning.append(text)
        else:
            self._append_visible(text)

    def _append_visible(self, text: str) -> None:
        if text := text if self._last_char else text.lstrip():
            # Each run of backticks opens or closes code. A run may continue from the last chunk.
            run_count = len(_BACKTICKS.findall(text)) - (self._last_char == text[0] == "`")
            self._is_in_code ^= run_count % 2 == 1
            self._last_char = text[-1]
            self._buffer.append(text)

    def _flush(self) -> str:
        text, self._buffer = "".join(self._buffer), []
        self._has_returned_text |= bool(text)
        return text

    def _resembles_preamble(self) -> bool:
        text = "".join(self._buffer).lower()
        return len(text) < _MAX_PREAMBLE_CHARS and any(
            text.startswith(prefix) or prefix.startswith(text) for prefix in _PREAMBLE_PREFIXES
        )
