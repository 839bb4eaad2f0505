"""The input of the prompt builder, and the intermediate result that a profile fills in."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from ..masking.masker import Masker
from ..models.interface import Image, Message
from ..notebook.selection import Selection
from ..settings.schema import Eli5
from .actions import Action
from .citations import CitationTargets
from .plans import AnswerPlan
from .snapshot import Snapshot, SnapshotBuilder, build_notebook_snapshot
lazy from ..analysis import Fact

type Facts = Sequence[Fact]  # an alias is evaluated lazily, so creating the dataclass does not import `Fact`

_MIN_NOTEBOOK_FACT_CHARS = 400
_NOTEBOOK_FACT_FRACTION = 0.05  # of the snapshot budget


@dataclass(frozen=True, kw_only=True)
class PromptInput:
    """Everything that a prompt is built from. No text in it is masked yet."""

    action: Action
    selection: Selection
    settings: Eli5
    masker: Masker
    facts: Facts = ()  # in display order
    include_data: bool = False  # whether facts may contain values from the user's data
    is_about_error: bool = False
    question: str = ""
    history: Sequence[Message] = ()
    image: Image | None = None
    language: str = "English"  # of the answer
    translate_to: str = ""
    level: str = "newcomer"
    kernel_status: str = ""
    is_kernel_busy: bool = False  # runtime values are missing because a cell was executing
    has_workspace: bool = False
    subject: str = "notebook"  # the prompt's word for the document
    build_snapshot: SnapshotBuilder = build_notebook_snapshot

    def render_fact(self, fact: Fact) -> str:
        """Return the English text of `fact`, with data values only if `include_data` is set."""
        return fact.render("en", self.include_data)


@dataclass
class PromptDraft:
    """One attempt at a prompt. `scale` is the fraction of each character budget that it may use."""

    input: PromptInput
    scale: float
    has_tools: bool
    images: Sequence[Image]  # empty if the model does not accept images
    citation_targets: CitationTargets = field(default_factory=CitationTargets)
    notice_codes: list[str] = field(default_factory=list)
    snapshot: Snapshot | None = None
    snapshot_budget: int = 0
    grammar: str = ""  # GBNF for the first request
    plan: AnswerPlan | None = None  # None: the model's text is the answer, unchecked

    def add_snapshot(self, max_chars: int) -> Snapshot:
        """Build the snapshot within `max_chars` times `scale`, and record its cells."""
        prompt_input = self.input
        self.snapshot_budget = int(max_chars * self.scale)
        self.snapshot = prompt_input.build_snapshot(
            prompt_input.selection, prompt_input.question, self.snapshot_budget, prompt_input.masker
        )
        self.citation_targets.add_cells(self.snapshot.cells)
        return self.snapshot

    def add_facts(self, facts: Iterable[Fact], max_chars: int) -> list[Fact]:
        """Return the `facts` that fit in `max_chars`, in order, and record their locations."""
        included = []
        for fact in facts:
            if (char_count := len(self.input.render_fact(fact)) + len(fact.code)) <= max_chars:
                included.append(fact)
                max_chars -= char_count
        self.citation_targets.add_facts(included, self.input.selection.cells)
        return included

    def format_fact(self, fact: Fact) -> str:
        """Return the text and code of `fact`, labelled if it is a mistake or a heuristic."""
        labels = "(mistake) " * (fact.role == "mistake") + "(heuristic) " * fact.is_heuristic
        return f"- {labels}{self.input.render_fact(fact)}\n{fact.code}".rstrip()

    def format_state(self, snapshot: Snapshot) -> str:
        """Return the part of a notebook-wide prompt that changes between questions."""
        max_chars = max(_MIN_NOTEBOOK_FACT_CHARS, int(self.snapshot_budget * _NOTEBOOK_FACT_FRACTION))
        facts = "\n".join(map(self.format_fact, self.add_facts(self.input.facts, max_chars)))
        return "\n".join(filter(None, [snapshot.state, facts]))


@dataclass(frozen=True)
class PromptProfile:
    """The wording and budgets for one class of model. The builder assembles the parts."""

    name: str
    max_history_chars: int
    max_snapshot_chars: int | None  # caps the setting of the same name
    max_output_tokens: int | None  # replaces the action's default
    build_system_prompt: Callable[[PromptDraft], str]
    # Both return the messages that precede the history, and the final user message, which may be empty.
    build_selection_messages: Callable[[PromptDraft], tuple[list[Message], str]]
    build_notebook_messages: Callable[[PromptDraft, Snapshot], tuple[list[Message], str]]
