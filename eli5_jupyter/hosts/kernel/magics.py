"""Register `%eli5`, `%%eli5` and `%btw`, with their help text and input transformer."""

import re
from collections.abc import Callable
from tokenize import DEDENT, INDENT, TokenInfo
from typing import Self

from IPython.core.inputtransformer2 import EscapedCommand
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import no_var_expand

lazy from .magic_requests import run_btw_magic, run_eli5_magic

_QUESTION_LINE = re.compile(r"\s*%(?:eli5|btw)\s+\S")


class _QuestionTransformer(EscapedCommand):
    """Transform `%btw why?` into a magic call before IPython parses the trailing `?` as a help request."""

    priority = 1

    @classmethod
    def find(cls, tokens_by_line: list[list[TokenInfo]]) -> Self | None:
        for tokens in tokens_by_line:
            first_token = next((token for token in tokens if token.type not in (INDENT, DEDENT)), None)
            if first_token and first_token.string == "%" and _QUESTION_LINE.match(first_token.line):
                return cls(first_token.start)
        return None


def register_magics(shell: InteractiveShell) -> Callable[[], None]:
    """Register the magics in `shell`, and return the function that unregisters them."""

    def eli5(line: str, cell: str | None = None) -> None:
        """Explain something in plain words, from this session's code, outputs and variables.

        ::

            %eli5                      the last error
            %eli5 df                   a name
            %eli5 what is a p-value?   any text, taken as it is written
            %%eli5 [question]          the code below it, which is not run

        Options come first, and ``--`` ends them::

            -a, --action ACTION        explain (the default), translate, critique or summarize
            -l, --language LANGUAGE    the answer's language, such as French or pt-BR
            --level LEVEL              newcomer, student or expert

        Interrupt the kernel to stop an answer. ``jupyter eli5 use`` chooses the model.
        """
        run_eli5_magic(shell, line, cell)

    def btw(line: str) -> None:
        """Answer one side question about this notebook or session.

        ::

            %btw [-l LANGUAGE] [--level LEVEL] why did the last cell fail?
        """
        run_btw_magic(shell, line)

    manager, transformers = shell.magics_manager, shell.input_transformer_manager.token_transformers
    magics = [("line", eli5), ("cell", eli5), ("line", btw)]
    previous_magics = [manager.magics[kind].get(magic.__name__) for kind, magic in magics]
    for kind, magic in magics:
        manager.magics[kind][magic.__name__] = no_var_expand(magic)
    transformers.append(_QuestionTransformer)

    def unregister_magics() -> None:
        transformers.remove(_QuestionTransformer)
        for (kind, magic), previous_magic in zip(magics, previous_magics, strict=True):
            manager.magics[kind].pop(magic.__name__, None)
            if previous_magic:
                manager.magics[kind][magic.__name__] = previous_magic

    return unregister_magics
