import time
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eli5_jupyter.core.stream_filter import StreamFilter

EXPECTED_BY_STREAM = {
    "<think>hm, `a` < b</think>\n\nIt is 3.": "It is 3.",
    "<THINKING>a</thinking>A<think>b</think>B": "AB",
    "The `<think>` tag, and\n```\n<think>x</think>\n```\n<think>y</think>end": (
        "The `<think>` tag, and\n```\n<think>x</think>\n```\nend"
    ),
    "\n<think>truncated while reasoning": "",
    "Hm, maybe 2.\n</think>\n\nIt is 3.": "It is 3.",
    "Let me see, so 3. </think>It is 3.": "It is 3.",
} | {
    text: text
    for text in [
        "a < b and <thin> or <b>",
        "Ends in <thi",
        "Let me be plain: it is 3.",
        "Models write <think> first, and the rest follows.",
        "Between <think> and </think> is reasoning.",
        "It ends with </think>, as a rule.",
        "It ends with `</think>`.",
        "Example:\n<think>\nand no closing tag",
        "<think> is a tag.",
    ]
}


def filter_chunks(chunks, **options):
    stream_filter, text = StreamFilter(**options), ""
    for chunk in [*chunks, None]:
        visible = stream_filter.finish() if chunk is None else stream_filter.feed(chunk)
        text = visible if stream_filter.take_reset() else text + visible
    return text


@pytest.mark.parametrize("stream", EXPECTED_BY_STREAM)
@given(split_indexes=st.sets(st.integers(0, 80)), may_call_tools=st.booleans())
def test_reasoning_is_removed_for_any_chunking(stream, split_indexes, may_call_tools):
    chunks = [stream[start:end] for start, end in pairwise([0, *sorted(split_indexes), None])]
    assert filter_chunks(chunks, may_call_tools=may_call_tools) == EXPECTED_BY_STREAM[stream]


def test_ordinary_text_is_not_buffered():
    assert StreamFilter(may_call_tools=True).feed("**It") == "**It"


def test_unopened_reasoning_is_buffered_when_expected():
    assert StreamFilter(starts_in_reasoning=True).feed("Hm, maybe") == ""
    assert filter_chunks(["Hm", "</think>", " 3."], starts_in_reasoning=True) == "3."
    assert filter_chunks(["No ", "reasoning."], starts_in_reasoning=True) == "No reasoning."


@pytest.mark.parametrize("unit", ["<", "<t", " <think>", "`<"])
def test_a_large_chunk_takes_linear_time(unit):
    started_at = time.process_time()
    assert filter_chunks(["a" + unit * 60_000]) == "a" + unit * 60_000
    assert time.process_time() - started_at < 1
