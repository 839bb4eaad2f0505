"""The cause of a misspelled keyword argument when only the error message has the parameter's name."""

import re
from collections.abc import Iterator

from ..context import AnalysisContext
from ..exception import ExceptionInfo
from ..fact import Fact
from ..messages import format_code
from ..rule import exception_rule
from .missing_names import describe_unknown_keyword, find_rejected_keywords

_SUGGESTION = re.compile(r"(\w+)\(\) got an unexpected keyword argument '(\w+)'\. Did you mean '(\w+)'\?")


@exception_rule("suggested-keyword", "TypeError", kind="keyword", is_fallback=True, priority=2)
def explain_suggested_keyword(_context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    if not (match := _SUGGESTION.search(exception.message)):
        return
    function_name, keyword, parameter = match.groups()
    for call, argument in find_rejected_keywords(exception):
        callee = format_code(call.func)
        if argument.arg == keyword and callee.rpartition(".")[2] == function_name:
            yield from describe_unknown_keyword(callee, argument, [parameter], exception.region)
