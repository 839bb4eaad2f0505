"""Find secrets by their format, or by their position in a URL, command or SQL statement.

Every pattern runs in linear time, because `re` holds the GIL while it matches.
"""

import re
from collections.abc import Iterable, Iterator

from .names import is_secret_name

type Span = tuple[int, int]

# An upper bound on the length of a secret, private keys included. Code that truncates text masks this many
# characters beyond the boundary, so that a secret across the boundary is still detected.
SECRET_MARGIN_CHARS = 8000

_KEY_FORMATS = re.compile(
    r"""\b(?:
        sk-(?=[\w-]{0,40}?(?:[A-Za-z0-9]{16}|[A-Z]|\d{3}))[\w-]{12,}  # not "sk-learn-example-notebook"
      | [sr]k_(?:live|test)_\w{12,}
      | (?:gh[pousr]|github_pat|hf|gsk|npm|r8|whsec|dop_v1)_
        (?=[a-z_]{0,30}+[A-Z\d]|[a-z]{30})(?=\w{0,30}?[A-Za-z0-9]{16})\w{20,}
      | (?:glpat|xai|pplx|tvly|pypi|GOCSPX|xox[abeprs]|xapp)-(?=[a-z-]{0,30}+[A-Z\d]|[a-z]{20})[\w-]{12,}
      | (?:AKIA|ASIA)[0-9A-Z]{16}
      | AIza[\w-]{30,} | ya29\.[\w.-]{20,} | dapi[0-9a-f]{32} | SG\.[\w-]{16,64}\.[\w-]{16,}
      | (?<!-)eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*
    )""",
    re.VERBOSE | re.ASCII,
)
# Each is a literal prefix and the pattern that follows it. The last matched group is the secret.
_PREFIXED_TOKENS = (
    *(
        (scheme, r"(?a: +((?=[A-Za-z._~+/-]{0,60}+[\d=])[\w.~+/=-]{16,}))")
        for scheme in ("Bearer", "bearer", "Basic", "Token", "token")
    ),
    ("://", r"((?=[a-z-]{0,60}+[A-Z\d])[\w-]{20,256}+)@"),
    ("login ", r" *(?:--\w+ +)?([0-9a-f]{32,})"),
    ("hooks.slack.com/services/", r"([\w/]{20,})"),
    ("-----BEGIN ", r"[A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----((?s:.)*?)(?:-----END |\Z)"),
)
_PRIVATE_KEY_END = re.compile(r"-----END [A-Z ]{0,30}PRIVATE KEY")
_BASE64_LINES = re.compile(r"[A-Za-z0-9+/=\r\n]*")

_SHELL_ARGUMENT = (
    r"""(?:'(?![${])([^'\n]{1,256})'|"(?![${])([^"\n]{1,256})"|([^\s'"${<\[-][^\s'"`]{2,256}))"""
)
_SQL_STRING = r""" {1,8}\\?(?:'(?![\s,)+.\]]|\{\w*\}|%s')([^'\n]{1,256}?)\\?'|"(?=\w)([^"\n]{1,256}?)\\?")"""
_POSITIONAL_PASSWORDS = (
    # The lookahead excludes a placeholder, and a port followed by a path that contains "@".
    (
        "://",
        r"""[^\s/:'"\[]{0,256}+:(?![{<]|\$[{A-Z(]|%s@|%\(|\d{2,5}/|/)([^\s'"]{1,256}?)@"""
        r"""(?!(?:\w{1,16}/\w)?[^\s/'",]{0,256}@)""",
    ),
    ("curl ", r"[^\n]{0,300}?(?<= )(?:-u|--user) +['\"]?[^\s:]{1,100}:([^\s'\"${][^\s'\"]*)"),
    ("--", rf"(?:password|passwd|token|api-key|secret) +(?![a-z]{{1,3}} ){_SHELL_ARGUMENT}"),
    *((client, rf"[^\n|;]{{0,300}}? -p{_SHELL_ARGUMENT}") for client in ("mysql", "mariadb")),
    ("sshpass -p", rf" *{_SHELL_ARGUMENT}"),
    ("mongo", rf"[a-z]* -[^\n|;]{{0,300}}? -p +{_SHELL_ARGUMENT}"),
    ("docker login", rf"[^\n|;]{{0,300}}? -p +{_SHELL_ARGUMENT}"),
    ("redis-cli", rf"[^\n|;]{{0,300}}? -a +{_SHELL_ARGUMENT}"),
    ("sqlcmd", rf"[^\n|;]{{0,300}}? -P *{_SHELL_ARGUMENT}"),
    *((keyword, _SQL_STRING) for keyword in ("PASSWORD", "password", "Password")),
    ("IDENTIFIED ", rf"(?:WITH \w+ )?BY{_SQL_STRING}"),
    ("identified ", rf"(?:with \w+ )?by{_SQL_STRING}"),
)
_ENV_MAGIC = re.compile(r"%(?:set_)?env +(\w++) +([^\s=${]\S*)")


def _find_prefixed_secrets(text: str, patterns: Iterable[tuple[str, str]]) -> Iterator[Span]:
    """Yield the secrets that the (prefix, pattern) pairs match. A pattern is compiled on first use."""
    for prefix, pattern in patterns:
        if prefix in text:
            matches = re.finditer(re.escape(prefix) + pattern, text)
            yield from (match.span(match.lastindex or 0) for match in matches)


def find_positional_passwords(text: str) -> Iterator[Span]:
    """Yield the spans of passwords in URLs, command lines and SQL statements."""
    yield from _find_prefixed_secrets(text, _POSITIONAL_PASSWORDS)
    yield from (match.span(2) for match in _ENV_MAGIC.finditer(text) if is_secret_name(match[1]))


def find_formatted_secrets(text: str) -> Iterator[Span]:
    """Yield the spans of API keys, tokens and private keys that have a known format."""
    yield from (match.span() for match in _KEY_FORMATS.finditer(text))
    yield from _find_prefixed_secrets(text, _PREFIXED_TOKENS)
    # Truncation can remove the BEGIN line of a private key, so also scan backwards from each END line.
    for end in (match.start() for match in _PRIVATE_KEY_END.finditer(text)):
        body = _BASE64_LINES.match(text[max(0, end - SECRET_MARGIN_CHARS) : end][::-1])
        if body and body.end():
            yield end - body.end(), end
