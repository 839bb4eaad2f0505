"""Describe a chart from its specification, or from the matplotlib, seaborn and pandas calls that drew it."""

import ast
from collections.abc import Iterator

from ..notebook.chart_specs import Chart
from .dataflow import Statement
from .dataflow.operation import evaluate_literal
from .messages import Message, format_code, join_messages, load_catalogue
from .outputs.estimators import get_argument
from .outputs.producers import find_producer
lazy from .context import AnalysisContext

_MAX_LABEL_CHARS = 80
_MAX_KIND_COUNT = 3
_MATPLOTLIB_KINDS = frozendict(
    {"plot": "line", "semilogx": "line", "semilogy": "line", "loglog": "line", "scatter": "scatter"}
    | {
        "bar": "bar",
        "barh": "bar",
        "hist": "histogram",
        "boxplot": "box",
        "violinplot": "violin",
        "pie": "pie",
    }
    | {"imshow": "image", "matshow": "heatmap", "pcolormesh": "heatmap", "stackplot": "area"}
)
_SEABORN_KINDS = frozendict(
    {"scatterplot": "scatter", "lineplot": "line", "barplot": "mean_bar", "countplot": "count"}
    | {"histplot": "histogram", "distplot": "histogram", "boxplot": "box", "violinplot": "violin"}
    | {"kdeplot": "density", "heatmap": "heatmap", "pairplot": "pairs", "regplot": "regression"}
    | {"lmplot": "regression", "stripplot": "strip", "swarmplot": "strip"}
)
_SEABORN_DEFAULT_KINDS = frozendict(relplot="scatter", displot="hist", catplot="strip", jointplot="scatter")
_PANDAS_KINDS = frozendict(
    {"line": "line", "bar": "bar", "barh": "bar", "hist": "histogram", "box": "box", "boxplot": "box"}
    | {"kde": "density", "density": "density", "area": "area", "pie": "pie", "scatter": "scatter"}
)
_DISPLAY_KINDS = frozendict(ConfusionMatrixDisplay="confusion_heatmap", RocCurveDisplay="roc")
_LABEL_FIELDS = frozendict(title="title", xlabel="x", ylabel="y")
_PANEL_FUNCTIONS = frozenset({"subplot", "add_subplot", "twinx", "twiny", "FacetGrid"})


def describe_chart(context: AnalysisContext) -> Iterator[Message]:
    """Yield the description of the selected chart output, if its kind is known."""
    output = context.selection.focus.output
    chart = (output.chart if output else None) or _read_plotting_calls(context)
    if chart is None or not chart.kinds:
        return
    catalogue = load_catalogue("charts")
    known_kinds = {
        *_MATPLOTLIB_KINDS.values(),
        *_SEABORN_KINDS.values(),
        *_DISPLAY_KINDS.values(),
        "correlation_heatmap",
    }
    sentences = [
        Message(f"charts.{kind}" if kind in known_kinds and kind in catalogue else "charts.other", kind=kind)
        for kind in list(dict.fromkeys(chart.kinds))[:_MAX_KIND_COUNT]
    ]
    labels = {"title": chart.title, "x": chart.x, "y": chart.y, "color": chart.color}
    sentences += (Message(f"charts.{key}", text=text) for key, text in labels.items() if text)
    if len(chart.series) > 1:
        sentences.append(Message("charts.series", names=chart.series))
    sentences += (Message(f"charts.log_{axis}") for axis in dict.fromkeys(chart.log_axes))
    yield join_messages(*sentences)


