"""Candidate edits that replace, insert or delete one token of the failing line."""

import keyword
import re
from collections.abc import Iterator

from ..messages import Message, join_messages
from ..similarity import find_closest_match
from .error_info import Edit, SyntaxErrorInfo
from .patterns import SUBSTITUTIONS

_BLOCK_HEADER = re.compile(
    r"\s*(?:async )?(if|elif|else|for|while|def|class|try|except|finally|with|match|case)\b"
)
# The source must match these for the substitutions with these keys.
_REQUIRED_CONTEXTS = frozendict(missing_dict_colon=r"\{", numbers_without_commas=r"\d +[\d.]+ +\d")
_WORD = re.compile(r"[^\W\d]\w*")


def propose_token_edits(error_info: SyntaxErrorInfo) -> Iterator[Edit]:
    yield from _propose_substitutions(error_info)
    yield from _propose_colon_edits(error_info)
    yield from _propose_name_edits(error_info)
    yield from _propose_equals_edits(error_info)
    yield from _propose_separator_edits(error_info)


def _propose_substitutions(error_info: SyntaxErrorInfo) -> Iterator[Edit]:
    for pattern, template, key in SUBSTITUTIONS:
        if not re.search(_REQUIRED_CONTEXTS.get(key, ""), error_info.source):
            continue
        source_line, message = error_info.line, None
        for match in reversed(list(re.finditer(pattern, error_info.masked_line))):
            # Groups are taken from the original line, since the masked one has no string contents.
            replacement = re.sub(
                r"\\([\d\\])",
                lambda group, match=match: (
                    error_info.line[slice(*match.span(int(group[1])))] if group[1].isdigit() else "\\"
                ),  # type: ignore[misc]
                template,
            )
            source_line = source_line[: match.start()] + replacement + source_line[match.end() :]
            written = error_info.line[match.start() : match.end()].strip()
            message = Message(f"syntax.{key.lstrip('?')}", written=written, expected=replacement.strip())
        if message:
            is_generic = key in ("missing_for", "?quoted_keyword")
            yield Edit(message, error_info.replace_line(source_line), key[0] != "?", is_generic)


def _propose_colon_edits(error_info: SyntaxErrorInfo) -> Iterator[Edit]:
    masked_line = error_info.masked_line
    if header := _BLOCK_HEADER.match(masked_line):
        if masked_line.endswith("::"):
            yield Edit(Message("syntax.doubled_colon"), error_info.replace_line(masked_line[:-1]), False)
        message = Message("syntax.missing_colon", keyword=header[1], line=error_info.line_number)
        yield Edit(message, error_info.replace_span(len(masked_line.rstrip(" ;{")), len(masked_line), ":"))
        if "expected ':'" in error_info.description:
            yield Edit(message, error_info.replace_span(error_info.column, error_info.column, ":"))
    elif masked_line.endswith(":") and re.match(r"\s*\w+\(.*\):$", masked_line):
        start = len(masked_line) - len(masked_line.lstrip())
        yield Edit(Message("syntax.missing_def"), error_info.replace_span(start, start, "def "))
        yield Edit(
            Message("syntax.extra_colon"), error_info.replace_span(len(masked_line) - 1, len(masked_line), "")
        )


def _propose_name_edits(error_info: SyntaxErrorInfo) -> Iterator[Edit]:
    masked_line = error_info.masked_line
    for word in _WORD.finditer(masked_line):
        if keyword.iskeyword(word[0]):
            before, after = masked_line[: word.start()].rstrip(), masked_line[word.end() :].lstrip()
            if before.endswith((".", "def", "for", " as")) or re.match(r"[-+*/]?=(?!=)|[,)\]]|$", after):
                key = "syntax.keyword_attribute" if before.endswith(".") else "syntax.keyword_name"
                yield Edit(
                    Message(key, name=word[0]),
                    _rename_identifier(error_info, word[0], f"{word[0]}_"),
                    not before.endswith("."),
                )
        elif (match := find_closest_match(word[0], keyword.kwlist)) and len(word[0]) > 1:
            is_operand = (
                re.match(r" *[.=\[]", masked_line[word.end() :]) or masked_line[: word.start()][-1:] == "."
            )
            if is_operand and word[0].lower() != match:
                continue
            message = Message("syntax.misspelled_keyword", written=word[0], expected=match)
            yield Edit(message, error_info.replace_span(word.start(), word.end(), match))
    for attribute in re.finditer(r"(?<=[\w)\]])\.([^\W\d]\w*(?: \w+)+)", masked_line):
        if not any(map(keyword.iskeyword, attribute[1].split())):
            subscript = f"[{attribute[1]!r}]"
            # Inside brackets, `f(a.b c)` more probably lacks a comma, which a later edit inserts.
            if not _is_in_brackets(error_info, attribute.start()):
                message = Message("syntax.attribute_with_space", name=attribute[1], expected=subscript)
                yield Edit(message, error_info.replace_span(*attribute.span(), subscript), False)
    if target := re.match(r"\s*(\w+(?:[- ]\w+)+|\d+[^\W\d]\w*) *=(?!=)", masked_line):
        name = re.sub(r"^(\d+_?)(.*)", r"\2_\1", re.sub("[- ]", "_", target[1])).strip("_")
        message = Message("syntax.invalid_name", written=target[1], expected=name)
        yield Edit(
            join_messages(message, Message("syntax.several_targets")) if " " in target[1] else message,
            _rename_identifier(error_info, target[1], name),
            # `fig ax = plt.subplots()` lacks a comma instead.
            " " not in target[1]
            or error_info.source.count(target[1]) > 1
            or not re.search("[,(]", masked_line),
        )


