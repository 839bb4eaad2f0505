"""Find the quantity that produced a part of the selected output."""

import ast
import re

from .numbers import parse_number
from .printed_expressions import Expression, LineTemplate, find_line_templates
from .producers import Producer, find_producer
from .selected_output import SelectedOutput
from .table import Line
lazy from ..context import AnalysisContext

_MAX_LINE_CHARS = 500
_SCALAR_WRAPPER = re.compile(r"(?:np\.\w+|array|tensor)\((.*)\)")
_TABLE_TERMS = frozenset({"describe", "dtypes", "crosstab", "value_count", "proportion", "aggregates"})
# The layouts in which a quantity can be printed; any other quantity can also be a scalar.
_LAYOUTS = frozendict(
    report={"report"}, confusion_matrix={"matrix", "table"}, shape={"tuple"}, test={"tuple"}
)
_SCALAR_TERMS = frozenset({"accuracy", "r_squared", "mse", "rmse", "mae", "roc_auc", "model_score", "length"})


def is_scalar_text(text: str) -> bool:
    """Return whether `text` is one number, possibly wrapped as in `np.float64(0.5)`."""
    wrapper = _SCALAR_WRAPPER.fullmatch(text.strip())
    return parse_number(wrapper[1] if wrapper else text) is not None


def _can_have_layout(producer: Producer | None, layout: str) -> bool:
    if producer is None or (producer.term == "shape" and producer.variant):
        return True
    if producer.variant == "folds":
        return layout in ("vector", "scalar")
    if producer.term in _SCALAR_TERMS:
        return layout == "scalar"
    if producer.term in _TABLE_TERMS:
        return layout == "table"
    return layout in _LAYOUTS.get(producer.term, {layout} - {"report"})


def find_selected_producer(
    context: AnalysisContext, selected: SelectedOutput, offset: int, layout: str
) -> Producer | None:
    """Return the quantity whose text starts at `offset`.

    `layout` is the form of that text: "scalar", "vector", "matrix", "tuple", "table" or "report".
    """
    cell = context.cell
    if cell is None or not context.is_python or context.is_edited(cell):
        return None
    if "text" not in selected.output.raw:
        node = context.output_expression
        statement = context.graph.find_statement(cell, node) if node else None
        if node is None or statement is None:
            return None
        if isinstance(node, ast.Tuple):
            return _find_tuple_item(context, Expression(statement, node), selected.text, offset)
        return find_producer(context, statement, node)
    line = selected.lines[selected.text.count("\n", 0, max(offset, 0))]
    templates = find_line_templates(context.graph, cell)
    expressions = _match_templates(templates, line, offset, layout)
    producers = [find_producer(context, *expression) for expression in expressions or ()]
    if expressions is None:
        bare = [template for template in templates if not template.literal_length and template.expressions]
        if any(len(template.expressions) > 1 for template in bare):
            expressions = _match_templates(bare, line, offset, layout, allows_bare=True)
            return find_producer(context, *expressions[0]) if expressions and len(bare) == 1 else None
        candidates = [(item.statement, find_producer(context, *item.expressions[0])) for item in bare]
        candidates = [candidate for candidate in candidates if _can_have_layout(candidate[1], layout)]
        producers = [producer for _, producer in candidates]
        if layout == "scalar":
            if not (any(producers) and is_scalar_text(line.text)):
                return None
            scalar_lines = [item for item in selected.lines if is_scalar_text(item.text)]
            is_sequential = not any(item.is_conditional or item.scope for item, _ in candidates)
            if is_sequential and len(scalar_lines) == len(producers):
                return producers[scalar_lines.index(line)]
        elif layout == "table" and len(producers) == len(selected.text_tables) > 1:
            starts = [table.spans[0].start for table in selected.text_tables]
            if offset in starts and not any(item.is_conditional or item.scope for item, _ in candidates):
                return producers[starts.index(offset)]
    return _merge_producers(producers)


def _find_tuple_item(
    context: AnalysisContext, expression: Expression, text: str, offset: int
) -> Producer | None:
    """Return the producer of the item at `offset` in `text`, the `repr` of the tuple `expression`."""
    depth, index = 0, 0
    for character in text[:offset]:
        depth += (character in "([{") - (character in ")]}")
        index += character == "," and depth == 1
    items = expression.node.elts if isinstance(expression.node, ast.Tuple) else []
    if (
        index >= len(items)
        or "'" in text
        or "dtype" in text
        or any(isinstance(item, ast.Starred) for item in items)
    ):
        return None
    return find_producer(context, expression.statement, items[index])


def _match_templates(
    templates: list[LineTemplate], line: Line, offset: int, layout: str, allows_bare: bool = False
) -> list[Expression] | None:
    """Return the expressions at `offset` in the best templates for `line`, or None if none matches."""
    if len(line.text) > _MAX_LINE_CHARS:
        return None
    matches = [
        (template.literal_length, fields)
        for template in templates
        if (allows_bare or template.literal_length) and (fields := template.match_line(line)) is not None
    ]
    if not matches:
        return None
    max_length = max(length for length, _ in matches)
    return [
        expression
        for length, fields in matches
        for span, expression in fields
        if length == max_length and offset in span
        if layout != "scalar" or is_scalar_text(line.text[span.start - line.start : span.stop - line.start])
    ]


def _merge_producers(producers: list[Producer | None]) -> Producer | None:
    """Return what all of `producers` agree on, or None if they can be different quantities."""
    if len(producers) == 1:
        return producers[0]
    known = [producer for producer in producers if producer]
    signatures = {
        (
            item.term,
            item.scale,
            item.variant.replace("training", ""),
            *(map(ast.dump, item.call.keywords) if item.call else ()),
        )
        for item in known
    }
    if len(known) < len(producers) or len(signatures) != 1:
        return None
    first = known[0]
    return Producer(first.term, first.call, scale=first.scale, variant=first.variant.replace("training", ""))
