"""`sorted(...)`, where the items are sure to compare and have no order that the author chose."""

import re
from collections.abc import Iterator

import libcst as cst
from libcst import matchers

from prefixlint.core.findings import Finding

from .source import Insertion, Source, method_of

_NAME_LISTINGS = ("os.listdir", "glob.glob", "glob.iglob")
_PATH_LISTINGS = ("glob", "rglob", "iterdir")
_CONVERSIONS = ("builtins.list", "builtins.tuple")
_SETS = ("builtins.set", "builtins.frozenset")
_SET_OPERATORS = (cst.BitOr, cst.BitAnd, cst.BitXor, cst.Subtract)
_LIST_EDITS = ("append", "extend", "insert")
# Their paths have the methods of pathlib's, and do not compare.
_OTHER_PATHS = re.compile(r"\b(?:zipfile|zipp|importlib\.resources|importlib_resources|import resources|anyio|trio)\b")
_SET_TYPE = re.compile(r"\b(?:[sS]et|[fF]rozen[sS]et|AbstractSet)\b")
_STATEFUL = matchers.NamedExpr() | matchers.Call(matchers.Name("next"))


def sorted_items(source: Source, finding: Finding) -> Iterator[Insertion]:
    for node in source.expressions_at(finding):
        items = _joined(source, node) or _comparable(source, node)
        if items and source.meaning("sorted", items) == "builtins.sorted":
            yield from (source.before(items, "sorted("), source.after(items, ")"))
            return


def _joined(source: Source, node: cst.BaseExpression) -> cst.BaseExpression | None:
    """What goes straight into `str.join` is all strings. `node` is the join, or a step on the way into it."""
    join = next((outer for outer in (node, *source.ancestors(node)) if _is_string_join(outer)), None)
    if not isinstance(join, cst.Call):
        return None
    layers = [join.args[0].value]
    while inner := _mapped_from(source, layers[-1]):
        layers.append(inner)
    return layers[0] if node in (join, *layers) and _is_one_collection(source, layers[-1]) else None


def _is_string_join(node: cst.CSTNode) -> bool:
    return matchers.matches(
        node,
        matchers.Call(
            matchers.Attribute(matchers.SimpleString() | matchers.FormattedString(), matchers.Name("join")),
            [matchers.Arg(star="")],
        ),
    )


def _mapped_from(source: Source, node: cst.BaseExpression) -> cst.BaseExpression | None:
    """The collection behind a step that turns each item into one item, whatever its position."""
    if isinstance(node, cst.GeneratorExp | cst.ListComp):
        is_plain = not (node.for_in.inner_for_in or node.for_in.asynchronous or matchers.findall(node, _STATEFUL))
        return node.for_in.iter if is_plain else None
    if isinstance(node, cst.Call) and not any(argument.star for argument in node.args):
        expected = {"builtins.map": 2, "builtins.filter": 2, **dict.fromkeys(_CONVERSIONS, 1)}.get(source.callee(node))
        return node.args[-1].value if len(node.args) == expected else None
    return None


def _is_one_collection(source: Source, node: cst.BaseExpression) -> bool:
    """False where a heading, a number or another caller's list may be among the items: sorting would move them."""
    if isinstance(node, cst.Name):
        parameter = source.parameter(node)
        if parameter and parameter.annotation and _SET_TYPE.search(source.code(parameter.annotation)):
            return True
        return not (source.is_shared_parameter(node) or _is_assembled(source, node))
    if isinstance(node, cst.BinaryOperation):
        return isinstance(node.operator, _SET_OPERATORS)
    if isinstance(node, cst.Call):
        callee = source.callee(node)
        return callee in _SETS or not callee.startswith(("builtins.", "itertools."))
    return isinstance(node, cst.Set | cst.SetComp | cst.Attribute)


def _is_assembled(source: Source, name: cst.Name) -> bool:
    users = [source.parent(use) for use in source.uses(name)]
    if any(isinstance(user, cst.Attribute) and user.attr.value in _LIST_EDITS for user in users):
        return True
    return any(
        isinstance(value, cst.List | cst.Tuple | cst.Dict | cst.IfExp | cst.Subscript)
        or (isinstance(value, cst.BinaryOperation) and not isinstance(value.operator, _SET_OPERATORS))
        for value in source.values(name)
    )


def _comparable(source: Source, node: cst.BaseExpression) -> cst.BaseExpression | None:
    """Names, paths or literal strings, in a loop or a conversion to a list."""
    holder = source.parent(node)
    if isinstance(holder, cst.For | cst.CompFor) and holder.iter is node and not holder.asynchronous:
        items = node
    elif isinstance(node, cst.Call) and source.callee(node) in _CONVERSIONS and len(node.args) == 1:
        items = node.args[0].value
        if node.args[0].star:
            return None
    else:
        return None
    value = source.sole_value(items)
    if isinstance(value, cst.Set):
        is_text = (isinstance(each.value, cst.SimpleString) and "b" not in each.value.prefix for each in value.elements)
        return items if all(is_text) else None
    lists_paths = (
        method_of(value) in _PATH_LISTINGS and "pathlib" in source.text and not _OTHER_PATHS.search(source.text)
    )
    return items if lists_paths or source.callee(value) in _NAME_LISTINGS else None
