"""Rendering of flowcharts in answers."""

import json
from threading import Event

import pytest
from playwright.sync_api import expect

from tests.support.panel import explain_statistic, get_button, wait_for_frames, wait_for_status

RETRY_CHART = (
    "graph TD\nA(Fetch &alpha;) --> B{失败了吗}\nB -->|yes| C[Wait longer] --> A\nB -- no --> D([Save it])\n"
)

# Returns each figure's nodes, edges, overlap count, and the labels that overflow their shape or the SVG.
READ_FIGURES_SCRIPT = """figures => figures.map(figure => {
  const queryAll = selector => [...figure.querySelectorAll(`.eli5-diagram ${selector}`)];
  const getText = element => element.textContent.replace(/\\s/g, "");
  const isContained = text => {
    const shape = text.parentNode.querySelector(".eli5-shape"), { x, y, width, height } = text.getBBox();
    const view = text.ownerSVGElement.getBoundingClientRect(), rect = text.getBoundingClientRect();
    const corners = [x, x + width].flatMap(x => [y + 2, y + height - 2].map(y => new DOMPoint(x, y)));
    return rect.left >= view.left && rect.right <= view.right && rect.top >= view.top
      && rect.bottom <= view.bottom && corners.every(corner => shape?.isPointInFill(corner) ?? true);
  };
  const boxes = queryAll(".eli5-shape").map(shape => shape.getBoundingClientRect());
  const intersects = (a, b) =>
    a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  return {
    nodes: Object.fromEntries(queryAll("[data-node]").map(node => [node.dataset.node, getText(node)])),
    edges: queryAll("[data-from]").map(edge => [edge.dataset.from, edge.dataset.to, getText(edge)]),
    clipped: queryAll("text").filter(text => !isContained(text)).map(getText),
    overlapping: boxes.filter(a => boxes.some(b => intersects(a, b))).length,
  };
})"""


def format_mermaid_block(source):
    return f"```mermaid\n{source}\n```\n"


def read_figures(lab):
    figures = lab.answers.last.locator(".eli5-figure").evaluate_all(READ_FIGURES_SCRIPT)
    return [figure | {"edges": sorted(figure["edges"])} for figure in figures]


def get_computed_style(locator, name):
    return locator.evaluate("(element, name) => getComputedStyle(element)[name]", name)


def test_chart_shows_placeholder_until_block_is_complete(lab, provider):
    resume_stream = Event()
    provider.queue_reply(
        f"It retries.\n```mermaid\n{RETRY_CHART[:30]}", resume_stream, f"{RETRY_CHART[30:]}```\nDone."
    )
    explain_statistic(lab)
    figure = lab.panel.locator(".eli5-figure")
    expect(figure).to_have_attribute("data-waiting", "Drawing…")
    assert lab.answers.last.inner_text().strip() == "It retries."
    resume_stream.set()
    svg = figure.get_by_role("img", name="失败了吗 leads to Wait longer (yes)")
    expect(svg).to_be_visible()
    assert read_figures(lab) == [
        {
            "nodes": {
                "A": "Fetch\N{GREEK SMALL LETTER ALPHA}",
                "B": "失败了吗",
                "C": "Waitlonger",
                "D": "Saveit",
            },
            "edges": [["A", "B", ""], ["B", "C", "yes"], ["B", "D", "no"], ["C", "A", ""]],
            "clipped": [],
            "overlapping": 0,
        }
    ]
    is_dashed = [
        get_computed_style(svg.locator(f"[data-to={end}] .eli5-line"), "strokeDasharray") != "none"
        for end in "AB"
    ]
    assert is_dashed == [True, False]


