"""Find data leakage by abstract interpretation. Nothing here runs the user's code.

`interpreter` visits the cells in document order and inlines the notebook's own functions at each call. Each
array or table is a `values.Data`, which records its row set (`rows`), its columns (`columns`) and the fits
that influenced it. `detector` compares these whenever a model is fitted, applied or scored.
"""

from .detector import Leak
from .interpreter import find_leaks

__all__ = ["Leak", "find_leaks"]
