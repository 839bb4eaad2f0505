"""Match paths against `.eli5ignore` and `.gitignore` files, case-insensitively."""

import os
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

lazy import regex
lazy from wcmatch import glob

from .errors import WorkspaceError
from .file_io import open_text, read_bytes
from .file_types import NAME_CACHE_SIZE
from .ignore_syntax import convert_git_pattern, expand_eli5_pattern, normalize_path

ELI5IGNORE = ".eli5ignore"
GITIGNORE = ".gitignore"
MATCH_TIMEOUT_S = 0.2
_MAX_FILE_BYTES = 200_000


def translate_glob(pattern: str) -> str:
    """Return the regular expression for the glob `pattern`."""
    sources, _ = glob.translate(pattern, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX)
    return "|".join(sources) or "(?!)"


class _Rule(NamedTuple):
    line_number: int
    text: str
    is_negated: bool
    globs: list[str]


def _match_pattern(pattern: regex.Pattern[str], text: str) -> bool:
    return bool(pattern.match(text, timeout=MATCH_TIMEOUT_S))


_match_name = lru_cache(maxsize=NAME_CACHE_SIZE)(_match_pattern)


class _RuleGroup:
    """Consecutive rules with the same polarity, compiled together because each regex call has overhead."""

    def __init__(self, rules: list[_Rule], directory: str) -> None:
        self.rules, self.directory, self.is_negated = rules, directory, rules[0].is_negated
        globs = [pattern for rule in rules for pattern in rule.globs]
        self._name_pattern = self._compile_globs([pattern for pattern in globs if pattern[0] != "/"])
        self._path_pattern = self._compile_globs([pattern[1:] for pattern in globs if pattern[0] == "/"])

    @staticmethod
    def _compile_globs(globs: list[str]) -> regex.Pattern[str] | None:
        return regex.compile("|".join(map(translate_glob, globs))) if globs else None

    @cached_property
    def single_rule_groups(self) -> list[_RuleGroup]:
        return [_RuleGroup([rule], self.directory) for rule in self.rules]

    def match_path(self, path: str, name: str) -> bool:
        """Return whether a rule matches the normalized `path`, whose last component is `name`."""
        try:
            return bool(
                (self._name_pattern and _match_name(self._name_pattern, name))
                or (self._path_pattern and _match_pattern(self._path_pattern, path[len(self.directory) :]))
            )
        except TimeoutError:
            return not self.is_negated


def _parse_rules(path: str, file_name: str, directory: str) -> Iterator[_Rule]:
    with open_text(path, file_name, _MAX_FILE_BYTES) as stream:
        is_encoding_guessed = not stream.encoding.startswith("utf")
        for line_number, text in enumerate((line.strip().lstrip("\ufeff") for line in stream), 1):
            if not text or text.startswith("#"):
                continue
            is_negated = text.startswith("!")
            pattern = normalize_path(text.removeprefix("!"))
            if file_name == GITIGNORE:
                yield _Rule(line_number, text, is_negated, [convert_git_pattern(pattern or "/")])
                continue
            try:
                globs = expand_eli5_pattern(pattern, directory, is_negated, is_encoding_guessed)
            except ValueError as error:
                message = f"line {line_number} (`{text}`) cannot be understood: {error}."
                raise WorkspaceError("DENIED", message) from error
            yield _Rule(line_number, text, is_negated, globs)


@lru_cache(maxsize=128)
def _load_groups(directory: str, file_name: str, content: bytes) -> tuple[_RuleGroup, ...]:
    """Return the rule groups of a file, last first. `content` is only part of the cache key."""
    normalized_directory = normalize_path(directory)
    rules = _parse_rules(directory + file_name, file_name, normalized_directory)
    groups = groupby(rules, attrgetter("is_negated"))
    return tuple(_RuleGroup(list(group), normalized_directory) for _, group in groups)[::-1]


class IgnoreRules(NamedTuple):
    """The rules that apply in one directory. Directory paths are absolute and end in a separator."""

    file_name: str
    groups: tuple[_RuleGroup, ...] = ()  # in descending precedence

    def enter_directory(self, directory: str) -> IgnoreRules:
        """Return these rules plus those in `directory`. Raise `WorkspaceError` if its file is invalid."""
        path = directory + self.file_name
        if not os.access(path, os.F_OK):
            return self
        content = read_bytes(path, self.file_name, _MAX_FILE_BYTES)
        return IgnoreRules(self.file_name, _load_groups(directory, self.file_name, content) + self.groups)

    def is_excluded(self, path: str) -> bool:
        """Return whether the rules exclude `path`, an entry of the most recently entered directory."""
        return bool(self.groups) and self._find_excluding_group(*_split_path(path)) is not None

    def find_excluding_rule(self, path: str) -> tuple[int, _Rule] | None:
        """Return the depth of the directory whose rule excludes `path`, and that rule."""
        path, name = _split_path(path)
        group = self._find_excluding_group(path, name)
        if group is None:
            return None
        match = next((item for item in group.single_rule_groups if item.match_path(path, name)), group)
        return len(Path(group.directory).parts), match.rules[0]

    def _find_excluding_group(self, path: str, name: str) -> _RuleGroup | None:
        for group in self.groups:
            if group.match_path(path, name):
                return None if group.is_negated else group
        return None


def _split_path(path: str) -> tuple[str, str]:
    """Return the normalized `path` and its last component, including a trailing slash."""
    path = normalize_path(path)
    return path, path[path.rfind("/", 0, -1) + 1 :]