def test_chart_enlarges_shows_source_and_follows_theme(lab, provider):
    provider.queue_reply(format_mermaid_block(RETRY_CHART))
    explain_statistic(lab)
    wait_for_status(lab)
    svg = lab.panel.locator(".eli5-diagram svg")
    get_button(lab, "Enlarge").press("Enter")
    enlarged = lab.page.get_by_role("dialog", name="Diagram")
    assert enlarged.locator("svg").bounding_box()["width"] > 1.3 * svg.bounding_box()["width"]
    lab.page.keyboard.press("Escape")
    expect(enlarged).to_have_count(0)
    expect(get_button(lab, "Enlarge")).to_be_focused()
    get_button(lab, "Source").click()
    expect(lab.panel.get_by_text("graph TD")).to_be_visible()

    elements = [svg.locator(".eli5-shape").first, svg.locator("[data-node] text").first]
    light_fills = [get_computed_style(element, "fill") for element in elements]
    lab.execute_command("apputils:change-theme", theme="JupyterLab Dark")
    try:
        for element, fill in zip(elements, light_fills, strict=True):
            expect(element).not_to_have_css("fill", fill)
    finally:
        lab.execute_command("apputils:change-theme", theme="JupyterLab Light")
        expect(elements[0]).to_have_css("fill", light_fills[0])
        expect(lab.page.locator("#jupyterlab-splash")).to_have_count(0)


def test_wide_chart_scales_to_70_percent_then_scrolls(lab, provider):
    provider.queue_reply(
        format_mermaid_block("graph LR\n" + " --> ".join(f"step{number}" for number in range(60)))
    )
    explain_statistic(lab)
    expect(lab.panel.locator("[data-node]")).to_have_count(60)
    wait_for_frames(lab)
    assert lab.panel.locator(".eli5-diagram svg").evaluate("svg => svg.getScreenCTM().a") == pytest.approx(
        0.7, abs=0.01
    )
    assert lab.panel.locator(".eli5-diagram-view").evaluate("view => view.scrollWidth > view.clientWidth")


def test_unrenderable_chart_shows_source_and_reason(lab, provider):
    sources = ["pie\nA: 1", "graph TD\nA -> B", "graph TD\n" + "\n".join(f"n{n}" for n in range(61))]
    provider.queue_reply(
        *map(format_mermaid_block, sources), "```mermaid\ngraph TD\nA --> B", finish="length"
    )
    explain_statistic(lab)
    expected_notes = ["only flowcharts", "could not be read", "too large", "ended before"]
    expect(lab.panel.locator(".eli5-figure-note")).to_contain_text(expected_notes)
    expect(lab.panel.locator(".eli5-figure pre:visible")).to_have_text([*sources, "graph TD\nA --> B"])
    expect(lab.panel.locator(".eli5-diagram")).to_have_count(0)


def test_corpus_charts_match_mermaid_parser(lab, provider, corpus):
    chart_directory = corpus / "flowcharts"
    expected = json.loads((chart_directory / "expected.json").read_text(encoding="utf-8"))
    provider.queue_reply(
        *(format_mermaid_block((chart_directory / name).read_text(encoding="utf-8")) for name in expected)
    )
    explain_statistic(lab)
    expect(lab.panel.locator(".eli5-diagram")).to_have_count(len(expected))

    def get_compact_label(element):
        return "".join(element["label"].split())

    assert dict(zip(expected, read_figures(lab), strict=True)) == {
        name: {
            "nodes": {node["id"]: get_compact_label(node) for node in chart["nodes"]},
            "edges": sorted([edge["from"], edge["to"], get_compact_label(edge)] for edge in chart["edges"]),
            "clipped": [],
            "overlapping": 0,
        }
        for name, chart in expected.items()
    }


@pytest.mark.parametrize("allows_workers", [True, False])
def test_large_chart_is_laid_out_in_a_worker_if_the_page_allows_it(lab, provider, allows_workers):
    edges = [f"n{index // 2} --> n{index}" for index in range(1, 20)]
    chart = "\n".join(["flowchart TD", "subgraph Group", "n1", "n3", "end", *edges])
    provider.queue_reply(format_mermaid_block(chart))
    lab.page.evaluate(
        """allowsWorkers => {
          const { Worker } = window;
          window.layoutCount = 0;
          window.Worker = function (url, options) {
            window.Worker = Worker;
            if (!allowsWorkers) throw new DOMException("Workers are not allowed", "SecurityError");
            const worker = new Worker(url, options);
            worker.addEventListener("message", () => layoutCount++);
            return worker;
          };
        }""",
        allows_workers,
    )
    explain_statistic(lab)
    expect(lab.answers.last.locator("[data-node]")).to_have_count(20)
    (figure,) = read_figures(lab)
    assert (len(figure["edges"]), figure["clipped"], figure["overlapping"]) == (19, [], 0)
    assert lab.page.evaluate("layoutCount") == allows_workers
