import time

import pytest
from markdown_it import MarkdownIt
from mistune import html as render_html

from eli5_jupyter.core.markdown import escape_markdown, fence_code
from eli5_jupyter.core.merge import OMISSION_MARKER, build_merged_markdown

FAULTY_CODE = 'total = df["Revenue"].sum()'
CORRECTED_CODE = 'total = df["revenue"].sum()'
FAULTY_BLOCK = fence_code(FAULTY_CODE, "python")
CORRECTED_BLOCK = fence_code(CORRECTED_CODE, "python")


def indent_block(block):
    return "   " + block.replace("\n", "\n   ")


def test_conclusion_has_opening_three_items_and_code():
    answer = (
        "## Why\n**Capitals count.**\n- one\n- two\n  goes on\n1. three\n- four\n\nMore.\n"
        "```mermaid\nflowchart TD\n```\n```python\ndf['revenue']\n```\n"
    )
    assert build_merged_markdown("KeyError: 'Revenue'", answer) == (
        "> KeyError: 'Revenue'\n\n## Why\n**Capitals count.**\n- one\n- two  \n  goes on\n1. three\n\n"
        f"{OMISSION_MARKER}\n\n```python\ndf['revenue']\n```"
    )


def test_nested_items_stay_nested_and_do_not_count():
    kept = "Three problems.\n\n1. one\n   - a\n   - b\n     - c\n2. two\n\n   More on two.\n3. three"
    assert build_merged_markdown("", f"{kept}\n4. four\n   - d") == f"{kept}\n\n{OMISSION_MARKER}"


@pytest.mark.parametrize(
    ("answer", "cell_source"),
    [
        (f"Wrong.\n\nYou wrote:\n{FAULTY_BLOCK}\nIt should be:\n{CORRECTED_BLOCK}", ""),
        (f"Wrong.\n\nUse:\n{CORRECTED_BLOCK}\ninstead of:\n{FAULTY_BLOCK}", ""),
        (f"Wrong.\n\n**Before**\n{FAULTY_BLOCK}\n**After**\n{CORRECTED_BLOCK}", ""),
        (f"Wrong.\n\nThis line:\n{FAULTY_BLOCK}\nTo fix the error, write:\n{CORRECTED_BLOCK}", ""),
        (f"有错。\n\n原来的代码：\n{FAULTY_BLOCK}\n改为：\n{CORRECTED_BLOCK}", ""),
        (f"Faux.\n\n{CORRECTED_BLOCK}\nau lieu de\n{FAULTY_BLOCK}", f"df = load()\n{FAULTY_CODE}"),
        (f"Falsch.\n\n{FAULTY_BLOCK}\n{CORRECTED_BLOCK}", FAULTY_CODE),
        (f"Wrong.\n\n1. Change:\n{indent_block(FAULTY_BLOCK)}\n   to:\n{indent_block(CORRECTED_BLOCK)}", ""),
        (f"Wrong.\n\n1. a\n2. b\n3. c\n4. d\n{indent_block(CORRECTED_BLOCK)}\n\n{FAULTY_BLOCK}", FAULTY_CODE),
    ],
)
def test_corrected_code_is_kept_and_faulty_code_is_omitted(answer, cell_source):
    merged = build_merged_markdown("Revenue", answer, "critique", cell_source)
    code_blocks = [token.content.strip() for token in MarkdownIt().parse(merged) if token.type == "fence"]
    assert code_blocks == [CORRECTED_CODE]
    assert FAULTY_CODE not in merged
    assert OMISSION_MARKER in merged


def test_every_step_of_a_correction_is_kept():
    answer = f"Wrong.\n\nFirst:\n\n```python\nimport pandas\n```\n\nThen use:\n\n{CORRECTED_BLOCK}"
    assert build_merged_markdown("", answer) == answer


def test_translation_is_kept_entirely():
    answer = "# Titre\n\nUn.\n\nDeux.\n\n- a\n- b\n- c\n- d\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\nFin."
    assert build_merged_markdown("", answer, "translate") == answer
    assert build_merged_markdown("", answer, "explain").endswith(OMISSION_MARKER)


def test_display_formula_is_kept_with_its_sentences():
    answer = "A mean.\n\nIt is\n$$\na\n=\n- b\n$$\nwhere $b$ is small."
    assert build_merged_markdown("", answer) == answer


def test_quote_is_verbatim():
    assert build_merged_markdown("a_b * <c>\n```", "Yes.") == "> ````\n> a_b * <c>\n> ```\n> ````\n\nYes."
    assert build_merged_markdown("", "Yes.") == "Yes."
    assert build_merged_markdown("x" * 700, "Yes.") == f"> {'x' * 600}…\n\nYes."


@pytest.mark.parametrize(
    "markup",
    [
        "![a](https://example.org/a.png)",
        "![a][b]\n\n[b]: https://example.org/a.png",
        '<img src="https://example.org/a.png">',
        '<button data-commandlinker-command="notebook:run-all-cells">Go</button>',
        "[a](javascript:alert(1))",
        "[a]\n\n[a]: javascript:alert(1)",
        "`a\nb` <img src=x> `c`",
        "| a | b |\n|---|---|\n| `x|<img src=x>` |",
        "\\`<img src=x>`",
        "$<img src=x>$",
        "\\(![a](https://example.org/a.png)\\)",
        "$$\n<img src=x>\n$$",
        "<b><img src=x></b>",
    ],
)
def test_active_markup_is_escaped(markup):
    assert any(tag in render_html(markup) for tag in ("<img", "<button", "<a "))
    html = render_html(escape_markdown(markup))
    assert not any(tag in html for tag in ("<img", "<button", 'href="javascript', "harmful"))


def test_code_and_http_links_are_unchanged():
    text = "Use `a<b` or `x[0](1)` or `a | b`, see [docs](https://example.org).\n\n```html\n<img src=x>\n```"
    assert escape_markdown(text) == text


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("$5 or $6, $7-$8; $2x$, $$3$$, `$9`", r"\\$5 or \\$6, \\$7-\\$8; $2x$, $$3$$, `$9`"),
        (r"df$a + df$b, \$x", r"df\\$a + df\\$b, \\$x"),
        (r"$a<b$, \( x \), \[y\]", "$a<b$, $x$, $$y$$"),
        ("$a<b c>d$ and $f[x](y)$", "$a< b c>d$ and $f[x] (y)$"),
        ("> $$\n> a\n> $$", "> $$ a $$"),
        (r"$\href{https://example.org}{x}$", r"`\href{https://example.org}{x}`"),
        ("__init__ and x<sup>2</sup>", r"\_\_init\_\_ and x<sup>2</sup>"),
    ],
)
def test_formulas_and_literals_are_converted_for_jupyter(markdown, expected):
    assert escape_markdown(markdown) == expected


@pytest.mark.parametrize("unit", ["$a ", "\\(", "$$\n", "> ", "- a\n", "```\nx\n```\n", "<b>"])
def test_repetitive_answer_is_merged_quickly(unit):
    start_s = time.process_time()
    assert build_merged_markdown("", f"Start.\n\n{unit * 5000}").startswith("Start.")
    assert time.process_time() - start_s < 3