def _rename_identifier(error_info: SyntaxErrorInfo, old_name: str, new_name: str) -> str:
    """Rename `old_name` in the whole cell where it is used as a value or target, but not as a keyword."""
    pattern = rf"(?<![\w'\"]){re.escape(old_name)}(?![\w'\"])"
    if keyword.iskeyword(old_name):
        pattern += r"(?= *(?:[-+*/%<>=,.)\]}]|$|in\b)|\()"
    return re.sub(pattern, new_name, error_info.source, flags=re.M)


def _propose_equals_edits(error_info: SyntaxErrorInfo) -> Iterator[Edit]:
    masked_line = error_info.masked_line
    signs = sorted(
        re.finditer(r"(?<![-+*/<>=!:])=(?!=)", masked_line),
        key=lambda sign: (sign.start() < error_info.column, sign.start()),
    )
    for sign in signs:
        prefix = masked_line[: sign.start()]
        if re.search(r"""(?:^|[{,])\s*(?:["']_*["']|\d+)\s*$""", prefix) and "{" in error_info.source:
            yield Edit(
                Message("syntax.equals_in_dict"), error_info.replace_span(sign.start(), sign.end(), ":")
            )
        if re.search(r"\b(?:if|elif|while|assert|return)\b", prefix) or sum(map(prefix.count, "([")) > sum(
            map(prefix.count, ")]")
        ):
            yield Edit(
                Message("syntax.equals_in_condition"), error_info.replace_span(sign.start(), sign.end(), "==")
            )
    if len(signs) == 1 and "cannot assign to" in error_info.description:
        left, right = (
            error_info.line[: signs[0].start()],
            error_info.line[signs[0].end() : len(masked_line)].strip(),
        )
        indentation = left[: len(left) - len(left.lstrip())]
        if call := re.fullmatch(r"""\s*(\w+(?:\.i?loc)?)\((["'][^"']*["']|\w+)\)\s*""", left):
            source = error_info.replace_line(f"{indentation}{call[1]}[{call[2]}] = {right}")
            yield Edit(
                Message("syntax.call_as_target", written=left.strip(), expected=f"{call[1]}[{call[2]}]"),
                source,
                is_generic=True,
            )
        message = Message("syntax.reversed_assignment", target=left.strip())
        source = error_info.replace_line(f"{indentation}{right} = {left.strip()}")
        yield Edit(message, source, right.isidentifier() and "(" not in left)


def _propose_separator_edits(error_info: SyntaxErrorInfo) -> Iterator[Edit]:
    """Insert a comma or an operator between adjacent operands, or delete a doubled or trailing one."""
    masked_line = error_info.masked_line
    if product := re.search(r"(?<![\w.])(\d+\.?\d*)([^\W\d]\w*)", masked_line):
        message = Message(
            "syntax.implicit_product", written=product[0], expected=f"{product[1]} * {product[2]}"
        )
        yield Edit(message, error_info.replace_span(product.end(1), product.end(1), " * "))
    gaps = re.finditer(r"""(?<=[\w)\]}"'])(?: +(?=[\w(\[{"'])|(?<=["')\]])(?=[^\W_])|$)""", masked_line)
    for gap in sorted(gaps, key=lambda gap: (gap.start() < error_info.column, gap.start())):
        previous_word = re.search(r"""(?:["']_*["']|[\w.]+|[^\s,=]+)$""", masked_line[: gap.start()])
        previous_token = error_info.line[previous_word.start() if previous_word else 0 : gap.start()]
        if keyword.iskeyword(previous_token) and previous_token.islower():
            continue
        previous_token = previous_token[-30:].replace("`", "")
        # Next to other operators, the gap may as well lack an operator. `print` accepts either.
        may_lack_operator = re.search(r"[\w)\]\"'] *[-+*/]", masked_line) and "print(" not in masked_line
        yield Edit(
            Message("syntax.missing_comma", token=previous_token, line=error_info.line_number),
            error_info.replace_span(gap.start(), gap.start(), ","),
            _is_in_brackets(error_info, gap.start()) and not may_lack_operator,
            is_generic=True,
        )
    if error_info.line_number > 1 and _is_in_brackets(error_info, 0):
        previous_line = error_info.lines[error_info.line_number - 2]
        message = Message("syntax.missing_comma_at_end", line=error_info.line_number - 1)
        yield Edit(message, error_info.replace_line(f"{previous_line},", error_info.line_number - 1))
    for extra in re.finditer(r"(?<=,) *,|(?<=\()\s*,|(?<=\.)\.|[-+*/.](?= *(?:[)\]]|$))", masked_line):
        message = Message("syntax.dangling_operator", operator=extra[0].strip(), line=error_info.line_number)
        yield Edit(message, error_info.replace_span(extra.start(), extra.end(), ""), extra[0].strip() == ",")


def _is_in_brackets(error_info: SyntaxErrorInfo, column: int) -> bool:
    prefix = "".join([*error_info.lines[: error_info.line_number - 1], error_info.masked_line[:column]])
    return sum(map(prefix.count, "([{")) > sum(map(prefix.count, ")]}"))
