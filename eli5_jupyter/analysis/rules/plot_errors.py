"""Causes of errors in Matplotlib and seaborn calls."""

import ast

from ..code_region import get_location
from ..expression import Expression, create_statement_fix
from ..fact import Fact
from ..failure import Failure, create_fact, create_message, describe_definition, failure_rule
from ..messages import Message
from ..python_tables import load_python_tables
from ..spelling import suggest_names
from .call_arguments import find_parameters

_AXES_SETTERS = frozenset(
    {"title", "xlabel", "ylabel", "xlim", "ylim", "xticks", "yticks", "xscale", "yscale"}
)
_AXES_METHODS = frozenset({"plot", "scatter", "bar", "barh", "hist", "pie", "imshow", "boxplot", "grid"})
_ARTIST_PROPERTIES = (
    "color",
    "label",
    "linewidth",
    "linestyle",
    "marker",
    "markersize",
    "alpha",
    "edgecolor",
    "facecolor",
    "fontsize",
    "rotation",
)


def _find_subplots_call(axes: Expression) -> Expression | None:
    for step in axes.lineage[:4]:
        call = step.unpacking[0] if step.unpacking else step
        if call.name == "subplots":
            return call
    return None


@failure_rule(
    "subplots-result",
    r"'(?:numpy\.ndarray|tuple)' object has no attribute|'Axes\w*' object (?:is not (?:subscriptable"
    r"|iterable)|has no attribute 'fla)|too many indices",
    priority=21,
)
def explain_subplots_result(failure: Failure) -> Fact | None:
    for item in [*failure.inputs, *failure.expressions]:
        is_owner = any(other.receiver and other.receiver.node is item.node for other in failure.expressions)
        if not (is_owner or "ndarray" in failure.message) or (call := _find_subplots_call(item)) is None:
            continue
        root = item.receiver if item.name == "__getitem__" and item.receiver else item
        if (
            not isinstance(root.node, ast.Name)
            or root.type_name == "Figure"
            or (root.unpacking and root.unpacking[1][0] == root.code)
        ):
            continue
        parameters = {"name": root, "call": call, "location": call.location}
        if "tuple" in failure.message and call.statement and isinstance(call.statement.node, ast.Assign):
            target = call.wrap_node(call.statement.node.targets[0])
            return create_fact(
                create_message("plots.not_unpacked", **parameters),
                fix=None if call.operands else target.create_fix(f"_, {root.code}"),
            )
        if "Axes" in failure.message:
            return create_fact(create_message("plots.single_axes", **parameters))
        if "indices" in failure.message:
            return create_fact(create_message("plots.one_row", **parameters))
        return create_fact(
            create_message("plots.axes_array" if item is root else "plots.axes_grid", item=item, **parameters)
        )
    return None


@failure_rule(
    "axes-method",
    r"'Axes\w*' object has no attribute '(\w+)'|'Text' object is not callable"
    r"|module 'matplotlib\.pyplot' has no attribute 'set_(\w+)'",
    priority=24,
)
def explain_axes_method(failure: Failure) -> Fact | None:
    name = failure.match[1] or failure.match[2] or "title"
    access = failure.find_attribute(f"set_{name}" if failure.match[2] else name)
    if access is None or name not in _AXES_SETTERS:
        return None
    owner = access.source.rpartition(".")[0]
    wrong_names = {f"{'set_' * bool(failure.match[2])}{setter}" for setter in _AXES_SETTERS}
    nodes = [
        node
        for node in ast.walk(access.unit.tree or access.node)
        if isinstance(node, ast.Attribute) and node.attr in wrong_names and ast.unparse(node.value) == owner
    ]
    edits = [
        (
            access.wrap_node(node),
            f"{owner}.{node.attr.removeprefix('set_') if failure.match[2] else f'set_{node.attr}'}",
        )
        for node in nodes
    ]
    is_fixable = edits and (failure.match[2] or not any(node.attr.endswith("ticks") for node in nodes))
    message = Message(
        "plots.pyplot_function" if failure.match[2] else "plots.axes_setter", name=name, owner=owner
    )
    return create_fact(message, fix=edits[0][0].create_fix(edits[0][1], *edits[1:]) if is_fixable else None)


