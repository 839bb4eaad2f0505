"""Chart descriptions, from specifications and from plotting calls."""

import json

import altair as alt
import pandas as pd
import plotly.express as px
import pytest
from bokeh.embed.notebook import notebook_content
from bokeh.plotting import figure

from tests.support.output_selection import build_cells, render_meaning

DATA = pd.DataFrame({"day": [1, 2, 3], "sales": [7001, 7002, 7003], "shop": ["east", "west", "east"]})
SETUP = "import matplotlib.pyplot as plt, pandas as pd, seaborn as sns\ndf = pd.read_csv('sales.csv')"


def build_bundle(library):
    if library.startswith("plotly"):
        chart = px.scatter(DATA, x="day", y="sales", color="shop", title="Takings", log_y=True)
        if library == "plotly-html":
            return {"text/html": chart.to_html(include_plotlyjs=False)}
        return {"application/vnd.plotly.v1+json": json.loads(chart.to_json())}
    if library == "altair":
        chart = alt.Chart(DATA, title="Takings").mark_point()
        return chart.encode(x="day", y=alt.Y("sales").scale(type="log"))._repr_mimebundle_()
    chart = figure(title="Takings", x_axis_label="day", y_axis_label="sales", y_axis_type="log")
    chart.scatter(DATA.day, DATA.sales)
    return {"application/javascript": notebook_content(chart)[0], "application/vnd.bokehjs_exec.v0+json": ""}


@pytest.mark.parametrize("library", ["plotly", "plotly-html", "altair", "bokeh"])
def test_interactive_chart_is_described_without_its_data(library):
    cells = build_cells("chart", {"output_type": "display_data", "data": build_bundle(library)})
    text, fact = cells[-1].outputs[0].text, render_meaning(cells)
    assert "kind: scatter; title: Takings; x axis: day; y axis: sales" in text
    assert fact.startswith("A scatter plot")
    assert "The vertical axis shows `sales`" in fact
    assert "The vertical axis is logarithmic" in fact
    assert "7001" not in text + fact


@pytest.mark.parametrize("spec", ["", [], {"data": [1, {"type": 2}], "layout": "x"}])
def test_malformed_specification_is_still_a_chart(spec):
    cells = build_cells("chart", {"data": {"application/vnd.plotly.v1+json": spec}})
    assert cells[-1].outputs[0].text.startswith("(an interactive Plotly chart")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "plt.plot(days, sales)\nplt.yscale('log')",
            ["A line chart", "horizontal axis shows `days`", "logarithmic"],
        ),
        ("plt.plot(days, sales, 'o')", ["A scatter plot"]),
        (
            "_, ax = plt.subplots()\nax.barh(shops, sales)\nax.set_title('T')",
            ["vertical axis shows `shops`", "“T”"],
        ),
        ("sns.barplot(df, x='shop', y='sales', hue='day')", ["average of its group", "Colour shows `day`"]),
        ("sns.heatmap(df.corr())", ["heatmap of correlations"]),
        ("df.plot(kind='scatter', x='day', y='sales')", ["A scatter plot", "vertical axis shows `sales`"]),
        ("df['sales'].plot.hist()", ["A histogram"]),
    ],
)
def test_plotting_calls(source, expected):
    fact = render_meaning(build_cells(source, {"data": {"image/png": ""}}, SETUP))
    assert [part for part in expected if part not in fact] == []


def test_labels_of_one_panel_are_not_attributed_to_the_figure():
    source = "_, axes = plt.subplots(1, 2)\naxes[0].hist(a)\naxes[1].hist(b)\naxes[1].set_xlabel('b')"
    fact = render_meaning(build_cells(source, {"data": {"image/png": ""}}, SETUP))
    assert fact.startswith("A histogram")
    assert "axis" not in fact
