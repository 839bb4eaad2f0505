"""GBNF grammars for a small model's output.

A repetition limit ends an answer at a sentence boundary, unlike a token limit. Each grammar accepts trailing
whitespace, so a model that would continue emits its usual separator and is then forced to stop.
"""

from collections.abc import Iterable

_TRAILING_WHITESPACE = r"[ \n]{0,2}"
# A period ends a sentence only before whitespace, so `0.5` and `df.shape` do not.
# A sentence cannot start with a heading or a bold label, which a small model adds to each one.
_SENTENCE_RULES = r"""
words ::= [^ \n*#] ([^.?。？\n] | [.?] [^ \n] | "e.g. " | "i.e. " | "vs. ")*
sentence ::= words ([.?] [ \n] | [。？]) "\n"{0,2}
last ::= words [.?。？]"""

SINGLE_LINE_GRAMMAR = r'root ::= [^\n]+ "\n"{0,2}'
FLOWCHART_GRAMMAR = r"""root ::= "```mermaid\nflowchart TD\n" edge{1,12} "```"
edge ::= " "{0,4} node (" -->" ("|" label "|")? " " node){1,8} "\n"
node ::= [A-Z] ("[" label "]" | "{" label "}")?
label ::= [^\[\]{}|\n]{1,60}"""


def build_sentence_grammar(*openings: str) -> str:
    """Return a grammar for one sentence per item of `openings`, which starts with that item."""
    sentences = " sentence ".join(f'"{opening}"' for opening in openings)
    return f"root ::= {sentences} last {_TRAILING_WHITESPACE}{_SENTENCE_RULES}"


def build_summary_grammar(opening: str) -> str:
    """Return a grammar for one sentence that starts with `opening`, and one to three list items."""
    root = (
        rf'root ::= "{opening}" words [.。] " "? "\n"{{1,2}} (point "\n"){{0,2}} point {_TRAILING_WHITESPACE}'
    )
    return f'{root}\npoint ::= "- " words [.。]?{_SENTENCE_RULES}'


def build_choice_grammar(choices: Iterable[str]) -> str:
    """Return a grammar for exactly one of `choices`, which must contain no quote or backslash."""
    return "root ::= " + " | ".join(f'"{choice}"' for choice in choices)
