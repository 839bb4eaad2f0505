"""CPU time of recording a cell, and of profiling a table of 100,000 and of 10 million rows."""

import time
from collections.abc import Callable
from functools import partial
from statistics import median

import numpy as np
import pandas as pd
from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult, InteractiveShell
from sklearn.linear_model import Ridge
from traitlets.config import Config

from eli5_jupyter.hosts.kernel.introspection.execution_history import ExecutionRecorder
from eli5_jupyter.hosts.kernel.introspection.profiles import profile_data

from .table import print_table

_CELLS = {
    "a number": "count = count + 1",
    "two 20-column tables": "train = table.dropna()\ntrain.head()",
    "two tables, an array and an estimator": "model.fit(train, target)\nmodel.predict(table)",
}


def _measure_cpu_ms(function: Callable[[], object], repeat_count: int) -> float:
    durations = []
    for _ in range(repeat_count):
        start = time.process_time()
        function()
        durations.append((time.process_time() - start) * 1000)
    return median(durations)


def _record_cell(recorder: ExecutionRecorder, source: str) -> None:
    info = ExecutionInfo(source, store_history=True, silent=False, shell_futures=True, cell_id="cell")
    recorder.on_pre_run_cell(info)
    recorder.on_post_run_cell(ExecutionResult(info))


def _create_table(row_count: int) -> pd.DataFrame:
    generator = np.random.default_rng(0)
    cities = pd.array(["Oslo", "Lima", "?"], dtype="str")
    return pd.DataFrame(
        {
            "price": generator.random(row_count),
            "age": generator.integers(0, 99, row_count),
            "city": cities.take(generator.integers(0, len(cities), row_count)),
        }
    )


def main() -> None:
    shell = InteractiveShell(config=Config(HistoryManager={"enabled": False}))
    table = pd.DataFrame(np.eye(20)).add_prefix("column_")
    target = np.ones(20)
    shell.user_ns.update(
        count=1, table=table, train=table.copy(), target=target, model=Ridge().fit(table, target)
    )
    recorder = ExecutionRecorder(shell)
    print_table(
        ["Recording a cell that uses", "Median CPU ms"],
        [
            (label, f"{_measure_cpu_ms(partial(_record_cell, recorder, source), 300):.2f}")
            for label, source in _CELLS.items()
        ],
    )
    print_table(
        ["Rows in a 3-column profile", "Median CPU ms"],
        [
            (
                f"{row_count:,}",
                _measure_cpu_ms(partial(profile_data, _create_table(row_count), lambda: False), 9),
            )
            for row_count in (100_000, 10_000_000)
        ],
    )


if __name__ == "__main__":
    main()
