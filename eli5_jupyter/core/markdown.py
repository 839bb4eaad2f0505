"""Convert a model's Markdown so that Jupyter renders it as the panel does.

Jupyter's renderer is more permissive than the panel's: it fetches images, and lets a button execute a
command. It also has different formula delimiters.
"""

import re
from functools import cache

lazy from markdown_it import MarkdownIt
lazy from markdown_it.rules_block import StateBlock
lazy from markdown_it.token import Token

from .formulas import convert_formula, match_formula

_CODE_TOKEN_TYPES = ("fence", "code_block")
_ACTIVE_MARKUP = re.compile(r"<[A-Za-z/!?]|!\[|\][(:]")
# A code span with `|` or `$` may be split by a table or a formula, so `_INERT_CODE_SPAN` must match it.
_INLINE_MARKUP = re.compile(
    r"""(?P<formula>\$|\\[(\[]) | (?P<escaped_dollar>\\\$)
      | \\. | (?<!`)(?P<ticks>`++)[^\n`|$]*+(?P=ticks)(?!`) | <br\ ?/?>
      | (?P<plain_tag><(?=(?P<name>su[bp]|kbd|b|i)>[^<\n]++</(?P=name)>)) | </(?:su[bp]|kbd|b|i)>
      | (?P<active><(?=[A-Za-z/!?]) | !(?=\[) | \](?:\((?!https?://)|:(?!\s*https?://)) | ~(?=~~))
      | (?P<backtick>`) | (?P<dunder>(?<![\w/])__[a-z]++(?:_[a-z]++)*+__)""",
    re.VERBOSE,
)
_INERT_CODE_SPAN = re.compile(r"(?<!`)(`++)[^\n`<!\]]*+\1(?!`)")
_DISPLAY_DELIMITERS = frozendict({"$$": "$$", "\\[": "\\]"})
_MAX_FORMULA_LINES = 100
# Markdown consumes one backslash, and the other stops MathJax from pairing the dollar sign.
_LITERAL_DOLLAR = r"\\$"


def split_lines(markdown: str) -> list[str]:
    """Split `markdown` into the lines that the `map` of a token indexes."""
    return re.split(r"\r\n?|\n", markdown)


def parse_blocks(markdown: str) -> list[Token]:
    """Return the block tokens of `markdown`. A display formula on its own lines is a `formula` token."""
    return _create_parser().parse(markdown)


def is_code(token: Token) -> bool:
    """Return whether `token` is a fenced or indented code block."""
    return token.type in _CODE_TOKEN_TYPES


def get_language(token: Token) -> str:
    """Return the lowercase language name of the code block `token`, or an empty string."""
    return re.sub(r"\W.*", "", token.info.strip()).lower()


def fence_code(code: str, language: str = "") -> str:
    """Wrap `code` in a fence that is longer than any run of backticks in it."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
    return f"{fence}{language}\n{code}\n{fence}"


def escape_markdown(markdown: str) -> str:
    """Escape HTML, images and non-HTTP(S) links in `markdown`, and convert formulas to dollar delimiters."""
    lines = split_lines(markdown)
    parts, line_index = [], 0
    for token in parse_blocks(markdown):
        if is_code(token) and token.map:
            start, end = token.map
            parts += [_escape_prose("\n".join(lines[line_index:start])), _format_code(token, lines[start])]
            line_index = end
    parts.append(_escape_prose("\n".join(lines[line_index:])))
    return "\n\n".join(filter(None, (part.strip("\n") for part in parts)))


@cache
def _create_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.disable(["reference", "lheading", "inline"])
    parser.block.ruler.before("table", "formula", _parse_formula_block, {"alt": ["paragraph"]})
    return parser


def _parse_formula_block(state: StateBlock, start: int, end: int, is_lookahead: bool) -> bool:
    """Consume a display formula at line `start`, inside which `-` and `#` do not start a block."""
    opening = state.bMarks[start] + state.tShift[start]
    closer = _DISPLAY_DELIMITERS.get(state.src[opening : opening + 2])
    if not closer or state.is_code_block(start):
        return False
    for index in range(start, min(end, start + _MAX_FORMULA_LINES)):
        line = state.src[max(opening + 2, state.bMarks[index]) : state.eMarks[index]]
        if state.isEmpty(index) or "`" in line:
            break
        if closer in line:
            if line.partition(closer)[2].strip():
                break
            if not is_lookahead:
                state.line = index + 1
                state.push("formula", "", 0).map = [start, state.line]
            return True
    return False


def _format_code(token: Token, first_line: str) -> str:
    """Return `token` as a fenced block, inside the list item or quote that `first_line` is in."""
    code = token.content.removesuffix("\n")
    # Jupyter would render a Mermaid block, which can fetch images.
    fenced = fence_code(code, get_language(token).replace("mermaid", "text"))
    # Parsers disagree on the indentation of nested fences, so only inert code stays nested.
    if not token.level or not token.markup or _ACTIVE_MARKUP.search(code):
        return fenced
    prefix = first_line.partition(token.markup)[0]
    return prefix + fenced.replace("\n", "\n" + re.sub(r"[^>\t]", " ", prefix))


def _escape_prose(prose: str) -> str:
    parts, offset = [], 0
    while match := _INLINE_MARKUP.search(prose, offset):
        replacement, end = _escape_match(match)
        parts += [prose[offset : match.start()], replacement]
        offset = end
    return "".join(parts) + prose[offset:]


def _escape_match(match: re.Match[str]) -> tuple[str, int]:
    """Return the replacement for a match of `_INLINE_MARKUP`, and the offset at which to continue."""
    text, end = match[0], match.end()
    if match["formula"] and (formula := match_formula(match.string, match.start())):
        return convert_formula(formula), formula.end()
    if text == "$" or match["escaped_dollar"]:
        return _LITERAL_DOLLAR, end
    if match["backtick"]:
        # An unpaired backtick could pair with a later one and expose the content of a code span.
        span = _INERT_CODE_SPAN.match(match.string, match.start())
        return (span[0], span.end()) if span else ("&#96;", end)
    if match["active"]:
        return f"{text[:-1]}&#{ord(text[-1])};", end
    return text.replace("_", r"\_") if match["dunder"] else text, end
