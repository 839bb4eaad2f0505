"""The record of one cell execution."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True)
class Execution:
    """Holds the source and JSON descriptions only, so it keeps none of the user's objects alive."""

    serial: int
    cell_id: str
    execution_count: int | None
    source: str
    checksum: int
    variables: dict[str, dict[str, Any]] = field(default_factory=dict)  # see `VariableChange`
    error_type: str = ""
    error_line_number: int = 0

    @property
    def run_label(self) -> str:
        return "" if self.execution_count is None else f"In[{self.execution_count}]"

    def get_line(self, line_number: int) -> str:
        """Return the stripped line with the 1-based `line_number`, or "" for 0."""
        return self.source.split("\n")[line_number - 1].strip() if line_number else ""
