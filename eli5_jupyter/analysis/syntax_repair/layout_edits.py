"""Candidate edits for pasted text, indentation, quotes and brackets."""

import re
import unicodedata
from collections.abc import Iterator

from ..messages import Message
from .error_info import Edit, SyntaxErrorInfo, get_indentation, mask_literals

_INDENT = "    "
_MAX_BRACKET_LINES = 40
_ASCII_EQUIVALENTS = frozendict(
    zip(
        "“”„‘’´−–—×÷≤≥≠。、【】\u200b\ufeff",
        [*"\"\"\"'''---*/", "<=", ">=", "!=", *".,[]", "", ""],
        strict=True,
    )
)
_PROMPT = re.compile(r"^ *(?:>>> ?|\.\.\.:? |In ?\[\d* ?\]: ?|```\w*$)", re.M)
_SHELL_COMMAND = re.compile(
    r"(\s*)(?:\$ *)?((pip3?|conda|python3?|jupyter|git|wget|curl|sudo|apt(?:-get)?) +[^=(]+.*)"
)
_INNERMOST_GROUP = re.compile(r"[(\[{][^][(){}]*[)\]}]")
# Groups that may have taken the closing bracket of an outer one, as `sum` does in `round(sum(a / len(a), 2)`.
_OVERFULL_GROUPS = (
    r"""\(.*\b(?:sum|len|int|float|str|max|min)\([^()]*[\w\]"'] *[-+*/<>=]""",
    r"\b(?:len|int|float|str|abs|round)\([^()]* for ",
    r"\(.*\b(?!(?:round|max|min|range|zip)\()\w+\([^()=]*,",
    r"""[\w)\]]\[["']_*["'] *[^] ]""",
)
_CLOSING_BRACKETS = frozendict({"(": ")", "[": "]", "{": "}"})


def propose_layout_edits(error_info: SyntaxErrorInfo) -> Iterator[Edit]:
    yield from _propose_pasted_text_edits(error_info)
    if "indent" in error_info.description:
        yield from _propose_indentation_edits(error_info)
    if "unterminated" in error_info.description or "unicodeescape" in error_info.description:
        yield from _propose_quote_edits(error_info)
    yield from _propose_bracket_edits(error_info)


def _propose_pasted_text_edits(error_info: SyntaxErrorInfo) -> Iterator[Edit]:
    if prompt := _PROMPT.search(error_info.source):
        yield Edit(
            Message("syntax.prompt", prompt=prompt[0].strip().replace("`", "'")),
            _PROMPT.sub("", error_info.source),
        )
    if command := _SHELL_COMMAND.fullmatch(error_info.line):
        prefix = "%" if command[3] in ("pip", "conda") else "!"
        message = Message("syntax.shell_command", command=command[3], prefix=prefix)
        yield Edit(message, error_info.replace_line(f"{command[1]}{prefix}{command[2]}"))
    if code_point := re.search(r"character.*U\+([0-9A-F]{4,6})", error_info.description):
        character = chr(int(code_point[1], 16))
        replacement = _ASCII_EQUIVALENTS.get(character, unicodedata.normalize("NFKC", character))
        if character in "²³":
            message = Message("syntax.other_language", written=character, expected=f"** {replacement}")
            yield Edit(message, error_info.source.replace(character, f" ** {replacement}"), False)
        elif replacement.isascii() and (index := error_info.masked_line.find(character)) >= 0:
            suffix = error_info.line[index + 1 :]
            if replacement in ("'", '"'):
                suffix = re.sub("[“”‘’´]", replacement, suffix, count=1)
            key = "syntax.typographic" if replacement.strip() else "syntax.invisible"
            message = Message(key, character=character, replacement=replacement, code_point=code_point[1])
            yield Edit(message, error_info.replace_line(error_info.line[:index] + replacement + suffix))


