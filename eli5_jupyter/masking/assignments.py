"""Find values assigned to secret names in text of any language: shell, YAML, JSON, INI, logs and code."""

import keyword
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .names import is_password_name, is_secret_name, is_secret_string

_CONTEXT_CHARS = 100
# A user name and then a password, as in `auth=("me", "…")` and `smtp.login("me", "…")`.
_LOGIN_ARGUMENTS = re.compile(
    r"""(?:auth|login) ?=? ?\(\s{0,40}+[^\s,()=]{1,100}+,\s{0,40}+(["'])((?:(?!\1).){1,256}+)\1""", re.I
)
_NAME_AND_OPERATOR = re.compile(
    r"""(?P<name>[\w-]{1,50}+)
        (?P<operator>
            (?: \\?["']\]?[ \t]*+[:=] | ["'],(?=[ \t]*["'])
              | [ \t]*+(?::[ \t]*(?:\w+\[str\]|str(?:[ ]\|[ ]None)?)[ \t]*=|=>|<-|:=|[=:：]) )(?!=)
            [ \t]*+ (?:\(\n[ \t]*+(?=["']))? )""",
    re.VERBOSE,
)
_QUOTED_VALUE = re.compile(
    r"""(?P<prefix>[rbuf]{0,2})(?P<quote>"{3}|'{3}|\\?["'])(?P<value>(?:(?!(?P=quote))(?:\\.|[^\n])){1,4096}+)""",
    re.IGNORECASE,
)
_DELIMITED_VALUE = re.compile(r"""(?:[^\s"'`&;,\\]|\\(?![n"'])){1,4096}+""")
_SHELL_VALUE = re.compile(r"""(?:[^\s"'`,;&\\]|\\(?![n"'])|[,;&](?![\s"']|\w{1,40}=|$)){1,4096}+""")
_RANDOM_VALUE_HINT = re.compile(r"[A-Za-z\d]{16}|[\da-f]{8}-")
_NAME_CHARACTERS = re.compile(r"[\w.-]*")
_SETTER_CALL = re.compile(r"(?:setdefault|putenv|getenv|environ\.get|config|option|\.set)\(\s*[\"']\Z")
_TUPLE_TARGETS = re.compile(r"^[^(\[{='\"]*\w, *$")
_BLOCK_HEADER = re.compile(r"^\s*(?:if|elif|while|for|with|except|case|class)\b|\blambda\b|:(?:param|type) ")
# Values that refer to a secret without being one: calls, lookups, placeholders and constants.
_REFERENCE = re.compile(
    r"\(|[A-Za-z_][\w.]*+[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]+)+:?$|[\[{](?:[A-Za-z_(\[{*]|$)"
    r"|\$[{(]|\$[A-Z_]+$|\{+\w*\}|<[\w|/ -]+>|%(?:[sr]|\(\w+\)s)|:[a-z_]+$|[rbfu]{1,2}$"
    r"|(?:None|null|[Tt]rue|[Ff]alse|str|string|bytes|int|bool|object|float64|int64|Secret(?:Str|Bytes)|\W+)[.:]?$"
)
_NUMBER = re.compile(r"[-+]?(?:\d[\d_]*+\.?\d*|\.\d+)(?:e[-+]?\d+)?%?")
_EXPRESSION = re.compile(r"[A-Za-z_]\w*+(?:[-+*/.]\w++)*+")
_OPERAND_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*")
_EXPRESSION_CONTINUATION = re.compile(r" +(?:[-+*/%@|=<>!]{1,2}|if|or|and|in|is|for) ")
_SENTENCE_CONTINUATION = re.compile(r",? +[A-Za-z`]+(?![\w=:])")
_REST_OF_LINE = re.compile(r"(?: +[^\s#=:]+){1,5}(?= *(?:#|$))", re.MULTILINE)
_ARTICLES = frozenset({"a", "an", "the", "your", "optional"})


class SecretCandidate(NamedTuple):
    """The span of a probable secret."""

    start: int
    end: int
    # If every one of these is a variable in the surrounding code, the span is an expression and not a secret.
    operand_names: tuple[str, ...] = ()


class _Assignment(NamedTuple):
    name: str
    operator: str
    line_prefix: str  # the text between the start of the line and `name`, up to `_CONTEXT_CHARS`
    value_start: int


def find_assigned_secrets(text: str, hint_indexes: Iterable[int]) -> Iterator[SecretCandidate]:
    """Yield the secrets assigned to the names at `hint_indexes` (see `find_name_hints`)."""
    scanned_end = 0
    for index in hint_indexes:
        if index < scanned_end:
            continue
        if match := _LOGIN_ARGUMENTS.match(text, index):
            yield SecretCandidate(*match.span(2))
        elif match := _NAME_AND_OPERATOR.match(text, index):
            scanned_end = match.end()
            assignment = _parse_assignment(text, match)
            if assignment and (candidate := _find_value(text, assignment)):
                scanned_end = candidate.end
                yield candidate


def is_test_outcome(name: str, surrounding_text: str) -> bool:
    """Return whether `name` is "pass" in the sense of pass or fail."""
    return name.lower() == "pass" and "fail" in surrounding_text.lower()


