"""Causes of a missing attribute that belongs to another class or accessor of a data library."""

import ast

from ..data_columns import find_columns, get_selected_labels
from ..expression import Expression
from ..fact import Fact
from ..failure import Failure, create_fact, create_message, describe_definition, failure_rule
from ..libraries import load_tables
from ..libraries.diagnostics import load_attribute_table
from ..messages import Message
from ..python_tables import load_python_tables

_MISSING_ATTRIBUTE = r"AttributeError: '(?:[\w.]+\.)?(\w+)' object has no attribute '(\w+)'"


def _get_owner_key(type_name: str, owner: Expression) -> str:
    """Return the key of `owner` in `attributes.toml`."""
    package = owner.value.package if owner.value else ""
    if package == "polars" or type_name in ("LazyFrame", "Expr"):
        return f"polars_{type_name}"
    return (
        "Index" if type_name.endswith("Index") else "GroupBy" if type_name.endswith("GroupBy") else type_name
    )


def _is_accessor_applicable(accessor: str, series: Expression) -> bool:
    columns = find_columns(series)
    return len(columns) == 1 and (columns[0].is_text if accessor == "str" else columns[0].is_datetime)


@failure_rule("foreign-attribute", _MISSING_ATTRIBUTE, priority=29)
def explain_foreign_attribute(failure: Failure) -> Fact | None:
    type_name, name = failure.match.groups()
    access = failure.find_attribute(name)
    if access is None or (owner := access.receiver) is None:
        return None
    table, owner_key = load_attribute_table(), _get_owner_key(type_name, owner)
    call = failure.find_enclosing_call(access)
    parameters = {"owner": owner, "name": name, "type": type_name}
    for accessor in ("str", "dt") if owner_key == "Series" else ():
        if name in table.accessors[accessor]:
            is_fixable = _is_accessor_applicable(accessor, owner)
            if name == "len" and not is_fixable:
                break
            if not (is_fixable or call or get_selected_labels(owner.resolved)):
                return None  # `owner` may be a row, and `name` one of its labels
            fix = owner.create_fix(f"{owner.primary_source}.{accessor}") if is_fixable else None
            return create_fact(create_message(f"api.{accessor}_accessor", **parameters), fix=fix)
    if template := table.equivalents.get(owner_key, {}).get(name):
        arguments = call.format_call().removeprefix(access.source)[1:-1] if call else ""
        is_fix, template = not template.startswith("?"), template.removeprefix("?")
        source = template.format(owner.primary_source, arguments)
        has_keywords = call and call.keywords and owner_key.startswith("polars")
        fix = (
            (call or access).create_fix(source)
            if is_fix and not has_keywords and (call or "{1}" not in template)
            else None
        )
        display_source = template.format(
            owner.code if len(owner.code) < 30 else "…", "…" if arguments or not is_fix else ""
        )
        description = Message(f"api.type_{owner_key}") if owner_key in table.described_types else type_name
        return create_fact(
            create_message("api.equivalent", description=description, source=display_source, **parameters),
            describe_definition(owner),
            subject=owner,
            fix=fix,
        )
    is_table_member = name in load_tables().dataframe_members
    is_series_member = name in table.accessors["series"]
    if owner_key in ("ndarray", "csr_matrix", "csr_array") and (is_table_member or is_series_member):
        if owner.find_step("subplots"):
            return None  # an array of Axes, which have methods such as `plot` and `hist` too
        key = "array_has_no_labels"
    elif (
        owner_key == "DataFrame"
        and (is_series_member or name in table.accessors["str"])
        and not (owner.value and name in (owner.value.columns or ()))
        and (call or name in ("str", "dt", "cat", "dtype"))
    ):
        key = "series_member"
    elif owner_key == "Series" and is_table_member:
        key = "table_member"
    elif owner_key == "GroupBy" and is_table_member:
        key = "group_member"
    elif owner_key.startswith("polars") and is_table_member:
        key = "pandas_member"
    elif (
        type_name.startswith(("float", "int"))
        and type_name not in ("float", "int")
        and (is_table_member or is_series_member)
    ):
        key = "single_number"
    else:
        return None
    is_double_bracket = (
        key == "series_member"
        and owner.name == "__getitem__"
        and isinstance(owner.operands[0].node, ast.List)
        and len(owner.operands[0].operands) == 1
    )
    fix = (
        owner.operands[0].create_fix(owner.operands[0].operands[0].source)
        if is_double_bracket and is_series_member
        else None
    )
    return create_fact(
        create_message(f"api.{key}", **parameters), describe_definition(owner), subject=owner, fix=fix
    )


@failure_rule(
    "method-as-value", r"\bmethod\b|takes 1 positional argument but 2|Must pass 2-d input", priority=24
)
def explain_uncalled_method(failure: Failure) -> Fact | None:
    """Report a method of a table or array that is used as a value."""
    method_names = set(load_python_tables()["methods_without_arguments"]["names"]) - {"values"}
    for item in failure.inputs:
        is_method = isinstance(item.node, ast.Attribute) and item.name in method_names
        has_data_receiver = item.receiver and item.receiver.type_name in ("Series", "DataFrame", "ndarray")
        is_subscripted = "not subscriptable" in failure.message  # the brackets may stand for parentheses
        if is_method and has_data_receiver and not (is_subscripted or failure.find_enclosing_call(item)):
            has_text = item.receiver and any(column.is_text for column in find_columns(item.receiver))
            fails_on_text = has_text and item.name in ("mean", "median", "std", "corr")
            fix = None if fails_on_text else item.create_fix(f"{item.source}()")
            return create_fact(create_message("api.not_called", method=item), fix=fix)
    return None