@failure_rule(
    "pyplot-import", r"module 'matplotlib' has no attribute|'module' object is not callable", priority=24
)
def explain_pyplot_import(failure: Failure) -> Fact | None:
    for item in failure.expressions:
        statement = item.defining_statement
        if statement and item.code == "plt" and item.reference == "matplotlib":
            source = "import matplotlib.pyplot as plt"
            fix = (
                create_statement_fix(failure.context, statement, statement.node, source)
                if "," not in statement.source
                else None
            )
            return create_fact(
                Message("plots.wrong_import", location=get_location(statement.unit, statement.line)), fix=fix
            )
    return None


@failure_rule("artist-property", r"\w+\.set\(\) got an unexpected keyword argument '(\w+)'", priority=24)
def explain_artist_property(failure: Failure) -> Fact | None:
    keyword = failure.match[1]
    if (call := failure.find_unique(lambda item: keyword in item.keywords)) is None:
        return None
    if keyword in ("figsize", *_AXES_SETTERS):
        return create_fact(
            create_message(
                "plots.figure_option" if keyword == "figsize" else "plots.axes_option",
                name=keyword,
                function=call.name,
            )
        )
    parameters = [item.partition("=")[0] for item in find_parameters(call) or () if item[0] != "*"]
    suggestion = (
        None if keyword in _ARTIST_PROPERTIES else suggest_names(keyword, [*parameters, *_ARTIST_PROPERTIES])
    )
    is_typo = suggestion and suggestion.is_certain
    synonyms = () if is_typo else load_python_tables()["parameter_synonyms"].get(keyword, ())
    match = next((name for name in synonyms if name in (*parameters, *_ARTIST_PROPERTIES)), None)
    suggestion = None if match else suggestion
    match = suggestion.names[0] if suggestion else match
    fix = (
        call.create_fix(call.format_call({keyword: None, match: call.keywords[keyword].source}))
        if match and suggestion and (suggestion.is_certain or match == f"{keyword}s")
        else None
    )
    return create_fact(
        Message("plots.unknown_property", name=keyword, function=call.name),
        Message("plots.similar_property", match=match) if match else None,
        fix=fix,
    )


@failure_rule("image-shape", r"Invalid shape \(.*\) for image data")
def explain_image_shape(failure: Failure) -> Fact | None:
    call = failure.find_call("imshow|matshow|imsave")
    image = call and call.get_argument(0, "X")
    if not (image and failure.shapes):
        return None
    shape, fix = failure.shapes[0], None
    key = "image_layout"
    if len(shape) == 3 and shape[0] in (1, 3, 4):
        key = "channels_first"
        method = {"Tensor": "permute", "ndarray": "transpose"}.get(image.type_name)
        fix = image.create_fix(f"{image.primary_source}.{method}(1, 2, 0)") if method else None
    elif len(shape) == 1:
        key = "flat_image"
    elif len(shape) == 4:
        key = "image_batch"
    return create_fact(
        create_message("shapes.shape", name=image, shape=shape),
        Message(f"plots.{key}"),
        describe_definition(image),
        fix=fix,
    )


@failure_rule(
    "seaborn-positional",
    r"(\w+plot)\(\) (?:takes from 0 to 1 positional|got multiple values for argument 'data')",
    priority=24,
)
def explain_seaborn_positional(failure: Failure) -> Fact | None:
    if (call := failure.find_call(failure.match[1])) is None or not call.operands:
        return None
    arguments = [item.source for item in call.operands]
    is_fixable = (
        len(arguments) <= 2
        and call.keywords.keys().isdisjoint("xy")
        and call.operands[0].type_name != "DataFrame"
    )
    fix = (
        call.create_fix(call.format_call(dict(zip("xy", arguments, strict=False)), arguments=[]))
        if is_fixable
        else None
    )
    return create_fact(Message("plots.seaborn_keywords", function=call.name), fix=fix)


@failure_rule("figure-as-axes", r"'Figure' object has no attribute '(\w+)'", priority=24)
def explain_figure_as_axes(failure: Failure) -> Fact | None:
    name = failure.match[1]
    access = failure.find_attribute(name)
    if access and access.receiver and (name in _AXES_METHODS or name.removeprefix("set_") in _AXES_SETTERS):
        return create_fact(create_message("plots.figure_as_axes", owner=access.receiver, name=name))
    return None
