"""The language-neutral form of code.

A file is outlined into units, and a unit is lowered into functions only when a walk reaches it. A function is a flat
list of nodes in single-assignment form: variables are gone, and a mutation is a new node made from the old value.
"""

from typing import Literal

from msgspec import Struct

NONE = -1
"""Stands for an absent node, class or parent."""
CONSTRUCTOR = "__init__"
RECEIVERS = ("self", "this")
TO_TEXT = "__str__"
RECEIVER = "this"
DEFAULT_EXPORT = "default"
WHOLE_EXPORT = "module.exports"
"""The variable whose value stands in for its module."""
OR_DEFAULT = "??"
"""The operator that gives its first operand that is not None."""
CALLS, WRITES_OWN, WRITES_ATTRIBUTE, WRITES_VARIABLE = "(", "@", ".", "="
"""How a unit refers to a name: `name()`, `self.name = ...`, `other.name = ...` or `name[key] = ...`."""
SPREAD = "*"
SPREAD_KEYS = "**"

Constant = str | int | float | bool | None
Op = Literal[
    "const",  # value
    "unknown",
    "param",  # value: its name
    "name",  # value: a name from an enclosing scope
    "extern",  # value: the dotted name of something built in
    "import",  # value: the module; names: the member, if any
    "super",  # args: the receiver
    "function",  # value: its index in the unit
    "bind",  # value: the variable; args: what it holds
    "typed",  # args: a value, its annotation
    "get",  # value: the attribute or key; args: the object
    "index",  # args: the object, the key
    "slice",  # args: the object, the start, the end
    "call",  # args: the callee, then arguments; names: per argument "", a keyword, SPREAD or SPREAD_KEYS
    "text",  # args: the parts
    "list",  # args: the items; names: per item "" or SPREAD
    "record",  # args: the values; names: per value its key or SPREAD_KEYS
    "operator",  # value: the symbol, as Python spells it; args: the operands
    "choice",  # args: a condition or guard, the value if it holds, the value if not
    "element",  # args: the loop's guard
    "carried",  # a variable inside a loop that changes it; args: the loop's guard, before, after one pass
    "looped",  # the same variable after the loop; args as for "carried"
    "put",  # the object after a store; args: the object, the key, the value
    "touch",  # the object after a call that may change it; value: its place in the call's args; args: it, the call
    # A "touch" whose value is a name stands for that variable after a call of a closure that changes it.
    "guard",  # value: "if", "unless", "for", "while" or "except"; args: the condition or what is iterated
]
LOOPS = ("for", "while")
LEAVES_EARLY = "leaves early"
"""In a loop guard's names: the body can break or return."""
AFTER_EXIT = "after exit"
"""In a guard's names: it holds because the other branch left."""
AWAITED = True
"""As a call's value: its result is waited for."""

AWAIT = "await"
"""An operator that only records that a task in a variable is waited for."""
EDITED = "edited"
"""In the names of the operator "same": its second operand is an element, as a loop over the list has changed it."""
SHARED = "shared"
"""First in the names of the operator "same": the object was written to through another variable, or by a callback.

The second name is the member that was, if that is known. The third is the call that may have done it, or NONE.
"""
IN_PLACE = "in place"
"""In an operator's names: it was written as `+=` or the like."""


class Node(Struct, array_like=True, gc=False):
    op: Op
    at: int
    """Characters from the start of the unit."""
    value: Constant = None
    args: tuple[int, ...] = ()
    names: tuple[str, ...] = ()
    guard: int = NONE
    """The innermost condition or loop around this node."""


class Parameter(Struct, array_like=True, gc=False):
    name: str
    node: int
    kind: Literal["plain", "keyword", "rest", "keywords"] = "plain"
    default: int = NONE
    annotation: int = NONE


class Function(Struct, array_like=True, gc=False):
    """A function, or one statement of a module or class body."""

    name: str
    at: int = 0
    parent: int = NONE
    kind: Literal["statement", "function", "method", "classmethod", "property"] = "function"
    """The last three take their receiver as the first parameter."""
    nodes: list[Node] = []
    parameters: list[Parameter] = []
    decorators: list[int] = []
    result: int = NONE
    result_annotation: int = NONE
    exits: dict[str, int] = {}
    """The last state of each parameter or outer variable that it changes."""
    variables: dict[str, int] = {}
    """The last value of each variable, for closures and for the module."""
    yields: bool = False


class Unit(Struct, array_like=True, gc=False):
    """A function or statement at the level of a module or class. Offsets are UTF-8 bytes."""

    start: int
    end: int
    is_function: bool
    binds: tuple[str, ...]
    """The names that it defines or may change."""
    owner: int = NONE
    """The index of its class."""


class ClassOutline(Struct, array_like=True, gc=False):
    name: str
    bases: tuple[str, ...]
    is_decorated: bool = False
    takes_fields: bool = True
    """With no constructor of its own, it is given its fields as arguments."""
    owner: int = NONE
    """The class in whose body it is defined."""


class Outline(Struct, array_like=True, gc=False):
    """Where a file's definitions are. Units are in source order and do not overlap."""

    units: list[Unit] = []
    classes: list[ClassOutline] = []
    imports: dict[str, tuple[str, str]] = {}
    """Local name to module and member; the member is empty for the module itself."""
    star_imports: list[str] = []
    aliases: dict[str, str] = {}
    """Other names for its own definitions; an empty target is the module itself."""
    hoists_functions: bool = False
    """A statement sees the functions that are defined below it."""
    unread_line: int = 0
    """The first line, if any, whose syntax the parser does not know."""
    references: dict[str, list[int]] = {}
    """The units that call or write each name. A key is the kind of reference, then the name."""
    comments: list[tuple[int, int]] = []
    """Byte ranges, docstrings included."""
