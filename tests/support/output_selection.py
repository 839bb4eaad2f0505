"""Select text in a saved output, and return the labels and `meaning` facts of the selection."""

from eli5_jupyter.analysis.context import AnalysisContext
from eli5_jupyter.analysis.rules.meaning import explain_output
from eli5_jupyter.notebook.model import parse_cells
from eli5_jupyter.notebook.selection import Focus, Selection


def build_stream(text):
    return {"output_type": "stream", "name": "stdout", "text": text}


def build_result(obj):
    data = {"text/plain": repr(obj)}
    if html := getattr(obj, "_repr_html_", lambda: None)():
        data["text/html"] = html
    return {"output_type": "execute_result", "data": data}


def build_cells(source, output, setup=""):
    return parse_cells([{"source": setup}, {"source": source, "outputs": [output]}])


def build_context(cells, text="", offset=None, level="newcomer", language="python", **hints):
    """Select `text` at `offset`, by default its first occurrence. Without `text`, select everything."""
    output = cells[-1].outputs[0]
    if text and offset is None and text in output.text:
        offset = output.text.index(text)
    focus = Focus(cells[-1], output, whole=not text, offset=offset, **hints)
    return AnalysisContext(Selection(text, focus, cells, language=language), level=level)


def render_meaning(cells, text="", offset=None, **options):
    """Return the English facts, one per line, after checking that each has a Chinese text."""
    facts = list(explain_output(build_context(cells, text, offset, **options)))
    assert all(fact.render("zh") != fact.render() for fact in facts)
    return "\n".join(fact.render() for fact in facts)