def _propose_indentation_edits(error_info: SyntaxErrorInfo) -> Iterator[Edit]:
    line_number, width = error_info.line_number, len(get_indentation(error_info.line))
    earlier = [line for line in error_info.lines[: line_number - 1] if mask_literals(line).strip()]
    previous_width = len(get_indentation(earlier[-1])) if earlier else 0
    indentations = [get_indentation(line) for line in error_info.lines]
    if any("\t" in text for text in indentations) and any(" " in text for text in indentations):
        for tab_size in (4, 8, 2):
            source = "\n".join(
                text.expandtabs(tab_size) + line.lstrip()
                for text, line in zip(indentations, error_info.lines, strict=True)
            )
            tab_line = next(number for number, text in enumerate(indentations, 1) if "\t" in text)
            yield Edit(Message("syntax.tabs", line=tab_line), source)
    if header := re.search(r"expected an indented block.* line (\d+)", error_info.description):
        header_number = int(header[1])
        body_indentation = get_indentation(error_info.lines[header_number - 1]) + _INDENT
        if line_number > header_number and mask_literals(error_info.line).strip():
            message = Message("syntax.missing_indent", line=line_number, header=header_number)
            yield Edit(message, _indent_body(error_info, header_number, body_indentation))
        source = error_info.replace_line(
            f"{error_info.lines[header_number - 1]}\n{body_indentation}pass", header_number
        )
        yield Edit(Message("syntax.empty_block", header=header_number), source, is_unambiguous=False)
    elif "unexpected indent" in error_info.description:
        if (
            error_info.line.lstrip().startswith((".", "+", "-", "*", "/", "&", "|", "and ", "or "))
            and earlier
        ):
            source = error_info.replace_line(
                f"{_strip_comment(error_info.lines[line_number - 2])} \\", line_number - 1
            )
            yield Edit(Message("syntax.continued_chain", line=line_number), source)
        message = Message("syntax.unexpected_indent", line=line_number, width=width, expected=previous_width)
        yield Edit(message, error_info.replace_line(" " * previous_width + error_info.line.lstrip()))
    elif "unindent" in error_info.description:
        levels = _get_open_levels(earlier)
        message = Message("syntax.unindent", line=line_number, width=width, levels=levels)
        for level in sorted(levels, key=lambda level: (abs(level - width), -level)):
            yield Edit(message, error_info.replace_line(" " * level + error_info.line.lstrip()))


def _indent_body(error_info: SyntaxErrorInfo, header_number: int, indentation: str) -> str:
    """Indent the failing line to `indentation`, with its nested block or, in a `def`, up to its `return`."""
    lines, start = list(error_info.lines), error_info.line_number - 1
    width = len(get_indentation(error_info.line))
    is_function = lines[header_number - 1].lstrip().startswith("def ")
    end = start + 1
    for index in range(start + 1, len(lines)):
        line_width = len(get_indentation(lines[index]))
        if not lines[index].strip() or line_width < width or re.match(r"\s*(?:def|class) ", lines[index]):
            break
        is_nested = index == end and line_width > width and error_info.masked_line.endswith(":")
        if is_nested or (is_function and line_width == width and lines[index].split()[0] == "return"):
            end = index + 1
    lines[start:end] = [indentation + line[width:] for line in lines[start:end]]
    return "\n".join(lines)


def _strip_comment(line: str) -> str:
    """Return `line` without its trailing comment."""
    return line[: len(mask_literals(line))]


def _get_open_levels(lines: list[str]) -> list[int]:
    """Return the indentation widths of the blocks that are open after `lines`."""
    levels = [0]
    for width in (len(get_indentation(line)) for line in lines):
        levels = [*(level for level in levels if level < width), width]
    return levels


def _propose_quote_edits(error_info: SyntaxErrorInfo) -> Iterator[Edit]:
    line, line_number = error_info.line, error_info.line_number
    if "unicodeescape" in error_info.description:
        if literal := re.search(r"""(?<!\w)(["'])[^"']*\\[UuNx]""", line):
            source = error_info.replace_span(literal.start(), literal.start(), "r")
            # A call would open the path, which may not exist.
            yield Edit(Message("syntax.backslash"), source, "(" not in error_info.source)
        return
    start = next((index for index in range(error_info.column, len(line)) if line[index] in "\"'"), None)
    if start is None:
        return
    quote = line[start]
    if "triple" in error_info.description:
        yield Edit(
            Message("syntax.unclosed_quote", quote=quote * 3, line=line_number),
            error_info.source + quote * 3,
            False,
        )
        return
    other_quote = "'" if quote == '"' else '"'
    if apostrophe := re.search(rf"(?<=[^\W\d]){quote}(?=[^\W\d])", line[line.index(quote) + 1 :]):
        index = line.index(quote) + 1 + apostrophe.start()
        yield Edit(Message("syntax.apostrophe", quote=quote), error_info.replace_span(index, index, "\\"))
    if (index := line.rfind(f"\\{quote}")) > start:
        yield Edit(Message("syntax.escaped_quote"), error_info.replace_span(index, index, "\\"), False)
    if line[start:].count(other_quote) % 2:
        index = line.rindex(other_quote)
        message = Message("syntax.mismatched_quotes", quote=quote, other=other_quote)
        yield Edit(message, error_info.replace_span(index, index + 1, quote), is_generic=True)
    message = Message("syntax.unclosed_quote", quote=quote, line=line_number)
    # With several quotes on the line, or text after a comma, the end of the string cannot be inferred.
    is_unambiguous = line.count(quote) == 1 and not re.search(r"[,)\]] *\w|[)\]]\.", line[start:])
    for index in range(len(line.rstrip(" )]}:")), len(line) + 1):
        yield Edit(message, error_info.replace_span(index, index, quote), is_unambiguous)
    for match in re.finditer(r"\b|(?=[,)\]])", line):
        yield Edit(
            Message("syntax.unpaired_quote", quote=quote, line=line_number),
            error_info.replace_span(match.end(), match.end(), quote),
            False,
        )


