"""Recognize formulas by the rules of js/src/render/delimiters.ts, and write them for Jupyter's renderer."""

import re

_FORMULA = re.compile(
    r"""\$\$(?P<display>[^`]{1,4000}?)\$\$ | \\\[(?P<bracketed>[^`]{1,4000}?)\\\]
      | \\\((?P<parenthesized>[^`]{1,1000}?)\\\)
      | (?<![A-Za-z0-9$])\$(?P<inline>(?:\\.|[^\\$`\n]){1,1000}+)\$(?=th\b|s\b|[^A-Za-z0-9]|\Z)""",
    re.VERBOSE,
)
_TEX_SYNTAX = re.compile(r"[\\^_={]")
_PRICE_TEXT = re.compile(r"\b[a-z]{2,}|[\u3400-\u9fff]|[-–/(]\Z", re.ASCII)
# These commands create links, load code, or change the other formulas of the notebook.
_UNSAFE_COMMAND = re.compile(
    r"\\(?:[gex]?def|let|(?:re)?new(?:command|environment)|href|url|require|style|class|cssId|data)(?![a-zA-Z])"
)
# The positions at which a space, which TeX ignores, prevents Markdown from seeing a tag, image or link.
_MARKUP_BOUNDARY = re.compile(r"(?<=<)(?=[A-Za-z/!?])(?!\w+\Z)|(?<=!)(?=\[)|(?<=\])(?=[(:])|(?<=~)(?=~)")


def match_formula(text: str, offset: int) -> re.Match[str] | None:
    """Match a formula at `offset` in `text`. Prices, shell variables and `df$column` do not match."""
    match = _FORMULA.match(text, offset)
    if not match or not _get_tex(match).strip() or re.search(r"\n\s*\n", match[0]):
        return None
    return match if not match["inline"] or _is_likely_formula(match["inline"]) else None


def convert_formula(match: re.Match[str]) -> str:
    """Return the formula `match` between dollar signs, or as a code span if it has an unsafe command."""
    tex = _get_tex(match)
    if _UNSAFE_COMMAND.search(tex):
        return f"`{_MARKUP_BOUNDARY.sub(' ', ' '.join(tex.split()) + ' ').strip()}`"
    # Jupyter extracts formulas before it parses Markdown, so a quote's markers would become part of the TeX.
    tex = _MARKUP_BOUNDARY.sub(" ", re.sub(r"\n *(?:> ?)+", " ", tex))
    return f"$${tex}$$" if match["display"] or match["bracketed"] else f"${tex.strip()}$"


def _get_tex(match: re.Match[str]) -> str:
    return next(filter(None, match.groups()))


def _is_likely_formula(tex: str) -> bool:
    has_tex_syntax = bool(_TEX_SYNTAX.search(tex))
    if tex[0].isspace() or tex[-1].isspace():
        is_padded = tex[0].isspace() and tex[-1].isspace()
        return is_padded and (has_tex_syntax or bool(re.fullmatch(r" [A-Za-z] ", tex)))
    return has_tex_syntax or not (tex[0].isdigit() and _PRICE_TEXT.search(tex))
