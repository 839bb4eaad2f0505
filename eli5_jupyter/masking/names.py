"""Classify variable, key and field names by whether their values may be secrets."""

import re
from functools import lru_cache

# Every name that `is_secret_name` accepts contains one of these substrings in lower case.
_NAME_HINTS = ("pass", "pw", "secret", "token", "key", "cred", "auth", "login", "sig", "密")

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_a-zA-Z]+")
# "pass" alone is ambiguous (`high_pass`, `forward_pass`), so it needs a qualifier that denotes an account.
_ACCOUNT_QUALIFIER = (
    "db|database|sql|pg|postgres|mongo|redis|oracle|snowflake|rabbit(?:mq)?|mqtt|ldap|user|admin|root|account"
    "|login|auth|smtp|imap|mail|ftp|ssh|vpn|wifi|proxy|api|app|key|store|server|master|my|secret"
)
_PASSWORD_NAME = re.compile(
    rf"pass(?:word|wd|phrase|code)\b|\bpwd\b|secret\b|密码|密钥|(?:{_ACCOUNT_QUALIFIER}) ?(?:pass|pwd?)$"
)
_TOKEN_NAME = re.compile(
    r"token\b|\bcredentials?\b|\bauth$|\bpw$|^sig$|\bsignature$|apikey|\bpass$"
    r"|\b(?:api|access|account|private|auth|app|client|license|master|subscription|encryption|signing"
    r"|openai|anthropic|azure|gemini|deepseek|openrouter|kaggle|stripe|aws|hf) key\b"
)
# Names of a secret's metadata (`password_file`), of a quantity (`cost_per_token`) or of an algorithm's pass.
_NON_SECRET_NAME = re.compile(
    r" (?:file|path|dir|url|uri|name|ids?|len|length|size|type|count|index|col|column|field|prompt|pattern"
    r"|limit|usage|env|var|number|word|list|policy|required|strength|endpoint|header|sock"
    r"|cost|price|rate|ratio|label|message|error|regex|class|mode|method|format|timeout)$"
    r"|\bper |^(?:is|has|use|num|n|max|min) (?:token|pass)"
    r"|\b(?:high|low|band|all|first|second|last|single|multi|one|two|forward|backward) pass$"
)
_RANDOM_STRING = re.compile(
    r"(?=[\w+/=-]++$)(?:.{0,40}?(?=[A-Za-z]{0,15}+\d)[A-Za-z\d]{16}|[\da-f]{8}(?:-[\da-f]{4}){3})"
)
_POSSIBLE_SUBSTRING = re.compile(
    "secret|token|passw|passphrase|passcode|credential|apikey|cookie|bearer|private|webhook|key$|pwd$|pass$"
)
_POSSIBLE_WORD = re.compile(
    r"\b(?:key|pw|pwd|pass|pin|auth|authorization|creds?|dsn|jwt|otp|pat|salt|sas|sk|ssn)s?\b"
)


def find_name_hints(text: str) -> list[int]:
    """Return the sorted indexes in `text` of substrings that can be part of a secret name."""
    # Several times faster than one case-insensitive search. Only "İ" changes length in lower case.
    lowercase_text = text.replace("İ", "i").lower()
    hints = [hint for hint in _NAME_HINTS if hint in lowercase_text]
    return sorted(match.start() for hint in hints for match in re.finditer(hint, lowercase_text))


def _normalize_name(name: str) -> str:
    """Return the words of a snake_case or camelCase `name` in lower case, separated by spaces."""
    return " ".join(_WORD.findall(name)).lower()


@lru_cache(maxsize=4096)
def is_password_name(name: str) -> bool:
    """Return whether `name` denotes a password, which unlike a token may be short or contain spaces."""
    words = _normalize_name(name)
    return bool(_PASSWORD_NAME.search(words)) and not _NON_SECRET_NAME.search(words)


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    """Return whether a variable, key or field called `name` is likely to hold a secret."""
    words = _normalize_name(name)
    is_match = _PASSWORD_NAME.search(words) or _TOKEN_NAME.search(words)
    return bool(is_match) and not _NON_SECRET_NAME.search(words)


def may_hold_secret(name: str) -> bool:
    """Return whether `name` could hold a secret: a superset of `is_secret_name` with more false positives."""
    return bool(
        _POSSIBLE_SUBSTRING.search(name.lower())
        or _POSSIBLE_WORD.search(_normalize_name(name))
        or is_secret_name(name)
    )


def is_secret_string(name: str, value: str) -> bool:
    """Return whether the string `value` is a secret when it is assigned to `name`."""
    if not is_secret_name(name):
        return name.lower().endswith("key") and is_random_string(value)
    if is_password_name(name) or name.lower().endswith("pass"):
        return len(value.strip()) > 4 or any(map(str.isalnum, value))  # not a separator such as ":"
    # In natural language processing, a "token" is a word or a marker such as `<pad>`.
    return len(value) >= 8 and " " not in value and value[0] not in "<["


def is_random_string(value: str) -> bool:
    """Return whether `value` looks machine-generated: a UUID, or 16 alphanumerics that include a digit."""
    return bool(_RANDOM_STRING.match(value))
