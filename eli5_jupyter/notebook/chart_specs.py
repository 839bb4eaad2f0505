"""Describe a Plotly, Vega-Lite or Bokeh output from its specification, without reading its data rows."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

_MAX_LABEL_CHARS = 80
_MAX_SERIES_COUNT = 12
_MIME_LIBRARIES = frozendict({"vnd.plotly": "Plotly", "vnd.vega": "Vega-Lite", "vnd.bokehjs_exec": "Bokeh"})
_EMBEDDED_SPECS = frozendict(
    {
        "Plotly": re.compile(r"""Plotly\.newPlot\(\s*["'][\w-]+["'],\s*"""),
        "Vega-Lite": re.compile(r"\}\)\((?=\{\"(?:config|\$schema|data|layer)\")"),
        "Bokeh": re.compile(r"\bdocs_json = (?=\{)"),
    }
)
_KIND_SYNONYMS = frozendict(
    {"point": "scatter", "circle": "scatter", "square": "scatter", "rect": "heatmap", "arc": "pie"}
    | {"boxplot": "box", "vbar": "bar", "hbar": "bar", "quad": "bar", "wedge": "pie", "varea": "area"}
    | {"multiline": "line", "splom": "pairs"}
)


@dataclass
class Chart:
    """What a chart displays. An empty field is unknown."""

    library: str = ""
    kinds: list[str] = field(default_factory=list)  # such as "scatter", "line", "bar" and "histogram"
    title: str = ""
    x: str = ""
    y: str = ""
    color: str = ""  # the variable that is encoded as color
    series: list[str] = field(default_factory=list)  # legend entries
    log_axes: list[str] = field(default_factory=list)  # "x", "y"

    def format_text(self) -> str:
        """Return the description that represents the chart in a prompt."""
        fields = {
            "kind": ", ".join(self.kinds),
            "title": self.title,
            "x axis": self.x,
            "y axis": self.y,
            "colour": self.color,
            "series": ", ".join(self.series),
            "logarithmic axes": ", ".join(self.log_axes),
        }
        details = "".join(f"; {name}: {value}" for name, value in fields.items() if value)
        return f"(an interactive {self.library} chart{details}. Its image and data points are not included.)"


def parse_chart(bundle: Mapping[str, Any]) -> Chart | None:
    """Return the chart in the MIME `bundle`, or None if it holds no interactive chart."""
    library, spec = _find_spec(bundle)
    if not library:
        return None
    chart = Chart(library)
    {"Plotly": _read_plotly, "Vega-Lite": _read_vega_lite, "Bokeh": _read_bokeh}[library](chart, spec)
    kinds = (_KIND_SYNONYMS.get(kind, kind) for kind in chart.kinds if kind)
    chart.kinds = list(dict.fromkeys(kinds))[:_MAX_SERIES_COUNT]
    chart.series = list(dict.fromkeys(filter(None, chart.series)))
    if len(chart.series) > _MAX_SERIES_COUNT:  # high cardinality: the labels are data values
        chart.series = []
    chart.log_axes = sorted(set(chart.log_axes))
    return chart


def _find_spec(bundle: Mapping[str, Any]) -> tuple[str, object]:
    """Return the library and the specification, which is None if it is absent or truncated."""
    mime_library = ""
    for mime_type, value in bundle.items():
        for prefix, library in _MIME_LIBRARIES.items():
            if mime_type.startswith(f"application/{prefix}"):
                if value and library != "Bokeh":
                    return library, value
                mime_library = library
    for value in (bundle.get("application/javascript"), bundle.get("text/html")):
        markup = "".join(map(str, value)) if isinstance(value, list) else str(value or "")
        for library, pattern in _EMBEDDED_SPECS.items():
            if match := pattern.search(markup):
                return library, _decode_spec(library, markup, match.end())
    return mime_library, None