def _read_plotting_calls(context: AnalysisContext) -> Chart | None:
    """Return the chart that the cell draws. With several figures or panels, only the kinds are reported."""
    cell = context.cell
    if cell is None or context.is_edited(cell):
        return None
    readers = [_CallReader(context)]
    for statement in context.graph.get_cell_statements(cell):
        calls = [node for node in reversed(statement.expressions) if isinstance(node, ast.Call)]
        for call in calls if statement.scope is None else ():
            name = context.graph.resolve_reference(statement, call.func)
            if (
                name.removeprefix("matplotlib.pyplot.") in ("show", "figure", "subplots")
                and readers[-1].chart.kinds
            ):
                readers.append(_CallReader(context))
            readers[-1].read_call(statement, call, name)
    readers = [reader for reader in readers if reader.chart.kinds]
    images = [output for output in cell.outputs if output.is_image]
    if len(readers) == len(images):
        reader = readers[
            next(index for index, image in enumerate(images) if image is context.selection.focus.output)
        ]
        return Chart(kinds=reader.chart.kinds) if reader.has_panels else reader.chart
    kinds = {kind for reader in readers for kind in reader.chart.kinds}
    return Chart(kinds=list(kinds)) if len(kinds) == 1 else None


def _get_string(node: ast.expr | None) -> str:
    value = evaluate_literal(node) if node else None
    return " ".join(value[:_MAX_LABEL_CHARS].split()) if isinstance(value, str) else ""


def _describe_variable(node: ast.expr | None) -> str:
    """Return the column or variable that `node` names; "" for literal data."""
    if isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
        return format_code(node)
    return _get_string(node)