def _parse_assignment(text: str, match: re.Match[str]) -> _Assignment | None:
    prefix = text[max(0, match.start() - _CONTEXT_CHARS) : match.start()].rpartition("\n")[2]
    name_head = _NAME_CHARACTERS.match(prefix[::-1])
    name_start = len(prefix) - (name_head.end() if name_head else 0)
    name, prefix = prefix[name_start:] + match["name"], prefix[:name_start]
    if not (is_secret_name(name) or _RANDOM_VALUE_HINT.search(text, match.end(), match.end() + 60)):
        return None
    if match["operator"].rstrip().endswith(",") and not _SETTER_CALL.search(prefix):
        return None  # adjacent list items, such as column names
    if is_test_outcome(name, prefix + text[match.end() : match.end() + _CONTEXT_CHARS]):
        return None
    return _Assignment(name, match["operator"], prefix, match.end())


def _find_value(text: str, assignment: _Assignment) -> SecretCandidate | None:
    match = _QUOTED_VALUE.match(text, assignment.value_start)
    if match is None:
        return _find_unquoted_value(text, assignment)
    value, quote = match["value"], match["quote"]
    if text.startswith(f"{quote},", match.end()) and _is_tuple_target(assignment):
        return None  # in `user, password = "ann", "…"`, only the syntax tree pairs names with values
    is_template = "f" in match["prefix"].lower() and "{" in value
    # In `input("Password: ")`, the quote after the colon closes a string.
    is_inside_string = (assignment.line_prefix + assignment.operator).count(quote) % 2 == 1
    is_closing_quote = is_inside_string and value[0] in " ),+.]}%:;"
    is_placeholder = re.fullmatch(r"\{[\w.]*\}|\$\{\w+\}|%s", value)
    if is_template or is_closing_quote or is_placeholder or not is_secret_string(assignment.name, value):
        return None
    return SecretCandidate(*match.span("value"))


def _is_tuple_target(assignment: _Assignment) -> bool:
    return assignment.operator.startswith(" =") and bool(_TUPLE_TARGETS.search(assignment.line_prefix))


def _find_unquoted_value(text: str, assignment: _Assignment) -> SecretCandidate | None:
    name, operator, prefix, start = assignment
    is_in_brackets = sum(map(prefix.count, "([{")) > sum(map(prefix.count, ")]}"))
    is_delimited = is_in_brackets or prefix.endswith(("?", "&", ";"))
    pattern = _DELIMITED_VALUE if is_delimited else _SHELL_VALUE
    # Reject by a prefix first: scanning each long value to its end would be quadratic.
    match = pattern.match(text, start, start + _CONTEXT_CHARS)
    if match is None or _REFERENCE.match(match[0]) or not is_secret_string(name, match[0]):
        return None
    match = pattern.match(text, start) or match
    value = _strip_closing_brackets(match[0]) if is_in_brackets or prefix.isspace() else match[0]
    end = start + len(value)
    if not value or _REFERENCE.match(value) or keyword.iskeyword(value) or not is_secret_string(name, value):
        return None
    if _NUMBER.fullmatch(value):
        is_secret = value.isdecimal() and len(value) >= (4 if is_password_name(name) else 12)
        return SecretCandidate(start, end) if is_secret else None
    if not _EXPRESSION.fullmatch(value.rstrip(":.")):
        return SecretCandidate(start, end)
    if _is_code_or_prose(text, assignment, value):
        return None
    if operator.endswith(" ") and not prefix.strip() and (rest := _REST_OF_LINE.match(text, end)):
        end = rest.end()  # an unquoted passphrase in YAML or INI
    return SecretCandidate(start, end, tuple(_OPERAND_NAME.findall(value)))


def _strip_closing_brackets(value: str) -> str:
    """Return `value` up to the first bracket that closes an enclosing expression."""
    return value if value[0] in "([{" else re.split(r"[)\]}](?=[)\]}:.,]|$)", value, maxsplit=1)[0]


def _is_code_or_prose(text: str, assignment: _Assignment, value: str) -> bool:
    """Return whether the syntax around the identifier-like `value` shows that it is not a literal."""
    name, operator, prefix, start = assignment
    end = start + len(value)
    if value.lower() == name.rpartition(".")[2].lower() or _EXPRESSION_CONTINUATION.match(text, end):
        return True
    if ":" in operator and _BLOCK_HEADER.search(prefix):
        return True
    if any(map(str.isdigit, value)):
        return False
    if text.startswith((",", ")", "]", "}"), end) or value.endswith(":"):
        return True
    if not operator.endswith(" "):
        return False
    if _SENTENCE_CONTINUATION.match(text, end) and (prefix.strip() or value.istitle() or value in _ARTICLES):
        return True
    # An INI file has the same syntax as a Python assignment, but has a section header.
    is_ini = re.search(r"(?m)^\[[\w .-]+\]$", text[max(0, start - 10 * _CONTEXT_CHARS) : start])
    return not is_password_name(name) or ("=" in operator and "_" in value and not is_ini)
