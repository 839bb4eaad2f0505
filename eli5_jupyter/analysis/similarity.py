"""Find the name that a misspelled name was meant to be."""

import re
from collections.abc import Iterable
lazy import difflib

_MIN_SIMILARITY = 0.75
_MIN_PREFIX_CHARS = 4
_MAX_COMPLETION_RATIO = 2.5  # of the candidate's length to the prefix's


def find_closest_match(name: str, candidates: Iterable[object]) -> str | None:
    """Return the string in `candidates` that is most similar to `name`, or None if none is similar."""
    key = _normalize_name(name)
    by_key = {_normalize_name(item): item for item in candidates if isinstance(item, str) and item != name}
    # A setter or getter of the exact name is more likely than a name that differs by one letter.
    exact_keys = [candidate for candidate in (key, f"set{key}", f"get{key}") if candidate in by_key]
    similar_keys = exact_keys or difflib.get_close_matches(key, by_key, n=1, cutoff=_MIN_SIMILARITY)
    if not similar_keys and len(name) >= _MIN_PREFIX_CHARS:
        completions = (candidate for candidate in by_key if candidate.startswith(key))
        similar_keys = sorted(
            (item for item in completions if len(item) <= _MAX_COMPLETION_RATIO * len(key)), key=len
        )
    return by_key[similar_keys[0]] if similar_keys else None


def _normalize_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold() or name
