"""Definitions of names, subject to the access policy."""

import time

import pytest

from tests.support.builders import (
    build_cell,
    build_failed_cell,
    build_question,
    build_request_context,
    format_facts,
)

HELPER = "LIMIT = 100\n\n\ndef tame(value):\n    return min(value, LIMIT)\n"


@pytest.mark.parametrize(
    "source",
    [
        "rate = 2",
        "rate: float = 2",
        "low, (rate, high) = pair",
        "for low, rate in pairs:\n    pass",
        "with open(name) as rate:\n    pass",
        "if ready:\n    rate = 2",
        "from money import (\n    low,\n    rate,\n)",
        "def rate():\n    return 2",
        "%%time\nrate = 2",
        "%matplotlib inline\nrate = await fetch()",
        "rate = !cat rate.txt",
        "print(rate := 2)",
    ],
)
def test_each_way_to_bind_a_name(get_saved_facts, source):
    assert " in cell 1: " in get_saved_facts([source, "print(rate)"], "rate").splitlines()[0]


@pytest.mark.parametrize(
    "source",
    [
        "plot(rate=2)",
        "# rate = 2",
        "text = 'rate = 2'",
        "loan.rate = 2",
        "def f():\n    rate = 2",
        "[rate for rate in rates]",
        "%%bash\nrate=2",
        "rate: float",
        build_cell("rate = 2", kind="markdown"),
    ],
)
def test_non_binding_occurrences_are_not_definitions(get_saved_facts, source):
    assert get_saved_facts([source, "print(rate)"], "rate") == ""


def test_nearest_earlier_definition_is_used(get_saved_facts):
    assert (
        get_saved_facts(["rate = 1", "rate = 2", "rate\nrate = 3"], "rate")
        == "`rate` is set in cell 2: rate = 2"
    )


@pytest.mark.parametrize("source", ["def rate(n):\n    return n", "class rate(int):\n    pass"])
def test_name_selected_in_its_declaration(get_saved_facts, source):
    facts = get_saved_facts(["rate = 1", f"{source}\nrate = 3"], "rate")
    assert facts == f"`rate` is defined in cell 2: {source}"


def test_a_method_is_not_the_global_of_the_same_name(get_saved_facts):
    assert get_saved_facts(["def rate(): pass", "class Loan:\n    def rate(self): pass"], "rate") == ""


def test_a_local_variable_is_shown_where_it_was_last_set(get_saved_facts):
    facts = get_saved_facts(
        ["def tax():\n    rate = 1\n    rate = 2\n    return rate"], "rate", before="return "
    )
    assert facts == "`rate` is set inside the function `tax`: rate = 2"


def test_a_parameter_is_not_the_global_of_the_same_name(get_saved_facts):
    facts = get_saved_facts(["rate = 1", "def tax(rate):\n    return rate"], "rate", before="return ")
    assert facts == "The function `tax` has a parameter `rate`."


@pytest.mark.parametrize(
    ("source", "text"), [("loan.rate", "rate"), ("print('rate')", "rate"), ("f(rate=1)", "rate")]
)
def test_a_word_that_is_not_the_variable(get_saved_facts, source, text):
    assert get_saved_facts(["rate = 1", source], text) == ""


def test_a_name_in_prose(get_saved_facts):
    assert (
        get_saved_facts(["rate = 1", build_cell("The `rate` is low.", kind="markdown")], "rate")
        == "`rate` is set in cell 1: rate = 1"
    )


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("from tools.prep import tame", "tame(3)"),
        ("from tools import tame", "tame(3)"),
        ("from tools import prep", "prep.tame(3)"),
        ("import tools.prep as p", "p.tame(3)"),
        ("import tools.prep", "tools.prep.tame(3)"),
        ("from tools.prep import *", "tame(3)"),
    ],
)
def test_imported_function_is_quoted_with_its_constants(get_saved_facts, tmp_path, first, second):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/prep.py").write_text(HELPER)
    (tmp_path / "tools/__init__.py").write_text("from .prep import tame\n")
    assert get_saved_facts([first, second], "tame") == (
        "`tame` is defined in tools/prep.py:4: def tame(value):\n    return min(value, LIMIT)\n"
        "`LIMIT` is set in tools/prep.py:1: LIMIT = 100"
    )


@pytest.mark.parametrize("module", ["secrets_", "credentials", "ignored", "linked"])
def test_denied_files_are_not_quoted(tmp_path, module):
    root = tmp_path / "root"
    root.mkdir()
    (root / ".eli5ignore").write_text("ignored.py\nsecrets_.py\n")
    for file in (tmp_path / "outside.py", root / "secrets_.py", root / "credentials.py", root / "ignored.py"):
        file.write_text("value = 'DENIED'\n")
    (root / "linked.py").symlink_to(tmp_path / "outside.py")
    named = build_question([f"from {module} import value", "value"], "value")
    undefined = build_question([build_failed_cell("value", "NameError", "name 'value' is not defined")])
    for body in (named, undefined):
        facts = build_request_context(body, root).facts
        assert facts
        assert "DENIED" not in repr(facts)


