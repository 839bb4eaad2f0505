"""An answer's Markdown, maths and code: streaming and sanitization."""

from threading import Event

import pytest
from playwright.sync_api import expect

from tests.support.panel import explain_statistic, wait_for_frames, wait_for_status

MIXED_MARKDOWN = r"""**Bold first.** See cell 2 and `df["a"]`.

1. one

2. two
   ```python
   x = 1

   y = "two"
   ```
> quoted
lazily

So:
$$
a
=
b
$$
and \(c\).
| left | right |
|---|--:|
| 1 | 2 |

- [x] done

```mermaid
graph TD
A-->B
```
The end."""

MALICIOUS_MARKDOWN = r"""<script>window.didRun = true</script>

<img src="URL/img" onerror="window.didRun = true"> ![picture](URL/markdown)
<svg onload="window.didRun = true">

<form action="URL/form"><input name="q" autofocus onfocus="window.didRun = true"><button>send</button></form>

<button data-commandlinker-command="notebook:delete-cell">press</button>
<b data-commandlinker-command="notebook:delete-cell" onclick="window.didRun = true">bold</b>

<iframe src="URL/frame"></iframe><style>@import "URL/style";</style><link rel="prefetch" href="URL/link">

[a](javascript:window.didRun=true) [b](JaVa&#x09;Script:window.didRun=true) <javascript:window.didRun=true>
[c](data:text/html,x) [d](/logout) [e](//127.0.0.1/x) me@example.org [f](https://example.org/"onclick="x)

$\href{URL/href}{x}$ $\includegraphics{URL/tex}$ $\style{background:url(URL/css)}{x}$ $\ref{main}$
$\data{commandlinker-command=notebook:delete-cell}{x}$ $\def\a{\a\a}\a$ $\text{<img src=URL/text>}$ $y$

```html"><img src=URL/fence>
code
```

```json
"</code><img src=URL/coloured>"
```

```mermaid
graph TD
A["<img src='URL/node' onerror='window.didRun = true'> #lt;script#gt;"] -->|<iframe>| B@{ img: "URL/shape" }
click A "javascript:window.didRun = true"
style A fill:url(URL/fill)
```
"""
ACTIVE_ELEMENTS = """script, img, image, iframe, form, input, style, link, foreignObject, [src], [onclick],
[onerror], [onload], [data-commandlinker-command], button:not(.eli5-code-bar *, .eli5-diagram-bar *)"""


CLICK_ALL = "nodes => nodes.forEach(node => node.dispatchEvent(new MouseEvent('click', {bubbles: true})))"


def request_answer(lab, provider, *steps):
    provider.queue_reply(*steps)
    explain_statistic(lab)
    return lab.answers.last


def test_malicious_answer_causes_no_request_or_action(lab, provider):
    requests = []
    lab.page.on("request", record_request := lambda request: requests.append(request.url))
    answer = request_answer(
        lab, provider, *MALICIOUS_MARKDOWN.replace("URL", f"{provider.url}/forbidden").splitlines(True)
    )
    wait_for_status(lab)
    expect(answer.locator("[data-node=A]")).to_have_text("<script>")
    expect(answer.locator(".eli5-maths[data-source=y] math")).to_be_visible()
    expect(answer.locator(".eli5-token-string")).to_contain_text("<img src=")
    expect(answer).to_contain_text("<script>window.didRun = true</script>")
    expect(answer.locator(ACTIVE_ELEMENTS)).to_have_count(0)
    links = answer.locator("[href]").evaluate_all("links => links.map(a => [a.protocol, a.target, a.rel])")
    assert {tuple(link) for link in links} == {
        (scheme, "_blank", "noopener noreferrer") for scheme in ("http:", "https:")
    }

    answer.locator(":not(a, a *, button)").evaluate_all(CLICK_ALL)
    wait_for_frames(lab)
    lab.page.remove_listener("request", record_request)
    assert any("/eli5/ask" in url for url in requests)
    assert [url for url in requests if "forbidden" in url] == []
    assert lab.page.evaluate("window.didRun") is None
    assert len(lab.get_cells()) == 2


