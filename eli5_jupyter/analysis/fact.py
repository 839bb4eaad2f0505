"""The result of a rule."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

from .location import Location
from .messages import Language, Message

type Role = Literal["cause", "mistake", "meaning", "origin", "context"]

ROLES: tuple[Role, ...] = get_args(Role.__value__)
_MIN_UNFOLDED_COUNT = 3
_MAX_UNFOLDED_PER_ROLE = 4


@dataclass(frozen=True)
class Fix:
    """The whole corrected `source` of the cell at position `cell`."""

    cell: int
    source: str


@dataclass(frozen=True)
class Fact:
    """One computed statement about the notebook. `Rule.run` sets `rule`, `role` and `kind`."""

    message: Message
    code: str = ""  # source lines that accompany the text
    location: Location | None = None  # of `code`, or of the statement that the fact is about
    subject: str = ""  # the variable or expression that the fact is about
    fix: Fix | None = None
    diagram: str = ""  # a Mermaid flowchart
    is_heuristic: bool = False  # the text must then say that it is an estimate
    rule: str = ""
    role: Role = "context"
    kind: str = ""
    is_folded: bool = False  # set by `sort_facts`

    @cached_property
    def locations(self) -> list[Location]:
        """`location`, followed by the other locations that the text names."""
        return list(dict.fromkeys(filter(None, [self.location, *self.message.get_locations()])))

    def render(self, language: Language = "en", include_data: bool = False) -> str:
        """Return the text. Values from the user's data are withheld unless `include_data` is true."""
        return self.message.render(language, include_data)


def sort_facts(facts: Iterable[Fact]) -> list[Fact]:
    """Return `facts` in display order, with `is_folded` set. The order within a role is preserved."""
    facts = list(facts)
    has_finding = any(fact.role in ("cause", "mistake", "meaning") for fact in facts)
    ordered: list[Fact] = []
    for role in ROLES:
        for index, fact in enumerate(fact for fact in facts if fact.role == role):
            if role == "context":
                unfolded_count = sum(not earlier.is_folded for earlier in ordered)
                is_folded = unfolded_count >= _MIN_UNFOLDED_COUNT or (has_finding and fact.kind == "docs")
            else:
                is_folded = index >= _MAX_UNFOLDED_PER_ROLE
            ordered.append(replace(fact, is_folded=is_folded))
    return ordered
