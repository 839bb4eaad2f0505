"""Split text into the segments that a model translates and the parts that are copied unchanged."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count

from .formulas import match_formula
from .markdown import fence_code

_MAX_SEGMENT_CHARS = 500  # a longer paragraph is split between sentences
_PROTECTED = re.compile(
    r"""(?P<fence>`{3,}|~{3,})[^\n`]*\n(?s:.*?)(?:(?P=fence)|\Z)
      | (?<!`)(?P<ticks>`++)[^\n]+?(?<!`)(?P=ticks)(?!`)
      | (?P<formula>\$|\\[(\[])
      | \[MASKED\] | \[…[^\]\n]*…\] | </?[A-Za-z][^<>\n]*>
      | (?<=\]\()[^\s()]+(?:\([^\s()]*\))?(?=\))                            # a link's destination
      | \b[a-z][a-z0-9+]*://[!#-&*-;=?-Z_a-z~]*[\w/=]                       # a URL
      | \b[\w.+-]+@[\w-]+(?:\.[\w-]+)+
      | \b[A-Za-z]:\\[\w\\.-]*\w
      | (?<![\w.~/-])(?:[\w.~-]*/)+(?u:[\w.-]+?)\.[A-Za-z]\w*(?:\.\w+)*     # a path with an extension
      | (?<![\w.~/-])(?:(?:~|\.\.?)?(?:/[\w.-]*\w)+/? | (?:[\w.-]+/)+(?!\w) | (?:[\w.-]+/){2,}[\w-]+)
      | (?<!\w)'[^'\s]+'(?!\w)
      | \b[A-Za-z_][\w.]*\((?!s\))(?:[^()\n]|\([^()\n]*\))*\)               # a call
      | \b(?!e\.g\b|i\.e\b)[A-Za-z_][\w-]*(?:\.[a-z_]\w+)+                  # an attribute or a filename
      | \b[A-Za-z0-9]*_\w*[A-Za-z0-9]_*\b(?<!_) | \b[A-Z][a-z]+(?:[A-Z][a-z]+)+\b
    """,
    re.VERBOSE | re.ASCII,
)
_REVEALABLE = re.compile(r"[^\n\\$]{1,40}")
_BLOCK_PREFIX = re.compile(r"\s*(?:(?:[-*+]|\d+[.)]|#{1,6})\s+(?:\[[ x]\]\s+)?|>\s*)*")
_SOFT_LINE_BREAK = re.compile(r"(?<=[a-z,]) ?\n(?=[a-z]+ [a-z])")
_SENTENCE_GROUP = re.compile(rf".{{1,{_MAX_SEGMENT_CHARS}}}(?:\Z|[.!?](?=\s)|[。！？])|.+")
_LETTERS = re.compile(r"[^\W\d_]{2}|[\u4e00-\u9fff]")
# Strings are matched so that a `#` inside one does not start a comment.
_CODE_TEXT = re.compile(
    r"""(?P<quotes>\"{3}|'{3})(?P<docstring>(?s:.*?))(?P=quotes)
      | (?P<quote>["'])(?P<string>(?:\\.|[^\\\n])*?)(?P=quote) | \#+(?P<comment>[^\n]*)""",
    re.VERBOSE,
)
_CODE_SYNTAX = re.compile(r"[=(\[]|^\s*(?:import|from|return)\s", re.MULTILINE)


@dataclass(frozen=True)
class Segment:
    """One line of prose. `text` contains the keys of `originals`, which are `prefix` and a number."""

    text: str
    prefix: str
    originals: Mapping[str, str]
    revealed: tuple[str, ...] = ()  # protected texts that `text` contains instead of their placeholders

    def list_attempts(self) -> list[Segment]:
        """Return the forms of this segment to translate, in order, until a translation `is_faithful`.

        A small model swaps placeholders whose content it cannot see, so it first gets the short originals.
        """
        revealed = {key: text for key, text in self.originals.items() if _REVEALABLE.fullmatch(text)}
        if len(self.originals) < 2 or not revealed:
            return [self]
        text = re.sub(rf"{self.prefix}\d+", lambda match: revealed.get(match[0], match[0]), self.text)
        originals = {key: original for key, original in self.originals.items() if key not in revealed}
        return [Segment(text, self.prefix, originals, tuple(revealed.values())), self]

    def is_faithful(self, translation: str) -> bool:
        """Return whether `translation` contains each of `revealed` unchanged, as often as `text` does."""
        patterns = [re.compile(rf"(?<!\w){re.escape(text)}(?!\w)", re.ASCII) for text in self.revealed]
        restored, source = self.restore(translation), self.restore(self.text)
        return all(
            len(pattern.findall(restored)) >= max(1, len(pattern.findall(source))) for pattern in patterns
        )

    def restore(self, translation: str, is_final: bool = True) -> str:
        """Return `translation` with each placeholder replaced by its original.

        Unless `is_final`, withhold a possibly incomplete placeholder at the end, so that the result only
        grows as `translation` does. If `is_final`, append the originals that the model omitted.
        """
        text = translation.strip().partition("\n")[0].rstrip()
        if not is_final:
            text = re.sub(rf"(?:{self.prefix[0]}+\d*)\Z", "", text, flags=re.IGNORECASE)
        missing = dict(self.originals)

        def replace_placeholder(match: re.Match[str]) -> str:
            missing.pop(match[0].upper(), None)
            return self.originals.get(match[0].upper(), match[0])

        text = re.sub(rf"{self.prefix}\d+", replace_placeholder, text, flags=re.IGNORECASE)
        return f"{text} ({', '.join(missing.values())})" if is_final and missing else text


def split_translation_source(text: str, code_language: str = "") -> list[str | Segment]:
    """Return the parts of `text` in order. With `code_language`, only comments and docstrings are prose."""
    if not code_language or not ("#" in text or '"""' in text or _CODE_SYNTAX.search(text)):
        return _split_prose(text)
    matches = list(_CODE_TEXT.finditer(text))
    spans = [match.span(group) for match in matches for group in ("docstring", "comment") if match[group]]
    # Without comments, the user can only mean the messages in string literals.
    spans = spans or [match.span("string") for match in matches if " " in (match["string"] or "")]
    opening_fence, closing_fence = fence_code(text, code_language).split("\n")[:: text.count("\n") + 2]
    parts: list[str | Segment] = [f"{opening_fence}\n"]
    offset = 0
    for start, end in spans:
        parts += [text[offset:start], *_split_prose(text[start:end])]
        offset = end
    return [*parts, f"{text[offset:]}\n{closing_fence}"]


def _split_prose(text: str) -> list[str | Segment]:
    prefix = next("X" * n for n in count(1) if not re.search(rf"X{{{n}}}\d", text, re.IGNORECASE))
    protected_text, originals = _insert_placeholders(text, prefix)
    placeholder = re.compile(rf"{prefix}\d+")
    parts: list[str | Segment] = []
    for fragment, is_prose in _split_layout(_SOFT_LINE_BREAK.sub(" ", protected_text)):
        if is_prose and _LETTERS.search(placeholder.sub(" ", fragment)):
            keys = placeholder.findall(fragment)
            parts.append(Segment(fragment, prefix, {key: originals[key] for key in keys}))
        elif fragment:
            parts.append(placeholder.sub(lambda match: originals[match[0]], fragment))
    return parts


def _insert_placeholders(text: str, prefix: str) -> tuple[str, dict[str, str]]:
    """Return `text` with placeholders for code, paths, URLs and formulas, and the text of each one."""
    fragments, originals, offset = [], dict[str, str](), 0
    while match := _PROTECTED.search(text, offset):
        start, end = match.span()
        if match["formula"]:
            if not (formula := match_formula(text, start)):
                fragments.append(text[offset:end])
                offset = end
                continue
            end = formula.end()
        while text[end : end + 1].isdigit():  # a digit would extend the placeholder's number
            end += 1
        key = f"{prefix}{len(originals) + 1}"
        originals[key] = text[start:end]
        fragments += [text[offset:start], key]
        offset = end
    return "".join(fragments) + text[offset:], originals


def _split_layout(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each fragment of `text` and whether it is content, as opposed to markers or whitespace."""
    for line in text.splitlines(keepends=True):
        prefix_match = _BLOCK_PREFIX.match(line)
        assert prefix_match
        yield prefix_match[0], False
        content = line[prefix_match.end() :]
        separator = r"(\s*\|\s*|\s+\Z)" if content.startswith("|") else r"(\s+\Z)"
        for index, fragment in enumerate(re.split(separator, content)):
            if index % 2:
                yield fragment, False
                continue
            for sentences in _SENTENCE_GROUP.findall(fragment):
                yield sentences.removesuffix(sentences.lstrip()), False
                yield sentences.lstrip(), True