class _CallReader:
    """Accumulates the calls that draw one figure."""

    def __init__(self, context: AnalysisContext) -> None:
        self._context = context
        self.chart, self.has_panels = Chart(), False

    def read_call(self, statement: Statement, call: ast.Call, qualified_name: str) -> None:
        package = qualified_name.partition(".")[0]
        receiver = call.func.value if isinstance(call.func, ast.Attribute) else None
        name = call.func.attr if isinstance(call.func, ast.Attribute) else qualified_name.rpartition(".")[2]
        is_grid = name == "subplots" and (
            call.args or get_argument(call, "nrows") or get_argument(call, "ncols")
        )
        self.has_panels |= name in _PANEL_FUNCTIONS or bool(is_grid)
        owner = qualified_name or (self._context.graph.infer_type(statement, receiver) if receiver else "")
        if kind := next((kind for display, kind in _DISPLAY_KINDS.items() if display in owner), ""):
            self.chart.kinds.append(kind)
        elif package == "seaborn":
            self._read_seaborn_call(statement, call, name)
        elif package in ("matplotlib", "pylab") or (
            receiver and not package and self._is_axes(statement, receiver)
        ):
            self._read_matplotlib_call(call, name)
        elif receiver and not package:
            self._read_pandas_call(statement, call, name, receiver)

    def _is_axes(self, statement: Statement, node: ast.expr) -> bool:
        while isinstance(node, ast.Subscript):
            node = node.value
        definition = (
            self._context.graph.find_definition(statement, node.id) if isinstance(node, ast.Name) else None
        )
        match definition.node if definition else None:
            case ast.Assign(value=ast.Call(func=ast.Attribute(attr=name))):
                return name in (
                    "subplots",
                    "subplot",
                    "add_subplot",
                    "gca",
                    "axes",
                    "twinx",
                    "plot",
                    *_SEABORN_KINDS,
                )
        return False

    def _add_plot(self, kind: str, call: ast.Call, x: str = "", y: str = "") -> None:
        chart = self.chart
        # Overlaid plots keep an axis description only if they agree on it.
        chart.x, chart.y = (
            new if not chart.kinds or old == new else "" for old, new in ((chart.x, x), (chart.y, y))
        )
        chart.kinds.append(kind)
        chart.series += filter(None, [_get_string(get_argument(call, "label"))])

    def _read_labels(self, call: ast.Call) -> None:
        for keyword in call.keywords:
            if field := _LABEL_FIELDS.get(keyword.arg or ""):
                setattr(self.chart, field, _get_string(keyword.value))
            elif keyword.arg in ("xscale", "yscale") and _get_string(keyword.value) == "log":
                self.chart.log_axes.append(keyword.arg[0])
            elif keyword.arg in ("logx", "logy", "loglog") and evaluate_literal(keyword.value) is True:
                self.chart.log_axes += "xy" if keyword.arg == "loglog" else keyword.arg[-1]

    def _read_matplotlib_call(self, call: ast.Call, name: str) -> None:
        name, chart = name.removeprefix("set_"), self.chart
        first, second = (_describe_variable(get_argument(call, key, index)) for index, key in enumerate("xy"))
        if kind := _MATPLOTLIB_KINDS.get(name):
            style = _get_string(call.args[-1]) if kind == "line" and call.args else ""
            if kind == "line" and (len(call.args) == 1 or (style and len(call.args) == 2)):
                first, second = "", first
            if "-" not in style and ":" not in style and set(style) & set(".o+x*^sv"):
                kind = "scatter"
            axes = {
                "histogram": (first, ""),
                "line": (first, second),
                "scatter": (first, second),
                "bar": (first, second),
            }
            x, y = axes.get(kind, ("", ""))
            is_horizontal = name == "barh" or _get_string(get_argument(call, "orientation")) == "horizontal"
            self._add_plot(kind, call, *((y, x) if is_horizontal else (x, y)))
            chart.log_axes += {"semilogx": "x", "semilogy": "y", "loglog": "xy"}.get(name, "")
        elif name in _LABEL_FIELDS and call.args and (text := _get_string(call.args[0])):
            setattr(chart, _LABEL_FIELDS[name], text)
        elif name in ("xscale", "yscale") and call.args and _get_string(call.args[0]) == "log":
            chart.log_axes.append(name[0])
        elif name == "set":
            self._read_labels(call)

    def _read_seaborn_call(self, statement: Statement, call: ast.Call, name: str) -> None:
        if name in _SEABORN_DEFAULT_KINDS:
            argument = get_argument(call, "kind")
            name = f"{_get_string(argument) if argument else _SEABORN_DEFAULT_KINDS[name]}plot"
        kind = _SEABORN_KINDS.get(name, "")
        if kind == "mean_bar" and get_argument(call, "estimator"):
            kind = "bar"
        elif name == "distplot" and get_argument(call, "hist"):
            kind = "density"
        elif kind == "heatmap" and (data := get_argument(call, "data", 0)):
            producer = find_producer(self._context, statement, data)
            kinds = {
                "correlation": "correlation_heatmap",
                "rank_correlation": "correlation_heatmap",
                "confusion_matrix": "confusion_heatmap",
            }
            kind = kinds.get(producer.term if producer else "", kind)
        if kind:
            self._add_plot(kind, call, *(_describe_variable(get_argument(call, axis)) for axis in "xy"))
            self.chart.color = _describe_variable(get_argument(call, "hue"))

    def _read_pandas_call(self, statement: Statement, call: ast.Call, name: str, receiver: ast.expr) -> None:
        if isinstance(receiver, ast.Attribute) and receiver.attr == "plot":
            receiver = receiver.value
        elif name == "plot":
            argument = get_argument(call, "kind")
            is_pandas = self._context.resolver.infer_type(statement, receiver).startswith("pandas.")
            name = (
                _get_string(argument)
                if argument
                else "line"
                if is_pandas and not get_argument(call, "style")
                else ""
            )
        elif name not in ("hist", "boxplot"):
            return
        if kind := _PANDAS_KINDS.get(name):
            x, y = (
                _get_string(get_argument(call, axis)) if kind in ("line", "bar", "scatter", "area") else ""
                for axis in "xy"
            )
            producer = find_producer(self._context, statement, receiver)
            if kind == "bar" and producer and producer.term == "value_count":
                kind, x = "count", producer.subject
            self._add_plot(kind, call, *((y, x) if name == "barh" else (x, y)))
            self._read_labels(call)
