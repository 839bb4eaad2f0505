"""The order in which cells ran, combined from the kernel's records and those of the front end."""

from collections import deque
from collections.abc import Sequence

from ..notebook.model import Cell
from .runtime_values import RuntimeValues


def get_run_order(cell: Cell, runtime: RuntimeValues) -> tuple[int, int] | None:
    """Return a sort key for the last observed run of `cell`, or None if none was observed.

    The kernel records every run from the time that it starts recording, so all other runs came earlier.
    """
    if not cell.source.strip():
        return None  # an emptied cell keeps its old record, because the front end no longer executes it
    if run := runtime.runs.get(cell.id):
        return 1, run.order
    return (0, cell.run.order) if cell.run else None


def compute_execution_order(cells: Sequence[Cell], runtime: RuntimeValues, all_runs_seen: bool) -> list[int]:
    """Return cell numbers, oldest run first, including repeated successful runs of unchanged source.

    Unless `all_runs_seen`, a cell without an observed run is assumed to have run before the cells below it.
    The values of saved execution counts are not used, because they may come from another kernel.
    """
    observed = _order_observed_runs(cells, runtime)
    if all_runs_seen:
        return observed
    counted = [cell.number for cell in cells if cell.execution_count is not None]
    last_number = max([*observed, *counted], default=len(cells))
    pending = deque(
        cell.number for cell in cells if cell.number <= last_number and not get_run_order(cell, runtime)
    )
    order = []
    for number in observed:
        while pending and pending[0] < number:
            order.append(pending.popleft())
        order.append(number)
    return [*order, *pending]


def _order_observed_runs(cells: Sequence[Cell], runtime: RuntimeValues) -> list[int]:
    observed = sorted((order, cell.number) for cell in cells if (order := get_run_order(cell, runtime)))
    numbers = {cell.id: cell.number for cell in cells if cell.id in runtime.runs}
    last_records = {record.cell_id: record for record in runtime.history if record.cell_id in numbers}
    recorded = [
        numbers[record.cell_id]
        for record in runtime.history
        if (last := last_records.get(record.cell_id))
        and (record is last or (record.checksum == last.checksum and not record.error_type))
    ]
    recorded_numbers = set(recorded)
    return [*(number for _, number in observed if number not in recorded_numbers), *recorded]
