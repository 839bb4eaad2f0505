"""Replace secrets in text before it is sent to a model."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from .ansi import build_index_mapper, has_ansi, strip_ansi
lazy from .assignments import SecretCandidate, find_assigned_secrets
lazy from .names import find_name_hints, is_secret_name
lazy from .patterns import Span, find_formatted_secrets, find_positional_passwords
lazy from .python_literals import find_secret_literals
lazy from .python_source import has_identifier, is_identifier_at

MASK = "[MASKED]"
_MIN_VALUE_CHARS = 6  # a shorter value would also match ordinary words
_MAX_LEARNED_VALUES = 1000
_MAX_CACHED_SOURCE_CHARS = 10_000
_MAX_IDENTIFIER_LOOKUPS = 200
_ABBREVIATED_PREFIX_CHARS = 8
# Masked where they are assigned, but too common in code and prose to mask everywhere.
_UNLEARNED_VALUES = frozenset({MASK, "password", "access_token", "refresh_token", "client_credentials"})
_LINE = re.compile(r"[^\n]+")


def get_environment_secrets(environment: Mapping[str, str] = os.environ) -> list[str]:
    """Return the values of the variables in `environment` that have a secret name."""
    return [
        environment[name]
        for name in environment
        if name != "PWD" and (is_secret_name(name) or name.upper().endswith("_KEY"))
    ]


def _find_candidates(text: str) -> Iterator[SecretCandidate]:
    """Yield the secrets that only their context identifies, as opposed to their format."""
    if hint_indexes := find_name_hints(text):
        yield from find_assigned_secrets(text, hint_indexes)
    for start, end in (*find_secret_literals(text, hint_indexes), *find_positional_passwords(text)):
        yield SecretCandidate(start, end)


def _extract_values(source: str) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """Return each secret value in `source` with its `SecretCandidate.operand_names`."""
    return tuple(
        (source[start:end], operand_names)
        for start, end, operand_names in _find_candidates(source)
        if end - start >= _MIN_VALUE_CHARS and source[start:end] not in _UNLEARNED_VALUES
    )


_extract_cached_values = lru_cache(maxsize=8192)(_extract_values)


def _detect_secrets(text: str) -> tuple[tuple[Span, ...], tuple[SecretCandidate, ...]]:
    """Return the formatted secrets and the candidates in `text`. Neither depends on a `Masker`."""
    return tuple(find_formatted_secrets(text)), tuple(_find_candidates(text))


# Successive questions about a notebook mask mostly the same cells and outputs.
_detect_cached_secrets = lru_cache(maxsize=512)(_detect_secrets)


def _merge_spans(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _find_abbreviations(text: str, value: str) -> Iterator[Span]:
    """Yield the prefixes of `value` that end in an ellipsis, as pandas displays a long string."""
    prefix = value[:_ABBREVIATED_PREFIX_CHARS]
    if len(value) > len(prefix) and prefix in text:
        for match in re.finditer(rf"({re.escape(prefix)}\S{{0,200}}?)(?:\.\.\.|…)", text):
            if value.startswith(match[1]):
                yield match.span(1)


class Masker:
    """Replace detected secrets and all `known` values with `MASK`, preserving line numbers."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._known_values = {value for value in known if len(value) >= _MIN_VALUE_CHARS}
        self._known_secrets: dict[str, tuple[str, ...]] = {}  # to `SecretCandidate.operand_names`
        self._sources: set[str] = set()
        self._identifier_cache: dict[str, bool] = {}

    def learn(self, text: str) -> None:
        """Record the secrets assigned in `text`, so that they are also masked in outputs and slices."""
        source = strip_ansi(text)
        if source in self._sources:
            return
        self._sources.add(source)
        self._identifier_cache.clear()
        extract = _extract_cached_values if len(source) <= _MAX_CACHED_SOURCE_CHARS else _extract_values
        for value, operand_names in extract(source):
            if len(self._known_secrets) < _MAX_LEARNED_VALUES and self._known_secrets.get(value) != ():
                self._known_secrets[value] = operand_names

    def register_secrets(self, values: Iterable[str]) -> None:
        """Record `values` as secrets."""
        self._known_secrets.update(dict.fromkeys(filter(None, values), ()))

    def __call__(self, text: str) -> str:
        return self.mask_parts(text)[0]

    def mask_parts(self, *parts: str) -> list[str]:
        """Mask consecutive `parts` as one text, so that a secret across a boundary is detected."""
        text = "".join(parts)
        spans = self.find_spans(text)
        masked_parts, part_start = [], 0
        for part in parts:
            part_end = part_start + len(part)
            fragments, index = [], part_start
            for span_start, span_end in spans:
                start, end = max(span_start, part_start), min(span_end, part_end)
                if start < end:
                    fragments += [text[index:start], _LINE.sub(MASK, text[start:end])]
                    index = end
            masked_parts.append("".join(fragments) + text[index:part_end])
            part_start = part_end
        return masked_parts

    def find_spans(self, text: str) -> list[Span]:
        """Return the sorted, disjoint spans of the secrets in `text`, ignoring ANSI escape sequences."""
        spans = _merge_spans(self._find_plain_spans(strip_ansi(text)))
        if not spans or not has_ansi(text):
            return spans
        map_index = build_index_mapper(text)
        return [(map_index(start), map_index(end - 1) + 1) for start, end in spans if start < end]

    def _find_plain_spans(self, text: str) -> Iterator[Span]:
        detect = _detect_cached_secrets if len(text) <= _MAX_CACHED_SOURCE_CHARS else _detect_secrets
        formatted_spans, candidates = detect(text)
        yield from formatted_spans
        local_identifiers: dict[str, bool] = {}

        def is_identifier(name: str) -> bool:
            # Each lookup scans `text`, so the limit keeps masking linear.
            if name not in local_identifiers and len(local_identifiers) < _MAX_IDENTIFIER_LOOKUPS:
                local_identifiers[name] = self._is_known_identifier(name) or has_identifier(text, name)
            return local_identifiers.get(name, False)

        for start, end, operand_names in candidates:
            if not (operand_names and all(map(is_identifier, operand_names))):
                yield start, end
        for value in self._known_values:
            yield from _find_abbreviations(text, value)
            if value in text:
                yield from (match.span() for match in re.finditer(re.escape(value), text))
        for value, operand_names in tuple(self._known_secrets.items()):
            yield from _find_abbreviations(text, value)
            if value not in text or (operand_names and all(map(self._is_known_identifier, operand_names))):
                continue
            is_also_identifier = value.isidentifier() and is_identifier(value)
            pattern = re.escape(value)
            if is_also_identifier or value.isalpha() or value.isdecimal() or len(value) < _MIN_VALUE_CHARS:
                # The weak password "postgres" must not match in "postgresql", nor "123456" in "0.123456".
                pattern = rf"(?:(?<![A-Za-z\d_])|(?<=\\[nrt]))(?<!\d\.){pattern}(?![A-Za-z\d_])"
            for match in re.finditer(pattern, text):
                if not (is_also_identifier and is_identifier_at(text, *match.span())):
                    yield match.span()

    def _is_known_identifier(self, name: str) -> bool:
        is_identifier = self._identifier_cache.get(name)
        if is_identifier is None:
            is_identifier = any(has_identifier(source, name) for source in tuple(self._sources))
            self._identifier_cache[name] = is_identifier
        return is_identifier
