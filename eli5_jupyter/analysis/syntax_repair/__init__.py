"""Search for small edits that make a cell with a syntax error compile."""

from .error_info import Edit, SyntaxErrorInfo, find_syntax_error
from .search import repair_source

__all__ = ["Edit", "SyntaxErrorInfo", "find_syntax_error", "repair_source"]