def test_formulas_are_rendered_and_prices_are_not(lab, provider):
    text = r"$a^2$, \(b_1\), $$\frac{c}{d}$$ and \[\sqrt{e}\] cost $5 now and $10 later: `$x$`, $\nosuch{f}$."
    answer = request_answer(lab, provider, text)
    for selector in ("msup", "msub", ".eli5-display mfrac", ".eli5-display msqrt"):
        expect(answer.locator(selector)).to_be_visible()
    expect(answer.locator("math")).to_have_count(4)
    expect(answer).to_contain_text(r"cost $5 now and $10 later: $x$, \nosuch{f}.")


def test_unbounded_formulas_are_not_rendered(lab, provider):
    tables = [("alignat", 999_999_999), ("align at", 999_999_999), ("alignat", 1)]
    formulas = [rf"$$\begin{{{name}}}{{{columns}}}a&=b\end{{{name}}}$$ " for name, columns in tables]
    answer = request_answer(
        lab, provider, r"$\def\a{xx}\a\a$ ", *formulas, r"$$\begin{pmatrix}1\end{pmatrix}$$"
    )
    expect(answer.locator(".eli5-maths").last.locator("mtable")).to_be_visible()
    child_counts = answer.locator(".eli5-maths").evaluate_all(
        "nodes => nodes.map(node => node.childElementCount)"
    )
    assert child_counts == [0, 0, 0, 1, 1]


def test_chunked_answer_renders_like_unchunked_answer(lab, provider):
    steps = [
        step
        for offset in range(0, len(MIXED_MARKDOWN), 2)
        for step in (MIXED_MARKDOWN[offset : offset + 2], 0.015)
    ]
    request_answer(lab, provider, *steps)
    wait_for_status(lab)
    provider.queue_reply(MIXED_MARKDOWN.replace("\n", "\r\n"))
    lab.send_follow_up("Again")
    for selector in (
        ".eli5-diagram",
        ".eli5-token-string",
        ".eli5-display math",
        "td[align=right]",
        ".eli5-cite",
    ):
        expect(lab.answers.locator(selector)).to_have_count(2)
    wait_for_status(lab)
    assert lab.answers.first.inner_html() == lab.answers.last.inner_html()
    expect(lab.answers.first).to_contain_text("☑ done")


@pytest.mark.parametrize(
    ("start", "remainder"),
    [
        ("Keep these words and **mo", "re** of cell 2.\n\nThe end."),
        ("```python\nx = 'Keep these words'\n", "y = 2\n```\nThe end."),
    ],
)
def test_streaming_preserves_selection_and_earlier_blocks(lab, provider, start, remainder):
    gate = Event()
    answer = request_answer(lab, provider, f"Settled.\n\n{start}", gate, remainder)
    lab.select_phrase("these words", answer)
    expect(answer).not_to_contain_text("**")
    first_block = answer.locator("p").first.element_handle()
    gate.set()
    wait_for_status(lab)
    expect(answer.locator(".eli5-cite, .eli5-token-string")).to_have_count(1)
    assert lab.page.evaluate("getSelection().toString()") == "these words"
    assert first_block.evaluate("block => block.isConnected")


def test_long_and_deeply_nested_answers_are_complete(lab, provider):
    answer = request_answer(lab, provider, *(f"- item {number}\n" for number in range(5000)))
    wait_for_status(lab)
    expect(answer.locator("li")).to_have_count(5000)
    provider.queue_reply("> " * 10_000, "deep")
    lab.send_follow_up("More")
    lab.wait_for_answer("deep")


def test_wide_table_has_short_rows_and_intact_formulas(lab, provider):
    row = "| $P(A|B)$ | identifier_one | identifier_two | identifier_three | " + "some words " * 8 + "|"
    answer = request_answer(lab, provider, f"| a | b | c | d | e |\n|---|---|---|---|---|\n{row}")
    expect(answer.locator("td .eli5-maths[data-source='P(A|B)'] math")).to_be_visible()
    expect(answer.locator("td").last).to_contain_text("some words")
    assert answer.locator("tbody tr").bounding_box()["height"] < 100
