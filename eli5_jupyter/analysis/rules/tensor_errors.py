"""Causes of PyTorch and Keras errors: layer sizes, dtypes, devices and gradients."""

import re

from ..expression import Expression
from ..fact import Fact
from ..failure import (
    Failure,
    create_fact,
    create_message,
    describe_definition,
    describe_expression,
    failure_rule,
)
from ..messages import Message
from ..runtime_values import LayerInfo
from .estimator_state import iter_configuring_calls

_CAST_METHODS = frozendict({"torch.float32": "float", "torch.float64": "double", "torch.int64": "long"})


def _find_model_call(failure: Failure) -> tuple[Expression, Expression] | None:
    """Return the callee and first argument of the call of a layer or model that failed."""
    calls = [item for item in failure.candidates if item.is_call and item.operands]
    pairs = [(call.function, call.operands[0]) for call in calls]
    models = [pair for pair in pairs if _get_layers(pair[0])]
    pairs = models or [pair for pair in pairs if not pair[0].reference]
    return pairs[0] if len(pairs) == 1 else None


def _get_layers(model: Expression) -> list[LayerInfo]:
    """Return the layers of `model`, which may be an attribute such as `self.fc1`."""
    if model.value and model.value.layers:
        return model.value.layers
    owner = model.receiver and model.receiver.value
    return [layer for layer in owner.layers if layer.name.partition(".")[0] == model.name] if owner else []


@failure_rule(
    "layer-input-size",
    r"mat1 and mat2 shapes cannot be multiplied \(\d+x(?P<actual>\d+) and (?P<expected>\d+)x(?P<output>\d+)"
    r"|to have (?P<channels>\d+) channels, but got (?P<actual_channels>\d+)",
    priority=26,
)
def explain_layer_input_size(failure: Failure) -> Fact | None:
    if (call := _find_model_call(failure)) is None:
        return None
    (model, data), match = call, failure.match
    expected, actual = (
        int(match["expected"] or match["channels"]),
        int(match["actual"] or match["actual_channels"]),
    )
    layers = [
        layer
        for layer in _get_layers(model)
        if layer.input_size == expected and layer.type.startswith("Conv" if match["channels"] else "Linear")
    ]
    layers = [layer for layer in layers if not match["output"] or layer.output_size == int(match["output"])]
    is_nested = len(layers) == 1 and len(_get_layers(model)) > 1
    layer = (
        create_message(
            "tensors.named_layer" if is_nested else "tensors.layer",
            model=model,
            name=layers[0].name if layers else "",
        )
        if layers
        else create_message("tensors.some_layer", model=model)
    )
    message = Message(
        "tensors.channels" if match["channels"] else "tensors.features",
        layer=layer,
        expected=expected,
        actual=actual,
    )
    is_channels_last = match["channels"] and data.shape and data.shape[-1] == expected
    return create_fact(
        message,
        (data.shape and create_message("shapes.shape", name=data, shape=data.shape)) or None,
        Message("tensors.channels_last") if is_channels_last else None,
    )


def _find_declared_shape(failure: Failure, model: Expression) -> Expression | None:
    """Return the sample shape that `Input`, `input_shape=` or `input_dim=` declares for `model`."""
    added = (item for call in model.iter_mutating_calls() for item in call.iter_descendants())
    shapes = [
        call.get_argument(0, "shape")
        if call.name == "Input"
        else call.get_argument(None, "input_shape", "input_dim")
        for call in (*iter_configuring_calls(failure), *added)
        if call.is_call
    ]
    declared = [*filter(None, shapes)]
    return declared[0] if len(declared) == 1 else None


@failure_rule(
    "keras-input-shape",
    r"is incompatible with the layer|Invalid input shape for input"
    r"|when calling \w+\.call\(\).*shapes cannot be",
    priority=24,
)
def explain_keras_input_shape(failure: Failure) -> Fact | None:
    call = failure.find_call("fit|predict|evaluate")
    pair = (call.receiver, call.get_argument(0, "x")) if call else _find_model_call(failure)
    model, data = pair or (None, None)
    declared = _find_declared_shape(failure, model) if model else None
    if model and data and declared and data.shape:
        sizes = declared.labels
        is_known = sizes and all(size is None or isinstance(size, int) for size in sizes)
        matches = len(sizes) == len(data.shape) - 1 and all(
            size in (None, actual) for size, actual in zip(sizes, data.shape[1:], strict=True)
        )
        if not (is_known and matches):
            return create_fact(
                create_message(
                    "tensors.keras_declared", model=model, shape=declared, location=declared.location
                ),
                create_message(
                    "tensors.keras_samples", data=data, shape=data.shape, sample_shape=data.shape[1:]
                ),
            )
    if ranks := re.search(r"expected (?:min_)?ndim=(\d), found ndim=(\d)", failure.message):
        return create_fact(Message("tensors.keras_rank", expected=int(ranks[1]), actual=int(ranks[2])))
    if not (call and model and data):
        return None
    return create_fact(
        create_message("tensors.keras_input", model=model, data=data), describe_expression(data)
    )


