"""Measure how often the facts card states the cause of a situation, with no model.

Usage: python -m benchmarks.evaluation.facts [--directory DIR] [--category C] [--name N] [--verbose]

Columns:
  stated      the unfolded facts match all of the situation's cause patterns
  diagnosed   the unfolded facts with the role "cause" or "mistake" match them without the other facts
  has role    at least one fact has the role "cause" or "mistake"; for a control, a false positive
  origin      a cause, mistake or origin fact has a location in the situation's cause cell
  fix         at least one fact offers a fix
  fix runs    with --run-fixes: the target cell raises neither an exception nor its warning after the fix
"""

import argparse
import asyncio
import hashlib
import inspect
import json
import re
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from eli5_jupyter.core.host_context import HostContext, get_own_library_paths
from eli5_jupyter.hosts.background import get_shared_core
from tests.support.kernel_runner import KernelRunner
from tests.support.situation import CATEGORIES, SITUATIONS_DIRECTORY, Situation, load_situation_directory
from tests.support.situation_runner import find_diagnostics, run_situation

type JsonObject = dict[str, Any]
type Scores = dict[str, bool]

_CACHE_DIRECTORY = Path(tempfile.gettempdir()).resolve() / "eli5-situation-cache"
_INTROSPECTION_DIRECTORY = Path(__file__).parents[2] / "eli5_jupyter/hosts/kernel/introspection"
_COLUMNS = ("stated", "diagnosed", "has role", "origin", "fix", "fix runs")
_DIAGNOSIS_ROLES = ("cause", "mistake")


