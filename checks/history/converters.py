"""Functions that rebuild the history for each request. What they invent differs on every pass, in old messages too."""

import re
from collections.abc import Iterator
from functools import lru_cache
from math import inf

from ..evaluate import members, sequences
from ..evaluate.fallbacks import fallback
from ..evaluate.frames import Arguments, Frame
from ..evaluate.values import NOTHING, UNKNOWN, Atom, Rec, Seq, Taint, Unknown, Value, has, ready, shapes
from ..evaluate.walk import Walk, resolved
from ..index.project import File, Routine
from ..index.syntax import ingredients, words_in
from ..index.syntax import loops as loops_around
from ..index.trails import ONCE, STORED, Trail, joined
from ..ir.nodes import LOOPS, NONE
from ..requests.context import is_request, makes_request, sends_each_pass
from ..requests.layout import WRITTEN, Block, RequestTemplate
from ..requests.parts import Content, parts_of
from ..requests.routes import route_to_request

_MAX_NESTING = 6
_MAX_HOPS = 3
_CALLED = re.compile(rb"(?<!\w)(?:([A-Za-z_]\w*)\.)?([A-Za-z_]\w*)\(")
_MAPPED = re.compile(rb"\.map\((\w+)\)")
_CALLEE_BACKWARDS = re.compile(rb"\(\w+(?:\.\w+)?")
_FRESH = re.compile(rb"(?:uuid\w*|UUID|[nN]ow|time(?:since)?|human\w+|random\w*|token_hex|urandom|nanoid|andomBytes)\(")


@resolved(False)
def may_invent(walk: Walk, file: File, unit: int, hops: int = _MAX_HOPS) -> bool:
    """Whether the text of a unit, or of those that it names, calls anything like a clock or a generator of ids."""
    is_fresh, calls = _calls_in(file.text_of(unit))
    if is_fresh:
        return True
    for owner, name in calls if hops else ():
        imported = file.outline.imports.get(owner or name)
        home = (imported and walk.project.module(file, imported[0])) or file
        if any(may_invent(walk, home, index, hops - 1) for index in home.functions.get(name, ())):
            return True
    return False


@lru_cache(2**12)
def _calls_in(text: bytes) -> tuple[bool, list[tuple[str, str]]]:
    """Whether one of its calls is fresh, and the owner and name of each. Only a call's bracket is quick to find."""
    callees = {callee[::-1] for callee in _CALLEE_BACKWARDS.findall(text[::-1])}
    calls = {(owner.decode(), name.decode()) for callee in callees for owner, name in _CALLED.findall(callee)}
    calls |= {("", name.decode()) for name in _MAPPED.findall(text)}
    return b"random." in text or b"new Date(" in text or any(map(_FRESH.search, callees)), sorted(calls)


def prompts_in(opened: Frame) -> list[RequestTemplate]:
    walk, routine = opened.walk, opened.routine
    loops = [loop for loop in _loops_over_history(walk, routine) if not _is_of_turn(walk.aside(routine), loop)]
    if not loops:
        return []
    result = routine.function.result
    built = [index for index, node in enumerate(routine.nodes) if node.op == "looped" and node.args[0] in loops]
    given = {parameter.name: ready(UNKNOWN) for parameter in routine.function.parameters}
    arguments = Arguments(routine.step(routine.nodes[loops[0]], ""), keywords=given)
    frame = Frame(walk, routine, arguments, closure=opened.closure)
    sends = any(makes_request(opened, routine.nodes[call]) for call in routine.calls)
    sent_here = [start for start in built if route_to_request(walk, routine, [start], may_leave=sends)]
    inside = {
        routine.place(node.at) for node in routine.nodes if not set(loops_around(routine, node)).isdisjoint(loops)
    }
    seen: set[Atom] = set()
    found = []
    for start in sent_here or ([result] if result != NONE else []):
        flows = [
            (atom, trail)
            for messages in _lists(walk, frame[start])
            for item in sequences.listing(walk, messages).items
            if item.repeats == inf
            for atom, trail in _invented(walk, item.read(), 0, seen)
            if any(
                step.place in inside for step in (atom.step, *(trail.steps() if trail else ()))
            )  # and not in a message that is added later
        ]
        if route := flows and route_to_request(walk, routine, [start]):
            prompt = RequestTemplate(frame, route[-1].routine.step(route[-1].node, ""), WRITTEN)
            prompt.blocks, prompt.rebuilds_history = [Block("messages", Content(tuple(flows)))], True
            found.append(prompt)
    return found


def _loops_over_history(walk: Walk, routine: Routine) -> list[int]:
    histories = {
        str(node.value)
        for node in routine.nodes
        if node.op in ("param", "get") and walk.models.says("history", str(node.value))
    }
    return [
        index
        for index, node in enumerate(routine.nodes)
        if node.op == "guard" and node.value in LOOPS and node.args[0] != NONE
        if not histories.isdisjoint(words_in(routine, node.args[0]))
    ]


def _is_of_turn(frame: Frame, loop: int) -> bool:
    """An agent's own loop, or one over the calls in a reply, adds new messages and rebuilds none."""
    routine = frame.routine
    made_from = (routine.nodes[part] for part in ingredients(routine, routine.nodes[loop].args[0]))
    return sends_each_pass(frame, loop) or any(is_request(frame, node) for node in made_from if node.op == "call")


def _lists(walk: Walk, result: Value) -> Iterator[Value]:
    """The result, or the lists in a tuple such as `(system, messages)`."""
    items = sequences.listing(walk, result).items if has(result, Seq) else ()
    if all(item.repeats == 1 for item in items):
        yield from (value for item in items if has(value := item.read(), Seq))
    else:
        yield result


def _invented(walk: Walk, value: Value, depth: int, seen: set[Atom]) -> Iterator[tuple[Taint, Trail | None]]:
    containers = tuple(option for option in value if isinstance(option[0], Rec | Seq))
    leaves = tuple(option for option in value if not isinstance(option[0], Rec | Seq))
    is_fallback = any(
        isinstance(atom, Unknown) and atom.size == inf and not atom.inputs and not atom.keys
        for atom, _ in shapes(leaves)
    )
    for atom, trail, *_ in parts_of(walk, leaves if depth else NOTHING):
        is_kept = trail and trail.flags & (ONCE | STORED)
        if isinstance(atom, Taint) and atom.kind in ("time", "random") and not is_kept:
            yield atom, joined(fallback(atom.step) if is_fallback else None, trail)
    for option in containers if depth < _MAX_NESTING else ():
        if option[0] in seen:
            continue
        seen.add(option[0])
        if isinstance(option[0], Seq):
            parts = [item.read for item in sequences.listing(walk, (option,)).items]
        else:
            found = members.entries(walk, (option,))
            parts = [
                read
                for key, read in found.items()
                if isinstance(key, str) and (depth or not walk.models.says("not_sent", key))
            ]
        for read in parts:
            yield from _invented(walk, read(), depth + 1, seen)