@failure_rule(
    "keras-target-shape",
    r"Arguments `target` and `output` must have the same (?:shape|rank)"
    r"|`logits` and `labels` must have the same",
    priority=24,
)
def explain_keras_target_shape(failure: Failure) -> Fact | None:
    call = failure.find_call("fit|evaluate")
    model, target = (call.receiver, call.get_argument(1, "y")) if call else (None, None)
    if model is None or target is None:
        return None
    losses = (item.get_argument(1, "loss") for item in model.iter_mutating_calls() if item.name == "compile")
    loss = next(losses, None)
    needs_one_hot = loss and loss.literal == "categorical_crossentropy" and len(target.shape or ()) == 1
    return create_fact(
        create_message("tensors.keras_target", model=model, target=target),
        describe_expression(target),
        create_message("tensors.keras_one_hot", location=loss.location) if loss and needs_one_hot else None,
    )


def _list_tensors(failure: Failure) -> list[Expression]:
    return [item for item in failure.inputs if item.type_name in ("Tensor", "Parameter")]


@failure_rule(
    "tensor-dtype",
    r"Error: .*(?:same dtype|expected scalar type|Found dtype|Input type \(.*should be the same"
    r"|not implemented for '(?:Float|Double|Int|Long)'|expected target dtype|following scalar types"
    r"|could not infer output dtype)",
)
def explain_tensor_dtype(failure: Failure) -> Fact | None:
    if (call := _find_model_call(failure)) and (
        layers := [layer for layer in _get_layers(call[0]) if layer.dtype]
    ):
        model, data = call
        dtype = data.value.dtype if data.value else ""
        if layers[0].type == "Embedding" or dtype in ("", layers[0].dtype):
            return (
                create_fact(describe_expression(data), Message("tensors.embedding_indices"))
                if layers[0].type == "Embedding"
                else None
            )
        method = _CAST_METHODS.get(layers[0].dtype)
        return create_fact(
            create_message(
                "tensors.weight_dtype", data=data, dtype=dtype, model=model, weight_dtype=layers[0].dtype
            ),
            Message("tensors.from_numpy")
            if dtype == "torch.float64" and data.find_step("from_numpy", "tensor")
            else None,
            fix=data.create_fix(f"{data.primary_source}.{method}()") if method else None,
        )
    tensors = _list_tensors(failure)
    if not tensors:
        return None
    dtypes = [
        create_message("tensors.dtype", name=item, dtype=item.value.dtype)
        for item in tensors[:2]
        if item.value
    ]
    last = tensors[-1]
    if len(tensors) == 2 and re.search(r"(?:expected scalar type|target dtype to be) Long", failure.message):
        return create_fact(
            *dtypes, Message("tensors.class_indices"), fix=last.create_fix(f"{last.primary_source}.long()")
        )
    is_float_required = (
        re.search("expected Float|output dtype", failure.message)
        and last.value
        and last.value.dtype != "torch.float32"
    )
    return create_fact(
        *dtypes,
        Message("tensors.convert_dtype"),
        fix=last.create_fix(f"{last.primary_source}.float()") if is_float_required else None,
    )


@failure_rule(
    "tensor-device",
    r"same device|not on the expected device|Input type \(.*(?:cuda|MPS|meta).*\)|two devices",
    priority=24,
)
def explain_tensor_device(failure: Failure) -> Fact | None:
    devices = {item.value.device: item for item in _list_tensors(failure) if item.value}
    if call := _find_model_call(failure):
        devices |= {
            layer.device: call[0]
            for layer in _get_layers(call[0])
            if layer.device and layer.device not in devices
        }
    if len(devices) < 2:
        return None
    (first_device, first), (second_device, second) = list(devices.items())[:2]
    return create_fact(
        create_message(
            "tensors.devices",
            first=first,
            first_device=first_device,
            second=second,
            second_device=second_device,
        )
    )


@failure_rule(
    "loss-shapes",
    r"target size \(|Target size \(|Expected input batch_size|0D or 1D target tensor expected"
    r"|Target \d+ is out of bounds",
)
def explain_loss_shapes(failure: Failure) -> Fact | None:
    call = failure.find_call()
    if call is None or len(call.operands) < 2:
        return None
    output, target = call.operands[:2]
    shapes = [
        create_message("shapes.shape", name=item, shape=item.shape) for item in (output, target) if item.shape
    ]
    key = (
        "class_range"
        if "bounds" in failure.message
        else "batch_sizes"
        if "batch_size" in failure.message
        else "target_rank"
        if "1D" in failure.message
        else "equal_shapes"
    )
    fix = None
    if key == "equal_shapes" and target.shape and output.shape == (*target.shape, 1):
        fix = output.create_fix(f"{output.primary_source}.squeeze(-1)")
    return create_fact(
        *shapes,
        create_message(f"tensors.{key}", output=output, target=target),
        describe_definition(target) if key == "batch_sizes" else None,
        fix=fix,
    )