def _compute_hash(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


class SituationExecutor:
    """Execute situations in one lazily started kernel and cache their request bodies on disk."""

    def __init__(self, exit_stack: ExitStack, allow_stale: bool) -> None:
        self._exit_stack = exit_stack
        self._allow_stale = allow_stale
        paths = sorted(_INTROSPECTION_DIRECTORY.rglob("*.py"))
        self._introspection_hash = _compute_hash(*(path.read_bytes() for path in paths))

    @cached_property
    def _runner(self) -> KernelRunner:
        return self._exit_stack.enter_context(KernelRunner(_CACHE_DIRECTORY / "workspaces"))

    def get_body(self, situation: Situation) -> JsonObject:
        """Return the cached request body of `situation`, executing it on a cache miss."""
        inputs = replace(situation, truth="", cause_patterns=(), cause_cell=0)
        directory = _CACHE_DIRECTORY / "bodies" / _compute_hash(repr(inputs).encode())
        path = directory / f"{self._introspection_hash}.json"
        if self._allow_stale and not path.exists():
            path = max(directory.glob("*.json"), key=lambda cached: cached.stat().st_mtime, default=path)
        if not path.exists():
            body = run_situation(self._runner, situation)
            directory.mkdir(parents=True, exist_ok=True)
            # Concurrent evaluations share the cache, so write atomically.
            with tempfile.NamedTemporaryFile("w", dir=directory, delete=False, encoding="utf-8") as file:
                json.dump(body, file)
            Path(file.name).replace(path)
        return json.loads(path.read_text(encoding="utf-8"))

    def check_fix(self, situation: Situation, fix: JsonObject) -> bool:
        """Return whether the target cell runs cleanly once `fix` replaces the source of its cell."""
        cells = list(situation.cells)
        numbers = [number for number in range(1, len(cells) + 1) if number not in situation.deleted_cells]
        fixed_number = numbers[fix["cell"] - 1]
        cells[fixed_number - 1] = fix["source"]
        run_order = list(situation.run)
        if fixed_number not in run_order:
            run_order.insert(-1, fixed_number)
        fixed_situation = replace(situation, cells=cells, run=run_order, edits={}, raises="")
        executed_cells = run_situation(self._runner, replace(fixed_situation, category="state"))["cells"]
        outputs = [
            output
            for number in (fixed_number, situation.cell)
            for output in executed_cells[numbers.index(number)]["outputs"]
        ]
        has_exception = any("ename" in output for output in outputs)
        return not has_exception and situation.raises not in find_diagnostics(outputs)


def fetch_facts(situation: Situation, body: JsonObject) -> list[JsonObject]:
    """Return the facts that the `look` operation gives for `body`."""
    root = _CACHE_DIRECTORY / "workspaces" / situation.name
    context = HostContext(root=root, file=root / "notebook.ipynb", library_paths=get_own_library_paths)
    response = get_shared_core().call("look", body, context)
    return (asyncio.run(response) if inspect.iscoroutine(response) else response)["facts"]


def _names_cell(fact: JsonObject, cell_number: int) -> bool:
    has_location = any(location.get("cell") == cell_number for location in fact.get("locations", ()))
    return has_location or re.search(rf"\bcell {cell_number}\b", fact["text"], re.IGNORECASE) is not None


def score_facts(situation: Situation, facts: list[JsonObject]) -> Scores:
    """Return the result of each column that applies to `situation`, except "fix runs"."""
    scores = {"has role": any(fact.get("role") in _DIAGNOSIS_ROLES for fact in facts)}
    if situation.category == "control":
        return scores
    unfolded = [fact for fact in facts if not fact.get("folded")]
    diagnoses = [fact for fact in unfolded if fact.get("role") in _DIAGNOSIS_ROLES]
    scores["stated"] = situation.is_cause_stated("\n".join(fact["text"] for fact in unfolded))
    scores["diagnosed"] = situation.is_cause_stated("\n".join(fact["text"] for fact in diagnoses))
    scores["fix"] = any(fact.get("fix") for fact in facts)
    if situation.cause_cell:
        scores["origin"] = any(
            _names_cell(fact, situation.cause_cell)
            for fact in facts
            if fact.get("role") in (*_DIAGNOSIS_ROLES, "origin")
        )
    return scores


def _print_details(situation: Situation, body: JsonObject, facts: list[JsonObject], scores: Scores) -> None:
    print(f"\n== {situation.category}/{situation.name} (cell {body['focus']['cell']}) {scores}")
    print(f"selection: {body['text'][:300]}\ntruth: {situation.truth}")
    print(f"cause cell: {situation.cause_cell or '-'}; patterns: {list(situation.cause_patterns)}")
    for fact in facts:
        tags = [fact.get("role"), fact.get("rule"), "folded" if fact.get("folded") else None]
        print(f"  [{' '.join(filter(None, tags))}] {fact['text']}")
        if fix := fact.get("fix"):
            print(f"    fix for cell {fix['cell']}: {fix['source']!r}")


def _print_table(scores_by_row: dict[str, list[Scores]]) -> None:
    print(f"\n{'category':<20}" + "".join(f"{column:>11}" for column in _COLUMNS))
    for row in (*CATEGORIES, "errors and warnings"):
        if row_scores := scores_by_row.get(row):
            columns = [[scores[column] for scores in row_scores if column in scores] for column in _COLUMNS]
            ratios = [f"{sum(values)}/{len(values)}" if values else "-" for values in columns]
            print(f"{row:<20}" + "".join(f"{ratio:>11}" for ratio in ratios))


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--directory", type=Path, default=SITUATIONS_DIRECTORY / "development")
    parser.add_argument("--category", nargs="+", action="extend", choices=CATEGORIES)
    parser.add_argument("--name", nargs="+", action="extend", help="substrings of situation names")
    parser.add_argument("--no-live", action="store_true", help="omit the kernel's live values")
    parser.add_argument("--stale-ok", action="store_true", help="reuse bodies from other introspection code")
    parser.add_argument("--run-fixes", action="store_true", help="execute each offered fix")
    parser.add_argument("--verbose", action="store_true", help="print each situation's truth and facts")
    return parser.parse_args()


def main() -> int:
    """Print the score table, and return 1 if a situation did not execute as labelled."""
    options = _parse_arguments()
    situations = [
        situation
        for situation in load_situation_directory(options.directory)
        if situation.category in (options.category or CATEGORIES)
        and any(substring in situation.name for substring in options.name or [""])
    ]
    scores_by_row: dict[str, list[Scores]] = defaultdict(list)
    exit_code = 0
    with ExitStack() as exit_stack:
        executor = SituationExecutor(exit_stack, options.stale_ok)
        for situation in situations:
            try:
                body = executor.get_body(situation)
            except ValueError as error:
                print(f"{situation.name}: {error}", file=sys.stderr)
                exit_code = 1
                continue
            if options.no_live:
                del body["live"]
            facts = fetch_facts(situation, body)
            scores = score_facts(situation, facts)
            if options.run_fixes and (fixes := [fact["fix"] for fact in facts if fact.get("fix")]):
                scores["fix runs"] = all(executor.check_fix(situation, fix) for fix in fixes)
            scores_by_row[situation.category].append(scores)
            if situation.raises:
                scores_by_row["errors and warnings"].append(scores)
            if options.verbose:
                _print_details(situation, body, facts, scores)
    _print_table(scores_by_row)
    return exit_code


if __name__ == "__main__":
    sys.exit(main())
