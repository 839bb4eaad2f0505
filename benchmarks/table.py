"""Format results as the Markdown tables of docs/performance.md."""

from collections.abc import Iterable, Sequence


def _format_value(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.1f}" if abs(value) < 20 else f"{value:,.0f}"
    return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, flushing each row as `rows` yields it."""
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(_format_value, row))} |", flush=True)
