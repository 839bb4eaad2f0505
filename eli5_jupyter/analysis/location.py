"""A position in a notebook cell or a workspace file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Location:
    """Either `cell` (the position from 1) or `path` (relative to the root) is set. Lines count from 1."""

    cell: int | None = None
    path: str = ""
    line: int | None = None
    end_line: int | None = None

    def __str__(self) -> str:
        if self.cell is not None:
            return f"cell {self.cell}"
        return f"{self.path}:{self.line}" if self.line else self.path
