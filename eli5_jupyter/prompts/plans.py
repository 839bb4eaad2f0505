"""The steps by which code produces or validates a small model's answer. `core.plan_executor` runs them."""

from dataclasses import dataclass
from typing import Literal

type Verdict = Literal["wrong", "not wrong", "not enough evidence"]


@dataclass(frozen=True)
class ProsePlan:
    """Stream one completion, and translate it if it is not in `language`."""

    language: str


@dataclass(frozen=True)
class CritiquePlan:
    """Request an assessment, then one of `verdicts`. A single verdict requires no second request."""

    language: str
    verdicts: tuple[Verdict, ...]


@dataclass(frozen=True)
class TranslationPlan:
    """Translate the prose in `text`, which is masked, into `language`."""

    language: str
    text: str
    code_language: str = ""  # set if `text` is source code


@dataclass(frozen=True)
class FlowchartPlan:
    """Draw the control flow of `python_source` if it has any; otherwise request a flowchart."""

    language: str
    python_source: str = ""


type AnswerPlan = ProsePlan | CritiquePlan | TranslationPlan | FlowchartPlan