def test_a_long_definition_is_masked_before_truncation(get_saved_facts):
    key = "\n".join(["-----BEGIN PRIVATE KEY-----", *["QUJD" * 16] * 40, "-----END PRIVATE KEY-----"])
    facts = get_saved_facts([f'pem = """\n{key}"""', "pem"], "pem")
    assert facts.startswith("`pem` is set in cell 1")
    assert facts.endswith("…")
    assert "QUJD" not in facts


def test_definition_2000_cells_above(get_saved_facts):
    cells = ["df = load()", *(f"part{number} = f(df, size={number})" for number in range(2000)), "df"]
    assert get_saved_facts(cells, "df") == "`df` is set in cell 1: df = load()"


def test_runtime_values_are_requested_only_for_variables():
    assert build_request_context(build_question(["rate = 1", "rate"], "rate")).analysis.needs_runtime_values()
    assert not build_request_context(
        build_question(["import math", "math.pi"], "pi")
    ).analysis.needs_runtime_values()
    assert not build_request_context(
        build_question([build_cell("Some words.", kind="markdown")], "words")
    ).analysis.needs_runtime_values()


@pytest.mark.parametrize("last", ["user + 1", "credentials.connect()"])
def test_runtime_values_omit_strings_from_denied_files(get_executed_facts, last):
    files = {"credentials.py": "user = 'DENIED'\n\n\ndef connect():\n    return user + 1\n"}
    facts = get_executed_facts("import credentials\nfrom credentials import user", last, files=files)
    assert "TypeError" in facts
    assert "DENIED" not in facts


def test_a_word_in_prose_is_not_a_builtin():
    body = build_question([build_cell("The range is wide.", kind="markdown")], "range")
    assert not build_request_context(body).has_pending_facts


def test_a_name_in_its_own_import(get_saved_facts, tmp_path):
    (tmp_path / "prep.py").write_text(HELPER)
    assert get_saved_facts(["from prep import tame as calm"], "tame").startswith(
        "`tame` is defined in prep.py:4"
    )


def test_without_cells_a_name_is_resolved_in_workspace_files(tmp_path):
    (tmp_path / "prep.py").write_text(HELPER)
    body = {"text": "tame", "context": "Then tame is called.", "cells": []}
    assert build_request_context(body, tmp_path).facts[0].render() == "`tame` is defined in prep.py:4:"
    (tmp_path / "other.py").write_text(HELPER)
    assert build_request_context(body, tmp_path).facts == []


def test_a_cell_that_sets_a_name_before_using_it_needs_no_earlier_one(get_saved_facts):
    assert "cell 1" not in get_saved_facts(["fig = old()", "fig = new()\nfor axis in fig:\n    axis.grid()"])
    assert "cell 1" not in get_saved_facts(["axis = old()", "for axis in axes:\n    axis.grid()"])


def test_a_name_inside_its_own_long_assignment_has_its_earlier_value(get_saved_facts):
    facts = get_saved_facts(["df = load()", "df = (\n    df\n    .dropna()\n)"], "df", before="df = (\n    ")
    assert facts == "`df` is set in cell 1: df = load()"


def test_name_without_focus_does_not_match_a_substring():
    body = {"text": "df", "cells": [build_cell("pdf = 1"), build_cell("print(pdf)"), build_cell("df = 2")]}
    assert format_facts(build_request_context(body).facts) == "`df` is set in cell 3: df = 2"


@pytest.mark.parametrize("source", ["getpass.getpass()", "os.environ['DB']", "userdata.get('db')"])
def test_string_from_a_secret_store_is_redacted_under_any_name(get_saved_facts, source):
    live = {"format": 1, "values": {"p": {"type": "str", "package": "builtins", "scalar": "'hunter22'"}}}
    assert "hunter22" in get_saved_facts(["p = pick()", "p"], "p", live=live)
    assert "hunter22" not in get_saved_facts([f"p = {source}", "p"], "p", live=live)


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_line_ends_make_no_difference(get_saved_facts, line_end):
    assert (
        get_saved_facts([f"rate = 1{line_end}size = 2", "rate"], "rate")
        == "`rate` is set in cell 1: rate = 1"
    )


def test_a_long_line_of_pasted_data_is_skipped_quickly(get_saved_facts):
    started = time.process_time()
    assert get_saved_facts(["values = [" + "nan, " * 15_000 + "]", "print(nan)"], "nan") == ""
    assert time.process_time() - started < 3


def test_a_timed_assignment_defines_its_name(get_saved_facts):
    facts = get_saved_facts(["model = old()", "%time model = fit()", "model"], "model")
    assert facts == "`model` is set in cell 2: %time model = fit()"


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ("rate = 2\nexec code", ""),
        ("%%bash\nrate=2", "`rate` is set in cell 1: rate = 1"),
        (build_failed_cell("rate = (2", "SyntaxError", "never closed"), "`rate` is set in cell 1: rate = 1"),
    ],
)
def test_unparsable_cell_invalidates_earlier_definitions(get_saved_facts, between, expected):
    assert get_saved_facts(["rate = 1", between, "rate"], "rate") == expected


def test_a_caught_exception_is_not_the_global_of_the_same_name(get_saved_facts):
    assert (
        get_saved_facts(
            ["e = 2.7", "try:\n    f()\nexcept OSError as e:\n    print(e)"], "e", before="print("
        )
        == ""
    )
