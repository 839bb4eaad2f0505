"""The action table. Each kind of question is one row."""

from dataclasses import dataclass
from typing import Literal

type SelectionActionName = Literal["explain", "translate", "critique", "summarize"]
type ActionName = SelectionActionName | Literal["ask", "btw"]


@dataclass(frozen=True)
class Action:
    name: ActionName
    full_task: str  # the instruction in the full profile; a template of `{subject}` and `{target}`
    is_notebook_wide: bool = False  # requires a question instead of a selection
    uses_facts: bool = True
    includes_mistakes: bool = False  # the facts include those with the role `mistake`
    allows_tools: bool = False
    allows_diagram: bool = False
    is_ephemeral: bool = False  # has no history, and is neither cached nor retained
    max_output_tokens: int = 1200
    timeout_s: float = 90


_ROWS = (
    Action(
        "explain",
        "Explain the highlight: what it is, and why it is here. Open with one plain sentence in bold on what "
        "the thing is and is for, free of jargon. Then say briefly what it means in this {subject}. For an "
        "error, name the cause and give the corrected code. For a number, say what it measures and what this "
        "value suggests. The {subject}'s own sense of a word wins; if you can only give a dictionary sense, "
        "say so.",
        allows_tools=True,
        allows_diagram=True,
    ),
    Action(
        "translate",
        "Translate the highlight into {target}. Give the translation alone, with its layout. Code, paths, "
        "names, numbers and formulas stay exactly as they are. Use the surrounding text only to pick the "
        "right sense of a word.",
        uses_facts=False,
    ),
    Action(
        "critique",
        "Find mistakes in the highlight. Open with a verdict in bold: wrong, not wrong, or not enough "
        "evidence. The verdict must agree with any fact marked (mistake). Then give each problem with its "
        "evidence and its fix, the worst first. Taste is not a mistake, and finding none is a good answer.",
        includes_mistakes=True,
        allows_tools=True,
    ),
    Action(
        "summarize",
        "Summarize the highlight: one line in bold, then at most three short points. Keep the numbers that "
        "matter, and add nothing that is not there.",
        allows_diagram=True,
    ),
    Action(
        "ask",
        "Answer the reader's questions about the {subject}. Lead with the answer in one bold sentence, then "
        "the evidence. If it depends on a part that was left out, say so.",
        is_notebook_wide=True,
        allows_diagram=True,
        max_output_tokens=2048,
        timeout_s=120,
    ),
    Action(
        "btw",
        "Answer one side question about the {subject}, in a few sentences. There will be no follow-up, so "
        "ask nothing back and promise nothing. If it depends on a part that was left out, say so.",
        is_notebook_wide=True,
        is_ephemeral=True,
        timeout_s=120,
    ),
)
ACTIONS: frozendict[str, Action] = frozendict({action.name: action for action in _ROWS})
