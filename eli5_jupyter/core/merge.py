"""Build the Markdown cell that "Merge back" inserts."""

import re
from dataclasses import dataclass
from itertools import compress, groupby, pairwise

lazy from markdown_it.token import Token

from .markdown import escape_markdown, fence_code, get_language, is_code, parse_blocks, split_lines

OMISSION_MARKER = "*[…]*"
_MAX_QUOTE_CHARS = 600
_MAX_LIST_ITEMS = 3
_MAX_LABEL_CHARS = 200
_PLAIN_TEXT = re.compile(r"(?!\d+[.)] )[^\W_](?:[^\W_]|[ ,.:;'\"()?=%…，。-])*")
# Phrases in the sentence that introduces a code block, or in a comment on its first line.
_CODE_LABEL = re.compile(
    r"""(?P<faulty>\b(?:instead\ of|(?:do\ not|don't|never)\ \w+|wrong|incorrect|faulty|buggy
            |broken|fail(?:s|ed|ing)|raises|original
            |currently|you\ (?:wrote|have)|(?:problem|bug|error|mistake)\ is|(?:before|bad|replace)(?=\W*$)
            |(?:change|replace)\ this(?:\ line)?(?=\W*$))\b|错误|有误|原来|原代码|出错|报错|问题出?在|❌)
      | (?P<corrected>\b(?:fix(?:ed)?|correct(?:ed|ion)?|instead|should|use|try|write|becomes|solution
            |(?:after|with|to|good|right)(?=\W*$))\b|改|修正|修复|正确|应该|换成|✅)""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass
class _Block:
    """A top-level block or list item, which spans the lines from `start` up to `end`."""

    token: Token
    start: int
    end: int


def build_merged_markdown(quote: str, answer: str, action: str = "", cell_source: str = "") -> str:
    """Return `quote` as a block quote, followed by the conclusion of `answer`.

    The conclusion is the opening, the first three list items with their nested content, and the code blocks
    other than faulty ones, which `cell_source` helps to identify. `OMISSION_MARKER` replaces the rest.
    If `action` is "translate", nothing is omitted.
    """
    tokens = parse_blocks(answer)
    lines = _add_hard_breaks(split_lines(answer), tokens)
    body = (
        "\n".join(lines)
        if action == "translate"
        else _extract_conclusion(lines, tokens, cell_source or quote)
    )
    return "\n\n".join(filter(None, [_format_quote(quote.strip()), escape_markdown(body)]))


def _add_hard_breaks(lines: list[str], tokens: list[Token]) -> list[str]:
    """Mark the line breaks inside paragraphs, which the panel displays and Jupyter otherwise ignores."""
    indexes = {
        index
        for token in tokens
        if token.type == "paragraph_open" and token.map
        for index in range(token.map[0], token.map[1] - 1)
    }
    return [f"{line.rstrip()}  " if index in indexes else line for index, line in enumerate(lines)]


def _extract_conclusion(lines: list[str], tokens: list[Token], cell_source: str) -> str:
    blocks = [
        _Block(token, *token.map)
        for token in tokens
        if token.map and token.level == (token.type == "list_item_open")
        if not token.type.endswith("list_open")
    ]
    code_blocks = [_Block(token, *token.map) for token in tokens if is_code(token) and token.map]
    faulty_blocks = _find_faulty_code(code_blocks, lines, cell_source)
    faulty_starts = {block.start for block in faulty_blocks}
    kept_starts = {
        block.start
        for block in code_blocks
        if block.start not in faulty_starts and get_language(block.token) != "mermaid"
    }
    selected = _select_blocks(blocks, lines, kept_starts)
    if not selected:
        return "\n".join(lines)

    output_lines: list[str | None] = list(lines)
    for block in faulty_blocks:
        prefix = lines[block.start].partition(block.token.markup)[0] if block.token.markup else ""
        output_lines[block.start : block.end] = [None] * (block.end - block.start)
        output_lines[block.start] = f"\n{prefix}{OMISSION_MARKER}\n"
    parts = []
    for is_selected, group in groupby(enumerate(blocks), key=lambda item: item[0] in selected):
        run = [block for _, block in group]
        if is_selected:
            parts.append(
                "\n".join(line for line in output_lines[run[0].start : run[-1].end] if line is not None)
            )
        elif any(block.token.type not in ("heading_open", "hr") for block in run):
            parts.append(OMISSION_MARKER)
    return "\n\n".join(part.strip("\n") for part in parts)


def _select_blocks(blocks: list[_Block], lines: list[str], kept_code_starts: set[int]) -> set[int]:
    """Return the indexes of the `blocks` in the conclusion."""
    types = [block.token.type for block in blocks]
    list_items = [index for index, name in enumerate(types) if name == "list_item_open"]
    selected = set(list_items[:_MAX_LIST_ITEMS])
    selected.update(
        index
        for index, block in enumerate(blocks)
        if block.token.type == "formula" or not kept_code_starts.isdisjoint(range(block.start, block.end))
    )
    if "paragraph_open" in types:
        opening = types.index("paragraph_open")
        selected.add(opening)
        if types[0] == "heading_open":
            selected.add(0)
        if types[opening + 1 : opening + 2] in (["table_open"], ["blockquote_open"]):
            selected.add(opening + 1)
    # A paragraph that ends with a colon introduces the next block; one after a formula defines its symbols.
    for index, block in enumerate(blocks):
        is_introduction = index + 1 in selected and lines[block.end - 1].rstrip(" *_").endswith((":", "："))
        is_adjacent_to_formula = "formula" in types[max(index - 1, 0) : index + 2]
        if types[index] == "paragraph_open" and (is_introduction or is_adjacent_to_formula):
            selected.add(index)
    return selected


def _find_faulty_code(code_blocks: list[_Block], lines: list[str], cell_source: str) -> list[_Block]:
    """Return the `code_blocks` that show the code before its correction; never all of them.

    The rules are conservative, because dropping a correction is worse than keeping a faulty block.
    """
    blocks = [block for block in code_blocks if get_language(block.token) != "mermaid"]
    source = _normalize_code(cell_source)
    labels = [_get_code_label(block, lines) for block in blocks]
    codes = [_normalize_code(block.token.content) for block in blocks]
    is_faulty = [
        code == source or (code in source and label != "corrected")
        for code, label in zip(codes, labels, strict=True)
    ]
    # Without a copy of the cell, the labels of two similar consecutive blocks identify the faulty one.
    for first, second in pairwise(range(len(blocks))):
        if is_faulty[first] or is_faulty[second] or not _are_similar(codes[first], codes[second]):
            continue
        if labels[second] == "faulty":
            is_faulty[second] = labels[first] == "corrected"
        elif labels[first] != "corrected":
            is_faulty[first] = labels[first] == "faulty" or labels[second] == "corrected"
    return [] if all(is_faulty) else list(compress(blocks, is_faulty))


def _are_similar(first_code: str, second_code: str) -> bool:
    """Return whether at least half the distinct tokens of the shorter code occur in the other."""
    first, second = (set(re.findall(r"\w+|\S", code)) for code in (first_code, second_code))
    return 2 * len(first & second) >= min(len(first), len(second))


def _get_code_label(block: _Block, lines: list[str]) -> str | None:
    """Return "faulty" or "corrected" if the first comment of `block` or the sentence before it says so."""
    preceding_line = next(filter(str.strip, reversed(lines[max(block.start - 3, 0) : block.start])), "")
    prose = re.sub(r"`[^`]*`", "", preceding_line[-_MAX_LABEL_CHARS:])
    comment = re.match(r"\s*#.{0,100}", block.token.content)
    for text in (comment[0] if comment else "", re.split(r"[.!?]\s+(?=\S)|。(?=\S)", prose)[-1]):
        if labels := {match.lastgroup for match in _CODE_LABEL.finditer(text)}:
            return "corrected" if "corrected" in labels else "faulty"
    return None


def _normalize_code(code: str) -> str:
    """Remove comment lines, blank lines and trailing whitespace, and delimit the lines on both sides."""
    lines = (line.rstrip() for line in code.splitlines() if line.strip()[:1] not in ("", "#"))
    return "\n{}\n".format("\n".join(lines))


def _format_quote(quote: str) -> str:
    if len(quote) > _MAX_QUOTE_CHARS:
        quote = quote[:_MAX_QUOTE_CHARS] + "…"
    # Text that could contain markup goes in a code block, which displays it verbatim.
    block = quote if not quote or _PLAIN_TEXT.fullmatch(quote) else fence_code(quote)
    return "\n".join(f"> {line}" for line in block.splitlines())
