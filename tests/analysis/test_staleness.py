import pytest

from tests.support.builders import build_cell, build_question, build_request_context, format_facts
from tests.support.situation import Situation


def build_executed_cell(source, order, old_source=None):
    return build_cell(source, run={"order": order} | ({"source": old_source} if old_source else {}))


def test_saved_execution_counts_are_ignored(get_saved_facts):
    cells = [build_cell("rate = 1", execution_count=7), build_cell("rate", execution_count=2)]
    assert get_saved_facts(cells, "rate") == "`rate` is set in cell 1: rate = 1"
    assert build_request_context(build_question(cells)).analysis.count_stale_cells() == (0, 0)


def test_unexecuted_cell_requires_a_complete_history(get_saved_facts):
    cells = ["rate = 1", build_executed_cell("rate", 1)]
    assert "has not been run" in get_saved_facts(cells, "rate", kernel={"allRunsSeen": True})
    assert "has not been run" not in get_saved_facts(cells, "rate")


def test_edited_definition_quotes_the_executed_source(get_saved_facts):
    facts = get_saved_facts(
        [build_executed_cell("rate = 2", 1, old_source="rate = 1"), build_executed_cell("rate", 2)], "rate"
    )
    assert (
        "The code shown is what ran. To bring it up to date, run in this order: cell 1, cell 2. rate = 1\n"
        in facts
    )


def test_later_execution_of_a_definition_is_reported(get_saved_facts):
    assert "last ran after cell 2 did" in get_saved_facts(
        [build_executed_cell("rate = 2", 5), build_executed_cell("rate", 2)], "rate"
    )


def test_rebinding_in_a_later_cell_is_reported(get_saved_facts):
    facts = get_saved_facts(
        [
            build_executed_cell("rate = 1", 1),
            build_executed_cell("rate", 3),
            build_executed_cell("rate = 9", 2),
        ],
        "rate",
        focus={"cell": 2},
    )
    assert facts.startswith("`rate` is also set in cell 3, which ran after cell 1.")
    assert facts.split("\n")[0].endswith("rate = 9")


def test_a_notebook_run_from_the_top_is_not_stale(get_saved_facts):
    cells = [
        build_executed_cell("rate = 1", 1),
        build_executed_cell("rate = rate + 1", 2),
        build_executed_cell("rate", 3),
        build_executed_cell("rate = 5", 4),
    ]
    assert "ran" not in get_saved_facts(
        cells, "rate", focus={"cell": 3}, kernel={"allRunsSeen": True}
    ).replace("rate", "")


def test_kernel_history_is_used_after_a_page_reload(kernel_runner):
    cells = ["rate = 1", "size = 2", "rate * size"]
    situation = Situation(
        "reload", "", "", cells, [], [], run=[2, 1, 3], edits={"1": "rate = 5"}, highlight="2"
    )
    body = kernel_runner.execute_situation(situation) | {
        "live": kernel_runner.read_live_values([], overview=True),
        "kernel": {},
    }
    for raw_cell in body["cells"]:
        del raw_cell["run"]
    analysis = build_request_context(body).analysis
    facts = analysis.get_notebook_facts()
    assert analysis.count_stale_cells() == (1, 1)
    assert (
        format_facts(fact for fact in facts if fact.kind == "stale")
        == "Edited since they last ran: cell 1.\nCell 1 last ran after cell 2."
    )
    assert [fact.render() for fact in facts if fact.kind == "value"] == [
        "`size` is `2` (an int).",
        "`rate` is `1` (an int).",
    ]


@pytest.mark.parametrize(
    ("run", "is_accumulated"), [([1, 2, 2], True), ([1, 2, 1, 2], False), ([1, 2, 1, 2, 2], True)]
)
def test_repeated_run_accumulates_unless_the_name_is_rebound(get_executed_facts, run, is_accumulated):
    facts = get_executed_facts("rate = 1", "rate += 1\n[rate]", run=run, highlight="[")
    assert ("a second run starts from" in facts) == is_accumulated
