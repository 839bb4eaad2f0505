"""The duration of `%load_ext`, compared with importing anywidget, each in a new kernel."""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.support.kernel import Kernel

from .table import print_table
from .timing import measure_elapsed_ms

_STATEMENTS = ("import anywidget", "%load_ext eli5_jupyter")
_ROUND_COUNT = 15


def _measure_in_new_kernel(statement: str) -> float:
    with TemporaryDirectory() as directory, Kernel(Path(directory)) as kernel:
        kernel.run("pass")
        outputs = []
        elapsed_ms = measure_elapsed_ms(lambda: outputs.append(kernel.run(statement)))
        assert not outputs[0].errors
        return elapsed_ms


def main() -> None:
    rounds = [[_measure_in_new_kernel(statement) for statement in _STATEMENTS] for _ in range(_ROUND_COUNT)]
    medians = map(median, zip(*rounds, strict=True))
    print_table(
        ["In a new kernel", "ms"], zip((f"`{statement}`" for statement in _STATEMENTS), medians, strict=True)
    )
