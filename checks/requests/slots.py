"""Slots in an agent's system text that its framework fills at run time, from values given somewhere else."""

import re
from collections.abc import Iterator

from ..evaluate import members, parameters, scopes
from ..evaluate.frames import Arguments, Frame, Ref
from ..evaluate.values import NOTHING, UNKNOWN, Const, Unknown, Value, one, union, via
from ..evaluate.walk import Walk
from ..index.project import File, Routine
from ..index.syntax import constant, last_name, unwrap
from ..index.trails import STORED, WRITTEN, Step
from ..models.schema import ConfigFile, Filling
from ..stdlib import documents, templates
from .parts import measure

_CALLED = re.compile(rb"\(")
_STORED = re.compile(rb"""["']\s*\]\s*=(?!=)""")


def filled(frame: Frame, text: Value, filling: Filling, step: Step) -> Value:
    """Nothing where the text has no slot."""
    walk, home, keys = frame.walk, frame.routine.file, []

    def read(key: str) -> Value:
        keys.append(key)
        value = union([*_given(walk, home, filling, key), *_stored(walk, home, filling, key)])
        return walk.semantics.by_name(walk, step, value or UNKNOWN, key.replace(":", "_"))

    result = templates.fill_from_state(text, read, step)
    measure(walk, result)  # the entries of a list are filled on demand
    return result if keys else NOTHING


def _routines(walk: Walk, home: File, word: str, after: re.Pattern[bytes], nearby: list[str]) -> list[Routine]:
    beside = re.compile("|".join(map(re.escape, nearby)).encode())
    files = walk.project.mentioning(word, home)
    places = [(file, unit) for file in files for unit in file.units_with(word, after, nearby=beside)]
    return walk.afford(sorted(places, key=lambda place: place[0] is not home))[0]


def _given(walk: Walk, home: File, filling: Filling, key: str) -> Iterator[Value]:
    for name in filling.calls:
        for routine in _routines(walk, home, name, _CALLED, [] if filling.position is not None else filling.arguments):
            for index in routine.calls:
                if last_name(routine, routine.nodes[index].args[0]) != name:
                    continue
                arguments = Arguments.of(walk.open(routine), index)
                for argument in filling.arguments:
                    mapping = parameters.argument(walk, arguments, argument, filling.position)
                    known = tuple(option for option in mapping if not isinstance(option[0], Unknown))
                    yield via(members.stored_in(walk, known, key), arguments.step)


def _stored(walk: Walk, home: File, filling: Filling, key: str) -> Iterator[Value]:
    for routine in _routines(walk, home, key.rpartition(":")[2], _STORED, [filling.store]) if filling.store else ():
        for node in routine.nodes:
            is_store = node.op == "put" and constant(routine, node.args[1]) == key
            if is_store and last_name(routine, node.args[0]) == filling.store:
                yield via(walk.open(routine)[node.args[2]], routine.step(node, "is stored here", STORED | WRITTEN))


def configured(frame: Frame, arguments: Arguments, config: ConfigFile) -> Value:
    """The entry behind `config=self.agents_config["name"]`, which the framework loads from a YAML file."""
    routine, walk, given = frame.routine, frame.walk, arguments.given(config.argument)
    if not isinstance(given, Ref) or routine.cls is None:
        return NOTHING
    entry = routine.nodes[unwrap(routine, given.node)]
    if entry.op != "get" or last_name(routine, entry.args[0]) != config.attribute:
        return NOTHING
    path = scopes.own_member(walk, routine.cls, config.attribute) or one(Const(config.default))
    agents = documents.parsed(walk, "yaml", documents.content(walk, routine.file, path))
    return members.member(walk, agents, str(entry.value))
