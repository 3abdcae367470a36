"""`sort_keys=True`, which raises on a mapping with keys of mixed types unless they are all made strings first."""

from collections.abc import Iterator

import libcst as cst

from prefixlint.core.findings import Finding

from .source import Insertion, Source, method_of

_READING_OPTIONS = ("default", "skipkeys")
"""These decide which values can be written, so the first pass of a round trip needs them too."""


def sorted_keys(source: Source, finding: Finding) -> Iterator[Insertion]:
    for call in source.expressions_at(finding):
        if isinstance(call, cst.Call) and source.callee(call) == "json.dumps":
            yield from _insertions(source, call)


def _insertions(source: Source, call: cst.Call) -> Iterator[Insertion]:
    options = {argument.keyword.value: argument.value for argument in call.args if argument.keyword}
    if not call.args or any(argument.star for argument in call.args) or options.keys() & {"obj", "sort_keys", "cls"}:
        return
    data = call.args[0].value
    # A general serialiser may also write replayed tool arguments, which must keep the model's order.
    if isinstance(source.parent(call), cst.Return) and source.is_shared_parameter(data):
        return
    if _is_parsed_json(source, data):
        yield source.after(call.args[-1].value, ", sort_keys=True")
        return
    reading = {name: options[name] for name in _READING_OPTIONS if name in options}
    if isinstance(call.func, cst.Attribute) and all(
        isinstance(value, cst.Name | cst.Attribute) for value in reading.values()
    ):
        module = source.code(call.func.value)
        closing = "".join(f", {name}={source.code(value)}" for name, value in reading.items()) + "))"
        yield source.before(data, f"{module}.loads({module}.dumps(")
        if options:
            yield from (source.after(data, closing), source.after(call.args[-1].value, ", sort_keys=True"))
        else:
            yield source.after(data, f"{closing}, sort_keys=True")


def _is_parsed_json(source: Source, node: cst.BaseExpression) -> bool:
    """Then every key is a string."""
    value = source.sole_value(node)
    if isinstance(value, cst.Await | cst.Subscript):
        return _is_parsed_json(source, value.expression if isinstance(value, cst.Await) else value.value)
    if not isinstance(value, cst.Call):
        return False
    is_parser = source.callee(value) in ("json.load", "json.loads")
    return len(value.args) == 1 if is_parser else method_of(value) == "json" and not value.args
