"""The snapshot of a DSH conversation."""

from hypothesis import given
from hypothesis import strategies as st

from eli5_jupyter.hosts.dsh.conversation import Conversation, Entry, build_conversation_snapshot
from eli5_jupyter.masking.masker import Masker
from eli5_jupyter.notebook.selection import Selection


def build_snapshot(entries, budget, question="", **fields):
    return build_conversation_snapshot(
        Conversation(entries, **fields), False, Selection(""), question, budget, Masker()
    )


def get_card_rows(result):
    return dict(result.details)


def test_it_includes_the_first_and_newest_messages_and_counts_the_omitted():
    entries = [Entry("user", f"message {number}. " + "word " * 40) for number in range(200)]
    result = build_snapshot(entries, 4000)
    included = [number for number in range(200) if f"message {number}." in result.text]
    assert included == [0, *range(201 - len(included), 200)]
    assert f"{200 - len(included)} older messages left out" in result.text
    assert get_card_rows(result)["Left out"] == f"{200 - len(included)} older, 0 clipped, 0 unfinished"


def test_results_are_truncated_before_a_message_is_omitted():
    log = "head\n" + "a line\n" * 2000 + "tail"
    result = build_snapshot([Entry("tool", log, f"bash step{number}") for number in range(20)], 30_000)
    assert all(f"step{number}\n" in result.text for number in range(20))
    assert result.text.count("head\n") == result.text.count("tail") == 20
    assert get_card_rows(result)["Left out"] == "0 older, 20 clipped, 0 unfinished"


def test_a_secret_is_masked_in_every_field():
    entries = [Entry("user", 'password = "hunter2hunter2"'), Entry("tool", "got hunter2hunter2", "bash")]
    result = build_snapshot(entries, 4000, goal="log in with hunter2hunter2")
    assert "hunter2" not in f"{result.text} {result.state} {result.details}"


def test_an_empty_conversation_says_so():
    assert "empty" in build_snapshot([], 4000).text


ENTRIES = st.builds(
    lambda kind, text, call: Entry(kind, "a line\n" * text, "call " * call if kind == "tool" else ""),
    st.sampled_from(["user", "assistant", "tool", "context", "summary"]),
    st.integers(1, 1500),
    st.integers(1, 500),
)


@given(st.lists(ENTRIES, min_size=1, max_size=25), st.integers(1000, 30_000), st.integers(0, 2000))
def test_it_stays_within_the_budget_and_is_the_same_for_every_question(entries, budget, system_lines):
    result = build_snapshot(entries, budget, "why?", system_prompt="a rule\n" * system_lines)
    assert len(result.text) <= budget
    assert result.omitted_count < len(entries)
    assert (
        result.text == build_snapshot(entries, budget, "how?", system_prompt="a rule\n" * system_lines).text
    )
