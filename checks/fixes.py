"""Safe edits to Python source. Every other byte stays as it was."""

import re
from pathlib import Path

import libcst as cst
from libcst.helpers import get_full_name_for_node
from libcst.metadata import MetadataWrapper, PositionProvider

from prefixlint.core.findings import Finding

_LISTINGS = ("listdir", "glob", "iglob", "rglob", "iterdir")
"""These give strings or paths, which always compare."""
_REBINDS_SORTED = re.compile(r"\bsorted\s*[=:,)]|\b(?:def|as|import) sorted\b")
_NO_SPACE = cst.SimpleWhitespace("")


def fixed_files(root: Path, findings: list[Finding]) -> dict[str, tuple[bytes, bytes]]:
    """The bytes before and after, for each file that a fix changes."""
    changes = {}
    for path in sorted({finding.path for finding in findings if finding.path.endswith(".py")}):
        before = (root / path).read_bytes()
        try:
            module = cst.parse_module(before)
        except cst.ParserSyntaxError:
            continue
        if module.bytes == before:
            after = (
                MetadataWrapper(module)
                .visit(_Fixer([finding for finding in findings if finding.path == path], module))
                .bytes
            )
            changes.update({path: (before, after)} if after != before else {})
    return changes


class _Fixer(cst.CSTTransformer):
    METADATA_DEPENDENCIES = (PositionProvider,)

    def __init__(self, findings: list[Finding], module: cst.Module) -> None:
        self._places = {(finding.rule, finding.line, finding.column - 1) for finding in findings}
        # Where `sorted` is the project's own name, calling it could raise.
        self._may_sort = not _REBINDS_SORTED.search(module.code)

    def _starts_at(self, rule: str, node: cst.CSTNode) -> bool:
        start = self.get_metadata(PositionProvider, node).start
        return (rule, start.line, start.column) in self._places

    def _holds(self, rule: str, node: cst.CSTNode) -> bool:
        span = self.get_metadata(PositionProvider, node)
        first, last = (span.start.line, span.start.column), (span.end.line, span.end.column)
        return any(place[0] == rule and first <= place[1:] < last for place in self._places)

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.Call:
        name = get_full_name_for_node(original_node.func) or ""
        if name in ("json.dumps", "ujson.dumps", "simplejson.dumps") and self._starts_at(
            "unsorted-json", original_node
        ):
            return _with_sorted_keys(updated_node)
        if not self._may_sort or not _is_string_join(original_node):
            return updated_node
        items = original_node.args[0].value
        is_one_loop = isinstance(items, cst.GeneratorExp | cst.ListComp) and not items.for_in.inner_for_in
        converted = items.for_in.iter if isinstance(items, cst.GeneratorExp | cst.ListComp) and is_one_loop else items
        is_conversion = is_one_loop or (
            isinstance(items, cst.Call) and get_full_name_for_node(items.func) in ("list", "map", "tuple")
        )
        if self._starts_at("unstable-order", original_node) or (
            is_conversion and self._holds("unstable-order", converted)
        ):
            argument = updated_node.args[0]
            return updated_node.with_changes(args=[argument.with_changes(value=_sorted(argument.value))])
        return updated_node

    def leave_For(self, original_node: cst.For, updated_node: cst.For) -> cst.For:
        listing = original_node.iter
        is_listing = (
            isinstance(listing, cst.Call)
            and (get_full_name_for_node(listing.func) or "").rpartition(".")[2] in _LISTINGS
        )
        if (
            self._may_sort
            and is_listing
            and not original_node.asynchronous
            and self._starts_at("unstable-order", listing)
        ):
            return updated_node.with_changes(iter=_sorted(updated_node.iter))
        return updated_node


def _is_string_join(call: cst.Call) -> bool:
    """What goes straight into `str.join` is all strings, so it is safe to sort."""
    method = call.func
    is_join = (
        isinstance(method, cst.Attribute) and method.attr.value == "join" and isinstance(method.value, cst.BaseString)
    )
    return is_join and len(call.args) == 1 and not call.args[0].star


def _sorted(items: cst.BaseExpression) -> cst.Call:
    return cst.Call(cst.Name("sorted"), [cst.Arg(items)])


def _with_sorted_keys(call: cst.Call) -> cst.Call:
    if any(argument.star or (argument.keyword and argument.keyword.value == "sort_keys") for argument in call.args):
        return call
    *others, last = call.args
    added = cst.Arg(
        cst.Name("True"),
        cst.Name("sort_keys"),
        cst.AssignEqual(_NO_SPACE, _NO_SPACE),
        last.comma,
        whitespace_after_arg=last.whitespace_after_arg,
    )
    last = last.with_changes(
        comma=cst.Comma(whitespace_after=cst.SimpleWhitespace(" ")), whitespace_after_arg=_NO_SPACE
    )
    return call.with_changes(args=[*others, last, added])
