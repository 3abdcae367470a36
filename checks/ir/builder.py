"""Turns a front end's statements into single-assignment nodes. Nothing here knows a language."""

import builtins
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from .first_use import Place, Places
from .nodes import (
    AFTER_EXIT,
    EDITED,
    IN_PLACE,
    LEAVES_EARLY,
    NONE,
    RECEIVERS,
    SHARED,
    SPREAD,
    SPREAD_KEYS,
    Constant,
    Function,
    Node,
    Op,
    Parameter,
)
from .sharing import WRITES, Holder, Sharing, written_variables

_RESULT = "<result>"
_YIELDED = "<yielded>"
_GROWS = ("append", "extend", "write")
_ADDS = ("append", "extend", "push", "add", "set", "update")
_KEEPS = ("append", "insert", "push", "unshift", "set", "setdefault")
"""Methods after which the receiver holds the argument itself, and not only its entries."""
_CHANGES = re.compile(
    r"_?(?:(?:add|append|prepend|insert|inject|extend|update|apply)(?:_\w+|[A-Z]\w*)"
    r"|(?:register|connect|populate|refresh|initiali[sz]e|setup)\w*|\w+(?:_and_|And)(?i:save|store|cache))"
)
"""Methods that are taken to change their receiver even where their result is kept."""
_BUFFERS = ("StringIO", "BytesIO")
_ONLY_READ = frozenset(dir(builtins) + dir(str) + dir(list) + dir(dict)) | {"dumps", "stringify", "push", "concat"}
_VERSIONS = {"bind": 0, "typed": 0, "touch": 0, "put": 0, "choice": 2, "carried": 1, "looped": 1}
"""The nodes that are a later state of an object, each with the argument that holds the earlier state."""
_Variables = dict[str, int]


def _earlier_state(node: Node) -> int:
    if node.op == "operator":
        return node.args[0] if SHARED in node.names else NONE
    return node.args[_VERSIONS[node.op]] if node.op in _VERSIONS else NONE


@dataclass
class _Loop:
    guard: int
    carried: _Variables = field(default_factory=dict)
    jumps: list[tuple[int, _Variables]] = field(default_factory=list)