def _propose_bracket_edits(error_info: SyntaxErrorInfo) -> Iterator[Edit]:
    description, column = error_info.description, error_info.column
    if unmatched := re.search(r"unmatched '(.)'", description):
        message = Message("syntax.extra_bracket", bracket=unmatched[1], line=error_info.line_number)
        masked_line = error_info.masked_line.rstrip(":")
        # Unless the bracket is doubled at the end of the line, an opening one may as well be missing.
        is_doubled = column + 1 == len(masked_line) and masked_line.endswith(unmatched[1] * 2)
        is_unambiguous = is_doubled and not re.search(r"\.[^\W\d]\w*+(?![(\[.])", masked_line)
        yield Edit(message, error_info.replace_span(column, column + 1, ""), is_unambiguous)
    elif pair := re.search(
        r"closing parenthesis '(.)' does not match opening parenthesis '(.)'", description
    ):
        closing = _CLOSING_BRACKETS[pair[2]]
        message = Message("syntax.mismatched_bracket", opening=pair[2], actual=pair[1], expected=closing)
        is_unambiguous = not _has_other_closing_position(error_info.masked_line[:column])
        yield Edit(message, error_info.replace_span(column, column + 1, closing), is_unambiguous)
        yield Edit(message, error_info.replace_span(column, column, closing), is_unambiguous)
        message = Message("syntax.extra_bracket", bracket=pair[1], line=error_info.line_number)
        yield Edit(message, error_info.replace_span(column, column + 1, ""), False)
    elif unclosed := _find_unclosed_brackets(error_info.lines):
        opening_line = unclosed[0][0]
        closing = "".join(_CLOSING_BRACKETS[bracket] for _, bracket in reversed(unclosed))
        for number in range(
            unclosed[-1][0], min(len(error_info.lines), opening_line + _MAX_BRACKET_LINES) + 1
        ):
            line = error_info.lines[number - 1]
            index = len(mask_literals(line).removesuffix(":"))
            message = Message(
                "syntax.unclosed_bracket", opening=unclosed[0][1], closing=closing, line=opening_line
            )
            yield Edit(
                message,
                error_info.replace_line(line[:index] + closing + line[index:], number),
                not _has_other_closing_position(mask_literals(line)),
            )


def _has_other_closing_position(masked_line: str) -> bool:
    """Return whether the unclosed bracket of `masked_line` may plausibly close before the end of the line."""
    if re.search(r"\[[^\[\]]*[<>=]=?[^\[\]]*\[", masked_line):
        return True
    if any(re.search(pattern, masked_line) for pattern in _OVERFULL_GROUPS):
        return True
    # Each balanced group becomes "§", so that only the unclosed brackets and their direct content remain.
    replacement_count = 1
    while replacement_count:
        masked_line, replacement_count = _INNERMOST_GROUP.subn("§", masked_line)
    in_subscript = r"[\w§]\[[^(\[{]*(?:§\.|\.\w+§|[\w§\"'] *[-+*/]|\w, *\w+[.§])"
    in_call = r"(?<!\bprint)\([^(\[{]*(?:[\w§] *[-+*/%]|\.\w+§)[^(\[{]*$"
    return bool(re.search(f"{in_subscript}|{in_call}", masked_line))


def _find_unclosed_brackets(lines: list[str]) -> list[tuple[int, str]]:
    """Return the line number and character of each bracket that is still open at the end of `lines`."""
    stack: list[tuple[int, str]] = []
    for number, line in enumerate(lines, 1):
        for character in re.findall(r"[][(){}]", mask_literals(line)):
            if character in _CLOSING_BRACKETS:
                stack.append((number, character))
            elif stack:
                stack.pop()
    return stack
