"""Rule metadata, and the decorators that register a rule for each trigger."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Literal, TypedDict, Unpack

from ..errors import log_unexpected_error
from .context import AnalysisContext
from .exception import ExceptionInfo
from .fact import Fact, Role
from .fixes import is_valid_fix

type Trigger = Literal["exception", "warning", "selection", "notebook", "overview", "code"]
type ContextRule = Callable[[AnalysisContext], Iterable[Fact]]
type ExceptionRule = Callable[[AnalysisContext, ExceptionInfo], Iterable[Fact]]

_RULES: dict[str, Rule] = {}
_RULE_DIRECTORY = Path(__file__).with_name("rules")
# The decorators that register a rule for a trigger whose name need not appear in the rule's module.
_IMPLYING_DECORATORS = frozendict(exception=("exception_rule(", "failure_rule("), notebook=("mistake_rule(",))


@dataclass(frozen=True)
class Rule:
    id: str
    trigger: Trigger
    find_facts: ContextRule
    role: Role
    kind: str = ""  # the `kind` of its facts; by default the role
    priority: int = 50  # a lower value comes first within a role
    is_fallback: bool = False  # runs only if no earlier rule produced a fact of the same role
    summary: str = ""  # for the manual's list of rules
    example: str = ""  # source on which a notebook rule fires; `# %%` separates cells

    def run(self, context: AnalysisContext) -> list[Fact]:
        """Return this rule's facts. An error in the rule is logged, so that the other facts survive."""
        try:
            return [
                replace(
                    fact,
                    rule=self.id,
                    role=self.role,
                    kind=fact.kind or self.kind or self.role,
                    fix=fact.fix if fact.fix and is_valid_fix(fact.fix, context.selection.cells) else None,
                )
                for fact in self.find_facts(context)
            ]
        except Exception as error:  # noqa: BLE001 (see the docstring)
            log_unexpected_error(error)
            return []


class RuleOptions(TypedDict, total=False):
    kind: str
    priority: int
    is_fallback: bool
    summary: str
    example: str


def rule(
    rule_id: str, trigger: Trigger, role: Role, **options: Unpack[RuleOptions]
) -> Callable[[ContextRule], ContextRule]:
    """Register a function of an `AnalysisContext` as the rule `rule_id`."""

    def register(find_facts: ContextRule) -> ContextRule:
        if rule_id in _RULES:
            raise ValueError(f"rule_id {rule_id!r} is already registered.")
        _RULES[rule_id] = Rule(rule_id, trigger, find_facts, role, **options)
        return find_facts

    return register


def exception_rule(
    rule_id: str,
    *error_names: str,
    role: Role = "cause",
    skips_libraries: bool = False,
    **options: Unpack[RuleOptions],
) -> Callable[[ExceptionRule], ExceptionRule]:
    """Register a rule for the exceptions named in `error_names`, or for every exception if there are none.

    With `skips_libraries`, it ignores exceptions from library code, whose operands are not in the cell.
    """

    def register(find_facts: ExceptionRule) -> ExceptionRule:
        @rule(rule_id, "exception", role, **options)
        def find_exception_facts(context: AnalysisContext) -> Iterable[Fact]:
            exception = context.exception
            if exception is None or (skips_libraries and exception.is_from_library):
                return ()
            return find_facts(context, exception) if not error_names or exception.name in error_names else ()

        return find_facts

    return register


@cache
def get_rules(*triggers: Trigger) -> list[Rule]:
    """Return the rules in the `rules` package that have one of `triggers`, in order of priority.

    Only the modules whose source mentions one of `triggers`, or a decorator that implies it, are imported.
    """
    markers = [
        marker.encode()
        for trigger in triggers
        for marker in (f'"{trigger}"', *_IMPLYING_DECORATORS.get(trigger, ()))
    ]
    for path in sorted(_RULE_DIRECTORY.glob("*.py")):
        if any(map(path.read_bytes().__contains__, markers)):
            import_module(f".rules.{path.stem}", __package__)
    # Another thread may be registering the rules of another trigger, so iterate over a copy.
    matching = (candidate for candidate in _RULES.copy().values() if candidate.trigger in triggers)
    return sorted(matching, key=lambda candidate: (candidate.is_fallback, candidate.priority, candidate.id))