class Builder:
    """Builds one function. Methods that make a value return its node's index."""

    def __init__(self, function: Function, outer: "Builder | None" = None) -> None:
        self.function = function
        self.nodes = function.nodes
        self.variables: _Variables = {}
        self.guard = NONE
        self.is_reachable = True
        self._outer: _Variables = {}
        self._holder: dict[int, str] = {}
        self._aliases: _Variables = {}
        self._shared: set[str] = set()
        self._changed: set[str] = set()
        self._applied: dict[int, int] = {}
        self._touched: set[tuple[int, int, int]] = set()
        self._loops: list[_Loop] = []
        self._returns: list[tuple[int, _Variables]] = []
        self._places = Places(self.nodes, self._lasting_name)
        self._sharing = Sharing(self.nodes, self._container_in)
        self._written_by_callback: dict[int | str, list[str]] = {}
        self._changed_by_closure: dict[str, list[str]] = dict(outer._changed_by_closure) if outer else {}

    def add(
        self, op: Op, at: int, value: Constant = None, args: tuple[int, ...] = (), names: tuple[str, ...] = ()
    ) -> int:
        self.nodes.append(Node(op, at, value, args, names, self.guard))
        return len(self.nodes) - 1

    def call_extern(self, name: str, at: int, *args: int) -> int:
        return self.add("call", at, None, (self.add("extern", at, name), *args), ("",) * len(args))

    def member(self, target: int, key: int, at: int) -> int:
        """Read `target[key]`."""
        constant = self.nodes[key]
        if constant.op == "const" and isinstance(constant.value, str):
            return self.add("get", at, constant.value, (target,))
        return self.add("index", at, None, (target, key))

    def declare(self, parameter: Parameter) -> None:
        self.function.parameters.append(parameter)
        self._set(parameter.name, parameter.node)
        self._shared.add(parameter.name)

    def declare_outer(self, name: str) -> None:
        """Assignments to `name` change an enclosing scope's variable."""
        self._shared.add(name)
        self._changed.add(name)

    def read(self, name: str, at: int) -> int:
        return self._current(name, self.variables, at)

    def assign(self, name: str, value: int, at: int) -> int:
        is_given = name in self._shared and self._is_parameter(name)
        if is_given and self._extends_list(value):
            self._changed.add(name)
        elif is_given:
            self._shared.discard(name)  # the caller's object is no longer the one that changes
        elif name in self._shared:
            value = self._kept((name,), value)
        self._aliases = {alias: node for alias, node in self._aliases.items() if name not in (alias, self._root(node))}
        if self._root(value) not in (None, name):
            self._aliases[name] = value
        self._sharing.assigned(name, value)
        return self._set(name, self.add("bind", at, name, (value,)))

    def _extends_list(self, value: int) -> bool:
        """`lines += [line]` changes the list itself."""
        node = self.nodes[value]
        return node.op == "operator" and IN_PLACE in node.names and self.nodes[node.args[-1]].op == "list"

    def store(self, target: int, value: int) -> None:
        """Write to the place that the node `target` read: a variable, or a path of members under one."""
        self._store(target, self._kept(self._places.read_by(target), value))
        if target not in self._holder and (node := self.nodes[target]).op in ("get", "index"):
            self._after_write(target, node.args[0], [value], node.at)

    def _after_write(self, target: int, changed: int, values: Sequence[int], at: int) -> None:
        """The place `target` now holds these values. Whatever shares the object `changed` has changed with it."""
        if (place := self._holder_at(target)) is None:
            return
        inner = self._sharing.held_by(place) if changed not in self._holder else []
        own = [Holder(place.variable)] if place.member == "__dict__" else []
        for holder in (*self._sharing.holders_of(place.variable), *map(Holder, inner), *own):
            self._lose_write(holder, at)
        for value in values:
            self._sharing.stored(place, value)

    def _holder_at(self, index: int) -> Holder | None:
        """The variable that a path of members starts from, and the first of those members."""
        member = ""
        while index not in self._holder:
            if (node := self.nodes[index]).op not in ("get", "index"):
                return None
            member, index = str(node.value) if node.op == "get" else "", node.args[0]
        return Holder(self._holder[index], member)

    def _lose_write(self, holder: Holder, at: int, call: int = NONE) -> None:
        before = self.read(holder.variable, at)
        self._set(holder.variable, self.add("operator", at, "same", (before,), (SHARED, holder.member, str(call))))

    def _store(self, target: int, value: int) -> None:
        node = self.nodes[target]
        if target in self._holder:
            name = self._holder[target]
            self._set(name, value)
            self._changed.add(name)
            if (aliased := self._aliases.pop(name, None)) is not None:
                self._store(self._reread(aliased), value)
                self._aliases[name] = aliased
        elif node.op == "slice" and node.args[1:] == (NONE, NONE):  # `items[:] = ...`
            self._store(node.args[0], value)
        elif node.op in ("get", "index"):
            key = node.args[1] if node.op == "index" else self.add("const", node.at, node.value)
            self._store(node.args[0], self.add("put", node.at, None, (node.args[0], key, value)))

    def effect(self, call: int) -> None:
        """A call whose result is dropped may change its receiver or the variables that it is given."""
        if self.nodes[call].op == "call":
            self._apply(call)

    def effect_of_kept(self, call: int) -> None:
        """A call whose result is kept may still change a container that it is given, or its receiver if so named."""
        node = self.nodes[call]
        callee = self.nodes[node.args[0]]
        name = self._holder.get(node.args[0]) or callee.value
        for given in (self.nodes[index] for index in node.args[1:]):
            if given.op == "get" and given.value in _GROWS and self._is_container(given.args[0]):
                self._called_elsewhere(given)
        for argument in node.args[1:]:
            for written in self._written_by_callback.get(self._holder.get(argument, argument), ()):
                self._lose_write(Holder(written), node.at)
        if isinstance(name, str) and (_CHANGES.fullmatch(name) or (name in _GROWS and callee.op == "get")):
            self._apply(call)
        elif name not in _ONLY_READ and (callee.op != "get" or self._root(callee.args[0]) is not None):
            for place, argument in enumerate(node.args[1:], 1):
                if argument in self._holder and self._is_container(argument):
                    self._touch(argument, call, place)

    def _called_elsewhere(self, method: Node) -> None:
        """`Thread(target=lines.append)` adds something to `lines` that is not known here."""
        bound = self.add("get", method.at, method.value, method.args)
        self._apply(self.add("call", method.at, None, (bound, self.add("unknown", method.at)), ("",)))

    def _is_container(self, index: int) -> bool:
        """A list, mapping or buffer that is written out in this function, or a parameter that is declared as a list."""
        while (earlier := _earlier_state(node := self.nodes[index])) != NONE:
            index = earlier
        declared = (each.annotation for each in self.function.parameters if each.node == index)
        if (annotation := next(declared, NONE)) != NONE:
            written = self.nodes[annotation]
            return self.nodes[written.args[0] if written.op == "index" else annotation].value in ("list", "List")
        return node.op in ("list", "record") or (node.op == "call" and self.nodes[node.args[0]].value in _BUFFERS)

    def _container_in(self, index: int) -> str | None:
        return self._holder[index] if index in self._holder and self._is_container(index) else None

    def method_behind(self, callee: int) -> int:
        """After `add = lines.append`, a call of `add` changes `lines`."""
        method = self._aliases.get(self._holder.get(callee, ""), NONE)
        is_growing = method != NONE and self.nodes[method].op == "get" and self.nodes[method].value in _GROWS
        return self._reread(method) if is_growing else callee

    def declare_closure(self, name: str, closure: Function, is_followed: Callable[[str], bool] = bool) -> None:
        """From here on, a call of `name` changes the outer variables that the closure does."""
        own = {parameter.name for parameter in closure.parameters}
        self._changed_by_closure[name] = [outer for outer in closure.exits if outer not in own and is_followed(outer)]
        self.declare_callback(closure, name)

    def declare_callback(self, closure: Function, key: int | str) -> None:
        """A call that is given this variable or node may run the closure, and so write to this function's variables."""
        own = {*RECEIVERS, *(parameter.name for parameter in closure.parameters)}
        written = dict.fromkeys(written_variables(closure))
        self._written_by_callback[key] = [name for name in written if name in self.variables and name not in own]

    def after_closure(self, name: str, call: int) -> None:
        at = self.nodes[call].at
        for changed in self._changed_by_closure.get(name, ()):
            before = self.read(changed, at)
            self.store(before, self.add("touch", at, changed, (before, call)))

    def _apply(self, call: int) -> int:
        """Return the place behind the call's receiver, so that a fluent chain is gone through once."""
        if call in self._applied:
            return self._applied[call]
        node = self.nodes[call]
        callee = self.nodes[node.args[0]]
        receiver = self._applied[call] = self._changed_by(callee.args[0]) if callee.op == "get" else NONE
        if receiver != NONE:
            self._change_receiver(receiver, call, callee.value)
        for place, argument in enumerate(node.args[1:], 1):
            if argument in self._holder or (self._is_own_field(argument) and callee.value not in _ONLY_READ):
                self._touch(argument, call, place)
            if callee.value not in _ONLY_READ:
                self._hand_over(argument, call)
        return receiver

    def _change_receiver(self, receiver: int, call: int, method: Constant) -> None:
        node = self.nodes[call]
        is_member_of_result = self.nodes[receiver].op == "get" and method in _ADDS
        if is_member_of_result or self._root(receiver) is not None or self._picked_places(receiver):
            self._touch(receiver, call, 0)
        if method in WRITES:
            self._after_write(receiver, receiver, node.args[1:] if method in _KEEPS else (), node.at)
        for name in self._sharing.wrapped_by(receiver, self._holder.get(receiver)):
            self._lose_write(Holder(name), node.at)

    def _hand_over(self, argument: int, call: int) -> None:
        """`fill({"lines": lines})` and `fill(body["lines"])` reach a container that is not itself the argument."""
        reached = list(map(Holder, self._sharing.reached_through(argument, self._holder.get(argument))))
        place = self._holder_at(argument) if argument not in self._holder else None
        if place and self._is_container(self.variables.get(place.variable, argument)):
            reached.append(place)
        for holder in reached:
            self._lose_write(holder, self.nodes[call].at, call)

    def _is_own_field(self, index: int) -> bool:
        node = self.nodes[index]
        return node.op == "get" and self._holder.get(node.args[0]) in RECEIVERS

    def branch(self, condition: int, then: Callable[[], object], otherwise: Callable[[], object]) -> None:
        """Lower both arms. With no condition (NONE), `otherwise` handles a failure of `then`."""
        outer, before = self.guard, self.variables
        at = self.nodes[condition].at if condition != NONE else self.nodes[-1].at if self.nodes else 0
        arms = []
        for kind, lower in (("if", then), ("unless", otherwise)):
            self.variables, self.guard, self.is_reachable = dict(before), outer, True
            if condition != NONE:
                self.guard = self.add("guard", at, kind, (condition,))
            elif kind == "unless":
                self.guard = self.add("guard", at, "except", (NONE,))
            lower()
            if self.is_reachable:
                arms.append((kind, self.variables))
        self.guard, self.is_reachable = outer, bool(arms)
        if len(arms) == 2:
            self.variables = self._merge(condition, arms[0][1], arms[1][1], at)
        elif arms:
            kind, self.variables = arms[0]
            if condition != NONE:
                self.guard = self.add("guard", at, kind, (condition,), (AFTER_EXIT,))

    def choose(self, condition: int, then: Callable[[], int], otherwise: Callable[[], int]) -> int:
        """A conditional expression."""
        outer, at, values = self.guard, self.nodes[condition].at, []
        for kind, lower in (("if", then), ("unless", otherwise)):
            self.guard = self.add("guard", at, kind, (condition,))
            values.append(lower())
            self.guard = outer
        return self.add("choice", at, None, (condition, *values))

    def conjunction(self, operands: Sequence[Callable[[], int]]) -> tuple[int, ...]:
        """The operands of `a and b`, each lowered under the guard that those before it hold."""
        outer, values = self.guard, [operands[0]()]
        for lower in operands[1:]:
            self.guard = self.add("guard", self.nodes[values[-1]].at, "if", (values[-1],))
            values.append(lower())
        self.guard = outer
        return tuple(values)

    def loop(self, iterable: int, at: int, body: Callable[[int], object]) -> None:
        """Lower a loop; `body` gets the element. A while loop has NONE to iterate and starts with `loop_while`."""
        outer, before = self.guard, self.variables
        loop = _Loop(self.add("guard", at, "while" if iterable == NONE else "for", (iterable,)))
        self.guard, self.variables = loop.guard, dict(before)
        self._loops.append(loop)
        body(element := self.add("element", at, None, (loop.guard,)))
        after = self._fold(loop.jumps) or before
        self._loops.pop()
        self.guard, self.variables, self.is_reachable = outer, before, True
        self._close(loop, after, at)
        if iterable in self._holder and (edited := self._edited(element, after)) != NONE:
            name = self._holder[iterable]
            self._set(name, self.add("operator", at, "same", (self.read(name, at), edited), (EDITED,)))

    def _edited(self, element: int, after: _Variables) -> int:
        """The loop's variable after a pass, if something was stored in it."""
        first = self.nodes[element + 1] if element + 1 < len(self.nodes) else None
        if not first or first.op != "bind" or first.args != (element,):
            return NONE
        last = after.get(name := str(first.value), NONE)
        later = [self.nodes[index] for index in range(element + 2, last + 1) if self._holder.get(index) == name]
        changes = {node.op for node in later}
        return last if "put" in changes and "bind" not in changes else NONE

    def loop_while(self, condition: int) -> None:
        self.nodes[self._loops[-1].guard].args = (condition,)

    def jump(self, *, leaves_loop: bool) -> None:
        """`break` or `continue`."""
        if self._loops:
            self._loops[-1].jumps.append((self.guard, self.variables))
            if leaves_loop:
                self.nodes[self._loops[-1].guard].names = (LEAVES_EARLY,)
        self.is_reachable = False

    def give(self, value: int, at: int) -> None:
        """`return`."""
        self._returns.append((self.guard, {**self.variables, _RESULT: self.add("bind", at, "", (value,))}))
        for loop in self._loops:
            self.nodes[loop.guard].names = (LEAVES_EARLY,)
        self.is_reachable = False

    def emit(self, value: int, at: int, *, spread: bool = False) -> None:
        """`yield`: a generator is the list of what it yields."""
        self.append(_YIELDED, value, at, spread=spread)

    def append(self, name: str, value: int, at: int, *, spread: bool = False) -> None:
        """Grow a list that the front end made up, whose name starts with `<`."""
        self._set(name, self.add("list", at, None, (self.read(name, at), value), (SPREAD, SPREAD if spread else "")))

    def record(self, entries: Sequence[tuple[int, int]], at: int) -> int:
        """A mapping from (key, value) nodes, where a key of NONE spreads the value."""
        keys: list[str] = []
        values: list[int] = []
        computed = []
        for key, value in entries:
            if key == NONE or (self.nodes[key].op == "const" and isinstance(self.nodes[key].value, str)):
                keys.append(SPREAD_KEYS if key == NONE else str(self.nodes[key].value))
                values.append(value)
            else:
                computed.append((key, value))
        record = self.add("record", at, None, tuple(values), tuple(keys))
        for key, value in computed:
            record = self.add("put", at, None, (record, key, value))
        return record

    def finish(self) -> Function:
        function = self.function
        self.guard = NONE
        kept = self._shared & self._changed
        endings = [*self._returns, *([(NONE, self.variables)] if self.is_reachable else [])]
        latest = {name: node for _, variables in (*endings, (NONE, self.variables)) for name, node in variables.items()}
        self._returns = [
            (guard, {name: node for name, node in variables.items() if name in kept or name in (_RESULT, _YIELDED)})
            for guard, variables in endings
        ]
        self.is_reachable = False
        final = self._fold(self._returns)
        function.yields = _YIELDED in final
        function.result = final.get(_YIELDED, final.get(_RESULT, NONE))
        function.exits = {name: final[name] for name in sorted(kept) if name in final}
        if function.kind == "statement" or any(node.op == "function" for node in self.nodes):
            function.variables = {name: node for name, node in latest.items() if not name.startswith("<")}
        return function

    def _set(self, name: str, node: int) -> int:
        self.variables[name] = node
        self._holder.setdefault(node, name)
        return node

    def _kept(self, place: Place, value: int) -> int:
        """Mark a value that is made on first use, in the variable that holds it too."""
        if not place or self.nodes[value].op == "const" or not self._places.is_filled(place, value, self.guard):
            return value
        given = self.nodes[value]
        once = self.add("operator", given.at, "once", (value,))
        if given.op == "bind" and self.variables.get(name := str(given.value)) == value:
            return self._set(name, self.add("bind", given.at, name, (once,)))
        return once

    def _is_parameter(self, name: str) -> bool:
        return any(parameter.name == name for parameter in self.function.parameters)

    def _lasting_name(self, index: int) -> str | None:
        name = self._holder.get(index, "")
        return name if name in self._shared and (name in (*RECEIVERS, "cls") or not self._is_parameter(name)) else None

    def _current(self, name: str, variables: _Variables, at: int) -> int:
        written = node = variables.get(name, NONE)
        if node == NONE:
            if name not in self._outer:
                self._outer[name] = self.add("list", at) if name.startswith("<") else self.add("name", at, name)
                self._holder[self._outer[name]] = name
                self._shared.add(name)
            node = self._outer[name]
        for loop in self._loops:
            if written < loop.guard:
                if name not in loop.carried:
                    loop.carried[name] = self.add("carried", at, name, (loop.guard, node, node))
                    self._holder[loop.carried[name]] = name
                node = loop.carried[name]
        return node

    def _merge(self, condition: int, first: _Variables, second: _Variables, at: int) -> _Variables:
        merged = {**second, **first}
        for name in merged:
            if first.get(name) == second.get(name):
                continue
            if (name in first and name in second) or name in self._shared or self.function.kind == "statement":
                values = self._current(name, first, at), self._current(name, second, at)
                merged[name] = self.add("choice", at, name, (condition, *values))
                self._holder[merged[name]] = name
        return merged

    def _fold(self, exits: list[tuple[int, _Variables]]) -> _Variables:
        """Merge the variables at each early exit with those at the end of the block."""
        if self.is_reachable:
            exits = [*exits, (NONE, self.variables)]
        merged = exits[-1][1] if exits else {}
        for guard, variables in reversed(exits[:-1]):
            merged = self._merge(guard, variables, merged, self.nodes[guard].at if guard != NONE else 0)
        return merged

    def _close(self, loop: _Loop, after: _Variables, at: int) -> None:
        unchanged = {}
        for name, carried in loop.carried.items():
            node = self.nodes[carried]
            if after.get(name, NONE) > loop.guard:
                node.args = (*node.args[:2], after[name])
            else:
                unchanged[carried] = node.args[1]
                self.nodes[carried] = Node("unknown", node.at)
        for node in self.nodes[loop.guard :]:
            if not unchanged.keys().isdisjoint(node.args):
                node.args = tuple(unchanged.get(argument, argument) for argument in node.args)
        self._aliases = {name: node for name, node in self._aliases.items() if node < loop.guard}
        for name, last in after.items():
            if last > loop.guard:
                existed = name in self.variables or name in loop.carried or self.function.kind == "statement"
                before = self.read(name, at) if existed else NONE
                self._set(name, self.add("looped", at, name, (loop.guard, before, last)))

    def _root(self, index: int) -> str | None:
        return place.variable if (place := self._holder_at(index)) else None

    def _reread(self, index: int) -> int:
        """Read a place again, as its variable may have changed since."""
        node = self.nodes[index]
        if index in self._holder:
            return self.read(self._holder[index], node.at)
        if node.op not in ("get", "index"):
            return index
        return self.add(node.op, node.at, node.value, (self._reread(node.args[0]), *node.args[1:]))

    def _changed_by(self, receiver: int) -> int:
        """The place behind a method's receiver, seen through `super()`, fluent chains and keyed look-ups."""
        node = self.nodes[receiver]
        if node.op == "super":
            return node.args[0]
        if node.op != "call" or (method := self.nodes[node.args[0]]).op != "get":
            return receiver
        if method.value in ("setdefault", "get") and len(node.args) > 1:
            is_computed = self.nodes[node.args[1]].op != "const"  # so the default joins the other entries
            if method.value == "setdefault" and len(node.args) == 3 and is_computed:
                self._store(self.member(method.args[0], node.args[1], node.at), node.args[2])
            return self.member(method.args[0], node.args[1], node.at)
        return self._apply(receiver)

    def _touch(self, target: int, call: int, place: int) -> None:
        if (call, place, target) in self._touched:
            return
        self._touched.add((call, place, target))
        current = self._reread(target)
        if picked := self._picked_places(current):
            condition, first, second = picked
            self.branch(condition, partial(self._touch, first, call, place), partial(self._touch, second, call, place))
        self._store(current, self.add("touch", self.nodes[call].at, place, (current, call)))

    def _picked_places(self, variable: int) -> tuple[int, ...]:
        """After `bucket = late if is_late else early`, a change to `bucket` changes one of the other two."""
        name, index = self._holder.get(variable), variable
        while (node := self.nodes[index]).op in ("bind", "touch") and node.args[0] != NONE:
            index = node.args[0]
        if node.op != "choice" or node.args[0] == NONE or self.nodes[node.args[0]].op == "guard":
            return ()
        sides = [self.nodes[side].args[0] if self._is_bind_of(side, name) else side for side in node.args[1:]]
        return (node.args[0], *sides) if all(self._root(side) not in (None, name) for side in sides) else ()

    def _is_bind_of(self, index: int, name: str | None) -> bool:
        return self.nodes[index].op == "bind" and self.nodes[index].value == name
