"""What a file calls and writes, found with one tree-sitter query. Comments and strings never count."""

from bisect import bisect_right
from dataclasses import dataclass

from tree_sitter import Node, Query, QueryCursor

from ..ir.nodes import CALLS, RECEIVERS, WRITES_ATTRIBUTE, WRITES_OWN, WRITES_VARIABLE, Outline


@dataclass(frozen=True)
class Syntax:
    """The node types of one grammar."""

    member: str
    member_field: str
    wrappers: dict[str, str]
    """The nodes that may stand between a write and the name that it writes, each with the field that leads on."""


def add_references(outline: Outline, root: Node, query: Query, syntax: Syntax) -> None:
    """The query captures `call` for a callee's name, `write` for a target, and `comment`."""
    captures, starts = QueryCursor(query).captures(root), [unit.start for unit in outline.units]
    found = [(CALLS, node) for node in captures.get("call", ())]
    found += filter(None, (_written(node, syntax) for node in captures.get("write", ())))
    units: dict[str, set[int]] = {}
    for role, node in found:
        if (unit := bisect_right(starts, node.start_byte) - 1) >= 0:
            units.setdefault(role + (node.text or b"").decode(), set()).add(unit)
    outline.references = {name: sorted(units[name]) for name in sorted(units)}
    outline.comments = sorted(node.byte_range for node in captures.get("comment", ()))


def _written(target: Node | None, syntax: Syntax) -> tuple[str, Node] | None:
    while target and target.type in syntax.wrappers:
        target = target.child_by_field_name(syntax.wrappers[target.type])
    if target is None or target.type != syntax.member:
        return (WRITES_VARIABLE, target) if target and target.type == "identifier" else None
    owner, name = target.child_by_field_name("object"), target.child_by_field_name(syntax.member_field)
    is_own = owner is not None and (owner.text or b"").decode() in (*RECEIVERS, "cls")
    return (WRITES_OWN if is_own else WRITES_ATTRIBUTE, name) if name else None
