"""The CPU time of the grep tool, compared with single-threaded ripgrep."""

import json
import os
import random
import shutil
import statistics
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from eli5_jupyter.masking.masker import Masker
from eli5_jupyter.settings.schema import Eli5
from eli5_jupyter.workspace.access_policy import Workspace
from eli5_jupyter.workspace.tools.executor import ToolExecutor

from .table import print_table

# Each pattern matches `NEEDLE`, and too few other lines to reach the result limit.
NEEDLE = "def quokka_retry(count): raise QuokkaError(count)  # def total_ordering 年龄 2024_77_2024\n"
PATTERNS = {
    "literal": "quokka_retry",
    "short literal": "quokka",
    "literal in many files": "def total_ordering",
    "definition": r"def\s+\w*quokka\w*\(",
    "three words": "quokka|wombat|numbat",
    "leading class": r"\w+kkaError\(",
    "group": "(quokka|wombat)",
    "Chinese": "年龄",
    "no letters": r"\d{4}\D\d{2}\D\d{4}$",
}


class Measurement(NamedTuple):
    directory: str
    pattern: str
    eli5_ms: float  # CPU time; the median of the repeats
    rg_ms: float


def write_sources(root: Path, file_count: int = 10_000) -> None:
    """Copy `file_count` standard library modules to `root`, repeating as needed, 20 per directory."""
    stdlib_directory = Path(sysconfig.get_path("stdlib"))
    sources = [path for path in sorted(stdlib_directory.rglob("*.py")) if "site-packages" not in path.parts]
    for index, source in enumerate(islice(cycle(sources), file_count)):
        directory = root / f"part{index // 500}" / f"package{index // 20}"
        directory.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, directory / f"module{index}.py")


def write_small_files(root: Path, file_count: int = 100_000) -> None:
    for index in range(file_count):
        (root / f"label{index}.txt").write_text(f"{index % 80} 0.51 0.42 0.13 0.27\n")


def write_log(root: Path, line_count: int = 100_000) -> None:
    rng = random.Random(0)
    lines = (
        f"12:00:00 INFO step {step} loss={rng.random():.6f} saved a checkpoint\n"
        for step in range(line_count)
    )
    (root / "train.log").write_text("".join(lines))


def _measure_grep_tool_s(root: Path, pattern: str) -> float:
    start_time = time.process_time()
    executor = ToolExecutor(Workspace(root, Masker()), Eli5(), allow_rows=False)
    result = executor.run("grep", json.dumps({"pattern": pattern}))
    cpu_s = time.process_time() - start_time
    if not result.ok or "needle.py" not in result.line_ranges or "there are more" in result.detail:
        raise RuntimeError(f"grep for pattern={pattern!r} failed or was truncated: {result.text}")
    return cpu_s


def _measure_ripgrep_s(root: Path, pattern: str) -> float:
    command = ["rg", "-j1", "--no-config", "--ignore-case", "--line-number", pattern, str(root)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"ripgrep found no match for pattern={pattern!r}")
    return usage.ru_utime + usage.ru_stime


def measure_searches(repeat_count: int = 5) -> list[Measurement]:
    """Measure each pattern on each dataset. Requires `rg` on the PATH, and POSIX for `os.wait4`."""
    literal = {"literal": PATTERNS["literal"]}
    datasets: list[tuple[str, Callable[[Path], None], dict[str, str]]] = [
        ("10,000 source files", write_sources, PATTERNS),
        ("100,000 files in one directory", write_small_files, literal),
        ("a 100,000-line log", write_log, literal),
    ]
    measurements = []
    for directory, write_files, patterns in datasets:
        with tempfile.TemporaryDirectory() as temporary_directory:
            root = Path(temporary_directory)
            write_files(root)
            (root / "needle.py").write_text(NEEDLE, encoding="utf-8")
            for name, pattern in patterns.items():
                pairs = [
                    (_measure_grep_tool_s(root, pattern), _measure_ripgrep_s(root, pattern))
                    for _ in range(repeat_count + 1)
                ]
                eli5_ms, rg_ms = (statistics.median(times) * 1000 for times in zip(*pairs[1:], strict=True))
                measurements.append(Measurement(directory, name, eli5_ms, rg_ms))
    return measurements


def main() -> None:
    if not shutil.which("rg"):
        print("Skipped: it needs ripgrep's `rg` on the PATH.")
        return
    rows = ((*measurement, measurement.eli5_ms / measurement.rg_ms) for measurement in measure_searches())
    print_table(["Directory", "Pattern", "eli5, ms", "`rg -j1`, ms", "Ratio"], rows)
