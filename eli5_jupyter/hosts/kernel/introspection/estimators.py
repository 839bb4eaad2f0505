"""Read the state of scikit-learn estimators and of PyTorch and Keras layers from their instance dicts."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from .describe import MAX_LABELS, Description, describe_object, format_scalar, get_dict_items
from .static_access import (
    MISSING,
    as_str,
    get_class_attribute,
    get_class_name,
    get_instance_dict,
    get_mro,
    get_package,
    get_type_name,
    has_exact_type,
    is_instance,
)
lazy from ....masking.names import may_hold_secret

MAX_CLASSES = 50
MAX_LAYERS = 60
_MAX_DEPTH = 6
_KIND_BY_MIXIN = frozendict(
    ClassifierMixin="classifier",
    RegressorMixin="regressor",
    ClusterMixin="clusterer",
    TransformerMixin="transformer",
)
_STATELESS_ESTIMATORS = frozenset(
    {"Normalizer", "Binarizer", "FunctionTransformer", "HashingVectorizer", "FeatureHasher"}
)
_INPUT_SIZE_ATTRIBUTES = (
    "in_features",
    "in_channels",
    "input_size",
    "num_features",
    "num_embeddings",
    "input_dim",
)
_OUTPUT_SIZE_ATTRIBUTES = (
    "out_features",
    "out_channels",
    "hidden_size",
    "num_features",
    "embedding_dim",
    "units",
    "filters",
    "output_dim",
)


def describe_model(obj: object) -> Description:
    """Return the `estimator` or `layers` field of `obj`, or nothing if it is neither kind of model."""
    if "BaseEstimator" in _get_base_names(obj, "sklearn"):
        return {"estimator": _describe_estimator(obj, _MAX_DEPTH)}
    if "Layer" in _get_base_names(obj, "keras") or "Module" in _get_base_names(obj, "torch"):
        return {"layers": list(islice(_iter_layers("", obj, _MAX_DEPTH), MAX_LAYERS))}
    return {}


def _get_base_names(obj: object, package: str) -> set[str]:
    return {get_class_name(base) for base in get_mro(type(obj)) if get_package(base) == package}


def _describe_estimator(estimator: object, remaining_depth: int) -> Description:
    base_names = _get_base_names(estimator, "sklearn")
    if "BaseEstimator" not in base_names or not remaining_depth:
        return {}
    attributes = {name: value for name, value in get_dict_items(get_instance_dict(estimator)) if as_str(name)}
    if "Pipeline" in base_names:
        return _describe_pipeline(attributes.get("steps"), remaining_depth - 1)
    description: Description = {}
    if "BaseSearchCV" in base_names:
        wrapped = attributes.get("best_estimator_", attributes.get("estimator"))
        description = _describe_estimator(wrapped, remaining_depth - 1)
    for mixin, kind in _KIND_BY_MIXIN.items():
        if mixin in base_names:
            description.setdefault("kind", kind)
    # The convention of `sklearn.utils.validation.check_is_fitted`, which a class can override.
    has_custom_check = get_class_attribute(type(estimator), "__sklearn_is_fitted__") is not MISSING
    is_third_party = get_package(type(estimator)) != "sklearn"
    if any(name.endswith("_") and not name.startswith("__") for name in attributes):
        description["is_fitted"] = True
    else:
        is_unknown = has_custom_check or is_third_party or not base_names.isdisjoint(_STATELESS_ESTIMATORS)
        description["is_fitted"] = None if is_unknown else False
    if type(feature_count := attributes.get("n_features_in_")) is int:
        description["feature_count"] = feature_count
    if _is_vector(feature_names := attributes.get("feature_names_in_")):
        description["feature_names"] = [*map(as_str, feature_names[:MAX_LABELS].tolist())]  # type: ignore[index]
    classes: Any = attributes.get("classes_")
    if _is_vector(classes):
        description["class_count"] = len(classes)
        description["classes"] = [
            {"literal": format_scalar(item) or "…"} for item in classes[:MAX_CLASSES].tolist()
        ]
    description["parameters"] = {
        name: literal
        for name, value in attributes.items()
        if name.strip("_") == name and (literal := format_scalar(value)) and not may_hold_secret(name)
    }
    return description


def _is_vector(obj: Any) -> bool:
    return (get_package(type(obj)), get_type_name(obj)) == ("numpy", "ndarray") and obj.ndim == 1


def _describe_pipeline(steps: Any, remaining_depth: int) -> Description:
    pairs = steps[:MAX_LAYERS] if has_exact_type(steps, list, tuple) else ()
    estimators = [pair[1] for pair in pairs if has_exact_type(pair, list, tuple) and len(pair) == 2]
    if not estimators:
        return {}
    first, last = (_describe_estimator(estimators[index], remaining_depth) for index in (0, -1))
    return (
        {field: first[field] for field in ("feature_count", "feature_names") if field in first}
        | {field: last[field] for field in ("kind", "is_fitted", "class_count", "classes") if field in last}
        | {"steps": [*map(get_type_name, estimators)]}
    )


def _iter_layers(name: str, layer: object, remaining_depth: int) -> Iterator[Description]:
    attributes = get_instance_dict(layer)
    children = _get_entries(attributes.get("_modules"))
    keras_layers: Any = attributes.get("_layers")
    if is_instance(keras_layers, list):
        children = [
            (as_str(get_instance_dict(child).get("name")), child)
            for child in list.__getitem__(keras_layers, slice(MAX_LAYERS))
        ]
    if not children:
        yield _describe_layer(name, layer)
    for child_name, child in children if remaining_depth else ():
        if child is not None:
            yield from _iter_layers(f"{name}.{child_name}".lstrip("."), child, remaining_depth - 1)


def _get_entries(mapping: Any) -> list[tuple[str, Any]]:
    items = get_dict_items(mapping, MAX_LAYERS) if is_instance(mapping, dict) else []
    return [(key, value) for key, value in items if as_str(key)]


def _describe_layer(name: str, layer: object) -> Description:
    attributes = get_instance_dict(layer)

    def find_size(names: tuple[str, ...]) -> int | None:
        return next((size for size in map(attributes.get, names) if type(size) is int), None)

    input_size = find_size(_INPUT_SIZE_ATTRIBUTES)
    keras_shape = dict(_get_entries(attributes.get("_build_shapes_dict"))).get("input_shape")
    if input_size is None and type(keras_shape) is tuple and keras_shape and type(keras_shape[-1]) is int:
        input_size = None if as_str(attributes.get("data_format")) == "channels_first" else keras_shape[-1]
    weights = next((describe_object(value) for _, value in _get_entries(attributes.get("_parameters"))), {})
    return {
        "name": name,
        "type": get_type_name(layer),
        "input_size": input_size,
        "output_size": find_size(_OUTPUT_SIZE_ATTRIBUTES),
        "dtype": weights.get("dtype", ""),
        "device": weights.get("device", ""),
    }
