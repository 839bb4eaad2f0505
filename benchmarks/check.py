"""Score and time `jupyter eli5 check`, and optionally Waldean, on the notebooks of `leakage_labels.toml`.

The corpus directory must hold each notebook at `<owner>/<repository>/<path>`. See docs/leakage-evaluation.md.
"""

import json
import resource
import subprocess
import sys
import time
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from eli5_jupyter.analysis.engine import Analysis
from eli5_jupyter.analysis.leakage import find_leaks
from eli5_jupyter.analysis.syntax import SourceUnit
from eli5_jupyter.notebook.model import Cell, parse_notebook
from eli5_jupyter.notebook.selection import Selection

type Labels = dict[str, dict[str, Any]]
# The path of a notebook, and the kinds of leak that a finding in it can stand for.
type Finding = tuple[str, frozenset[str]]

LABELS_PATH = Path(__file__).with_name("leakage_labels.toml")
# Waldean has one rule for every misplaced fit, so that rule is credited with any of these kinds.
WALDEAN_KINDS = frozendict(
    {
        "leakage-fit-before-split": frozenset({"preprocessing", "resampling", "fit-on-test"}),
        "leakage-temporal-shuffle": frozenset({"shuffled-time-series"}),
        "leakage-future-feature": frozenset({"target-in-features"}),
    }
)


def run_command(command: Sequence[str | Path]) -> tuple[Any, float]:
    """Return the JSON output of `command` and its CPU time in seconds, start-up included."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(command, capture_output=True, check=False, timeout=900).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return json.loads(output), after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def run_check(paths: Sequence[str]) -> tuple[set[Finding], float]:
    report, seconds = run_command([Path(sys.executable).with_name("jupyter-eli5"), "check", "--json", *paths])
    findings = {
        (finding["path"], frozenset({kind.replace("cross-validation", "preprocessing")}))
        for finding in report["findings"]
        if (kind := finding["rule"].removeprefix("leakage-")) != finding["rule"]
    }
    return findings, seconds


def select_waldean_findings(reports: Sequence[Any], *sections: str) -> set[Finding]:
    return {
        (report["notebook"], WALDEAN_KINDS[finding["flaw_id"]])
        for report in reports
        for section in sections
        for finding in report[section]
        if finding["flaw_id"] in WALDEAN_KINDS
    }


def print_scores(tool: str, findings: set[Finding], seconds: float, labels: Labels) -> None:
    """Print one table row, followed by the missed leaks and the false findings."""
    leaks = {(path, kind) for path, label in labels.items() for kind in label["leaks"]}
    missed = leaks - {(path, kind) for path, kinds in findings for kind in kinds}
    correct = {(path, kinds) for path, kinds in findings if not kinds.isdisjoint(labels[path]["leaks"])}
    unmatched = findings - correct
    false = {
        (path, kinds) for path, kinds in unmatched if kinds.isdisjoint(labels[path].get("debatable", ()))
    }
    print(
        f"{tool}: missed {len(missed)} of {len(leaks)} leaks; {len(correct)} correct, {len(false)} false and "
        f"{len(unmatched - false)} debatable findings; {seconds:.2f} s of CPU"
    )
    for path, kind in sorted(missed):
        print(f"  missed {kind}: {path}")
    for path, kinds in sorted(false):
        print(f"  false {'/'.join(sorted(kinds))}: {path}")


def measure_scaling(paths: Sequence[str], factor: int) -> tuple[float, float]:
    """Return the CPU seconds of the leakage analysis and of all rules, on `factor` times the cells."""
    totals = [0.0, 0.0]
    for path in paths:
        sources = [
            cell.source for cell in parse_notebook(Path(path).read_bytes()).cells if cell.kind == "code"
        ]
        for index in range(len(totals)):
            # The comment makes each source distinct, which defeats the parse cache.
            cells = [
                Cell(number, "", "code", f"{source}\n# {factor} {index} {number}")
                for number, source in enumerate(sources * factor, 1)
            ]
            start = time.process_time()
            if index:
                Analysis(Selection("", cells=cells)).find_mistakes()
            else:
                find_leaks([SourceUnit(cell.source, cell) for cell in cells])
            totals[index] += time.process_time() - start
    return totals[0], totals[1]


def main(corpus_directory: Path | None, waldean: Path | None) -> None:
    if corpus_directory is None:
        print("Skipped: it needs third-party notebooks in `--corpus DIRECTORY`.")
        return
    labels = {
        str(corpus_directory.resolve() / label["repository"] / label["path"]): label
        for label in tomllib.loads(LABELS_PATH.read_text(encoding="utf-8"))["notebooks"]
    }
    paths = list(labels)
    print_scores("jupyter eli5 check", *run_check(paths), labels)
    if waldean:
        reports, seconds = run_command([waldean, "check", "--keep-going", "--format", "json", *paths])
        for sections in (("flags",), ("flags", "candidates")):
            findings = select_waldean_findings(reports, *sections)
            print_scores(f"Waldean ({', '.join(sections)})", findings, seconds, labels)
    Analysis(Selection("", cells=[Cell(1, "", "code", "model.fit(X)")])).find_mistakes()  # imports the rules
    for factor in (1, 10):
        leakage_seconds, total_seconds = measure_scaling(paths, factor)
        print(f"{factor} times the cells: leakage {leakage_seconds:.2f} s, all rules {total_seconds:.2f} s")