def _decode_spec(library: str, markup: str, start: int) -> object:
    decoder = json.JSONDecoder()
    try:
        spec, end = decoder.raw_decode(markup, start)
        if library == "Plotly":
            return {"data": spec, "layout": decoder.raw_decode(markup, markup.index("{", end))[0]}
    except ValueError, RecursionError:
        return None
    return spec


def _get_item(obj: Any, *path: str) -> Any:
    for key in path:
        obj = obj.get(key) if isinstance(obj, dict) else None
    return obj


def _get_text(obj: object, *path: str) -> str:
    """Return the string at `path`, which may be wrapped in an object with a `text` key."""
    value = _get_item(obj, *path)
    value = value.get("text") if isinstance(value, dict) else value
    return " ".join(value[:_MAX_LABEL_CHARS].split()) if isinstance(value, str) else ""


def _get_list(obj: object, *path: str) -> list[Any]:
    value = _get_item(obj, *path)
    return value if isinstance(value, list) else []


def _read_plotly(chart: Chart, spec: object) -> None:
    layout = _get_item(spec, "layout")
    for trace in _get_list(spec, "data"):
        kind = (_get_text(trace, "type") or "scatter").removesuffix("gl")
        if kind == "scatter" and _get_item(trace, "stackgroup"):
            kind = "area"
        elif kind == "scatter" and "lines" in (_get_text(trace, "mode") or "lines"):
            kind = "line"
        chart.kinds.append(kind)
        chart.series.append(_get_text(trace, "name"))
    chart.title = _get_text(layout, "title")
    chart.x, chart.y = _get_text(layout, "xaxis", "title"), _get_text(layout, "yaxis", "title")
    chart.color = _get_text(layout, "legend", "title") or _get_text(layout, "coloraxis", "colorbar", "title")
    chart.log_axes = [axis for axis in "xy" if _get_text(layout, f"{axis}axis", "type") == "log"]


def _describe_channel(channel: object) -> str:
    name, aggregate = _get_text(channel, "field"), _get_text(channel, "aggregate")
    return _get_text(channel, "title") or (f"{aggregate}({name})" if aggregate else name)


def _read_vega_lite(chart: Chart, spec: object) -> None:
    chart.title, views = _get_text(spec, "title"), [spec]
    for view in views:
        views += _get_list(view, "layer")
        encoding = _get_item(view, "encoding")
        kind = _get_text(view, "mark") or _get_text(view, "mark", "type")
        is_binned = any(_get_item(encoding, axis, "bin") for axis in "xy")
        is_counted = any(_get_text(encoding, axis, "aggregate") == "count" for axis in "xy")
        chart.kinds.append("histogram" if kind == "bar" and is_binned and is_counted else kind)
        chart.x = chart.x or _describe_channel(_get_item(encoding, "x"))
        chart.y = chart.y or _describe_channel(_get_item(encoding, "y"))
        chart.color = chart.color or _describe_channel(_get_item(encoding, "color"))
        chart.log_axes += (axis for axis in "xy" if _get_text(encoding, axis, "scale", "type") == "log")


def _iter_bokeh_figures(spec: object) -> Iterator[object]:
    documents = spec.values() if isinstance(spec, dict) else ()
    for root in (root for document in documents for root in _get_list(document, "roots")):
        if _get_text(root, "name") == "Figure":
            yield _get_item(root, "attributes")


def _read_bokeh(chart: Chart, spec: object) -> None:
    for figure in _iter_bokeh_figures(spec):
        chart.title = _get_text(figure, "title", "attributes", "text")
        renderers = _get_list(figure, "renderers")
        chart.kinds += (_get_text(item, "attributes", "glyph", "name").lower() for item in renderers)
        chart.x, chart.y = (
            next((_get_text(axis, "attributes", "axis_label") for axis in _get_list(figure, side)), "")
            for side in ("below", "left")
        )
        chart.log_axes += (axis for axis in "xy" if _get_text(figure, f"{axis}_scale", "name") == "LogScale")
        for legend in _get_list(figure, "center"):
            items = _get_list(legend, "attributes", "items")
            chart.series += (_get_text(item, "attributes", "label", "value") for item in items)
