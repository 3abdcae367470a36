"""Prompt files that the code reads, and data that it serialises."""

import json
import re
from functools import cache
from posixpath import normpath

from prefixlint.core.files import nearest_path

from ..evaluate import members, sequences
from ..evaluate.frames import Behaviour, Call, Ref
from ..evaluate.values import (
    NOTHING,
    UNKNOWN,
    Atom,
    Const,
    Func,
    Rec,
    Seq,
    Taint,
    Text,
    Thunk,
    Unknown,
    Value,
    atoms,
    constants,
    gap,
    has,
    lazy,
    one,
    ready,
    shapes,
    union,
    via,
    without,
)
from ..evaluate.walk import Walk, remembered
from ..evidence import Evidence
from ..index.project import File
from ..index.syntax import calls_named, last_name, name_at, spelling, words_in
from ..index.trails import ITERATED, KEY, SERIALISED, STORED, WRITTEN, Place, Step
from ..ir.nodes import CALLS, NONE, RECEIVERS

_GAP = "\0"
NOT_FOUND = "a file that was not found in the repository"
_FILE_NAME = re.compile(r"\.(md|txt|j2|jinja2?|tmpl|hbs|mustache|ya?ml|toml|json)\Z")
_VARIED_NAME = re.compile(rf"(?:\A|/)([\w-]{{3,}}[._-]v?){_GAP}(\.\w+)\Z")
"""A name with a version or a language that is not known, as in `chat_{version}.j2`."""
_SYSTEM_TEMPLATE = re.compile(r"(?<![a-z])system(?![a-z])[^/]*\.(md|txt|j2|jinja2?|tmpl)$")
_MAX_SPELLINGS = 4
_MAX_PATH_CALLS = 2
"""In recursive code a path is made from itself."""
_MAX_DEPTH = 3


def spellings(value: Value, limit: int = _MAX_SPELLINGS, *, through_calls: int = 0) -> list[str]:
    """The ways that a path or a name may be spelled, with a gap for each part that is not known."""

    @cache  # texts share their parts
    def of_atom(atom: Atom, calls: int) -> list[str]:
        if calls and isinstance(atom, Unknown) and atom.arguments and atom.arguments.positional:
            # An unknown call, such as `find_file(name)`, most likely gives the place of the name that it is given.
            names = filter(_FILE_NAME.search, of_value(atom.arguments.positional[-1](), calls - 1))
            return [f"{_GAP}/{name}" for name in names] or [_GAP]
        if not isinstance(atom, Text):
            return [str(atom.value) if isinstance(atom, Const) else _GAP]
        starts = [""]
        for ends in (of_value(part, calls) for part in atom.parts[-12:] if part):
            starts = [start + end for start in starts for end in ends][:limit]
        return starts

    def of_value(options: Value, calls: int) -> list[str]:
        return [spelled for atom, _ in shapes(options) for spelled in of_atom(atom, calls)][:limit] or [_GAP]

    return of_value(value, through_calls)


@remembered(None)
def _by_name(walk: Walk) -> dict[str, list[str]] | None:
    found: dict[str, list[str]] = {}
    for path in walk.project.data_paths:
        found.setdefault(path.rpartition("/")[2], []).append(path)
    return found


def known_endings(path: Value) -> list[str]:
    return [spelled.rpartition(_GAP)[2] for spelled in spellings(path, through_calls=_MAX_PATH_CALLS)]


def content(walk: Walk, reader: File, path: Value) -> Value:
    """The text of the project file whose path ends as this one does; the nearest, if several do."""
    found = []
    for spelled in spellings(path, through_calls=_MAX_PATH_CALLS):
        found.append(_text_ending_in(walk, reader, spelled.rpartition(_GAP)[2]))
        if varied := _VARIED_NAME.search(spelled):
            names = [name for name in _by_name(walk) or {} if name.startswith(varied[1]) and name.endswith(varied[2])]
            found += [_text_ending_in(walk, reader, name) for name in sorted(names)[-_MAX_SPELLINGS:]]
    return union(found)


def _text_ending_in(walk: Walk, reader: File, ending: str) -> Value:
    tail = normpath("/" + ending.replace("\\", "/").lstrip("/"))
    paths = [path for path in (_by_name(walk) or {}).get(tail.rpartition("/")[2], ()) if f"/{path}".endswith(tail)]
    nearest = nearest_path(paths, reader.path)
    file = walk.project.text_file(nearest) if nearest else None
    if file:
        walk.met_prose(file.source.decode())
    return one(Const(file.source.decode(), Step(Place(file, 0, 0), ""))) if file else gap(NOT_FOUND)


def _read(call: Call) -> Value:
    text = content(call.walk, call.frame.routine.file, call.subject)
    step = call.step.flagged(0, "") if has(text, Unknown) else None
    if not has(text, Const):  # another path gives another text
        text = one(Unknown(origin=step, keys=tuple(call.operands[:1]), reason=NOT_FOUND))
    return union([via(text, step), NOTHING if has(text, Const) else _default_system_prompt(call), _written_to(call)])


@remembered([])
def system_prompt_files(walk: Walk) -> list[str]:
    return list(filter(_SYSTEM_TEMPLATE.search, walk.project.data_paths))


def _default_system_prompt(read: Call) -> Value:
    """Where settings give the path of the system prompt, the one such file that the project ships is their default."""
    routine, walk = read.frame.routine, read.walk
    paths = system_prompt_files(walk) if walk.models.says("builds_system", routine.name) else []
    text = f"the file that is read at {{at}} is taken to be {paths[0]}" if len(paths) == 1 else ""
    step = read.step.doubted(Evidence.NAME_MATCH, text)
    return via(_text_ending_in(walk, routine.file, paths[0]), step) if text else NOTHING


def _written_to(read: Call) -> Value:
    """What functions of the same file write to a path that is spelled the same."""
    routine, walk, node = read.frame.routine, read.walk, read.step.node
    if node is None or not routine.file.mentions("write_text") or routine.nodes[node.args[0]].op != "get":
        return NOTHING
    path, found = spelling(routine, routine.nodes[node.args[0]].args[0]), []
    is_shared = path.startswith(RECEIVERS) or (NONE, path) in routine.file.bindings
    units = routine.file.units_referring(CALLS, "write_text") if is_shared else ()
    for writer in walk.afford([(routine.file, unit) for unit in units])[0]:
        for call in calls_named(writer, "write_text"):
            if spelling(writer, call.args[0]) == f"{path}.write_text" and call.args[1:]:
                step = writer.step(call, "is written to a file here", STORED | WRITTEN)
                found.append(one(Unknown(inputs=(Ref(walk.open(writer), call.args[1]),)), step))
    return union(found)


def parsed(walk: Walk, parser: str, text: Value) -> Value:
    """A file's order is fixed, and any other text keeps its origin."""
    found = []
    for atom, trail in text:
        if isinstance(atom, Const) and isinstance(atom.value, str):
            found.append(via(_from_data(walk, load(parser, atom.value), atom.step, 0), trail))
        elif isinstance(atom, Text) and _is_plain_dump(atom):  # a deep copy, whose members are still apart
            found.append(via(without(atom.parts[0], frozenset({"json"})), trail))
        elif isinstance(atom, Unknown) and atom.origin and walk.models.says("reads_rows", _callee_of(atom.origin)):
            found.append(
                one(Unknown(inputs=(ready(one(atom, trail)),), origin=atom.origin, clears=frozenset({"json"})))
            )
        else:
            data = Unknown(inputs=(ready(one(atom, trail)),), clears=frozenset({"json"}))
            found.append(one(data) if isinstance(atom, Text) else one(atom, trail))
    return union(found)


def _callee_of(origin: Step) -> str:
    return name_at(origin).rpartition(".")[2]


def _owner_of(origin: Step) -> str:
    return f".{name_at(origin)}".split(".")[-2]


def _is_plain_dump(text: Text) -> bool:
    step = text.steps[0] if len(text.steps) == 1 else None
    return step is not None and bool(step.flags & SERIALISED) and not text.clears and has(text.parts[0], (Rec, Seq))


def load(parser: str, text: str) -> object:
    import tomllib

    from prefixlint.core.documents import Unreadable, load_yaml

    try:
        if "yaml" in parser.lower():
            return load_yaml(text.encode())
        return tomllib.loads(text) if "toml" in parser else json.loads(text)
    except (ValueError, Unreadable, RecursionError):
        return ...


def _from_data(walk: Walk, data: object, step: Step | None, depth: int) -> Value:
    """Entries are converted on demand, and only so deep, which keeps an alias bomb folded."""

    def later(entry: object) -> Thunk:
        return lazy(lambda: _from_data(walk, entry, step, depth + 1))

    if isinstance(data, str | int | float | None):
        return one(Const(data, step))
    if depth > _MAX_DEPTH:
        return UNKNOWN
    if isinstance(data, dict):
        return one(Rec({str(key): later(entry) for key, entry in data.items()}))
    return (
        sequences.listed(walk, [(later(entry), False, None) for entry in data]) if isinstance(data, list) else UNKNOWN
    )


def _dump(call: Call) -> Value:
    sorts = "yaml" in call.name.lower() and call.frame.routine.file.language == "python"
    if given := call.arguments.given("sort_keys"):
        sorts = constants(given()) != [False]
    sorts = sorts or any("SORT_KEYS" in word for word in _option_words(call))
    sorts = sorts or has(call.operand(1), (Seq, Func))  # a replacer lists the keys, or may sort them
    step = call.step.flagged(SERIALISED, "is serialised here")
    if sorts:
        # Inside a literal, an earlier dump is a string and keeps its order; parsed back, it is sorted too.
        reparsed = () if has(call.subject, Rec) or has(call.subject, Seq) or has(call.subject, Text) else ("json",)
        return one(Text((via(call.subject, step),), (step,), clears=frozenset({"key-order", *reparsed})))
    outside = None if _is_schema(call) else _from_outside(call.walk, call.subject, 0)
    unsorted = NOTHING
    if outside and (origin := outside.origin):
        is_fetched = bool(origin.flags & KEY) or _callee_of(origin) == "json"
        taint = Taint("json", origin.flagged(0, "this mapping comes from outside the program"), cause=is_fetched)
        is_part = outside.arguments is None  # of an unknown call's result, which may well be written in the code
        is_far = origin.place[:2] != step.place[:2]  # by then a part is as likely a list, or was rebuilt
        dumped = step.flagged(ITERATED)
        if (is_part and (is_far or not is_fetched)) or (is_far and not is_fetched):
            dumped = dumped.doubted(Evidence.MAY_BE_CONSTANT, "what is serialised at {at} may have a fixed order")
        unsorted = one(taint, dumped)
    return one(Text((union([via(call.subject, step), unsorted]),), (step,)))


def _is_schema(call: Call) -> bool:
    """Its author fixed its order, which also guides the model."""
    given = call.operands[0] if call.operands else None
    return isinstance(given, Ref) and call.walk.models.says("schema", last_name(given.frame.routine, given.node))


def _option_words(call: Call) -> list[str]:
    option = call.arguments.given("option")
    return words_in(option.frame.routine, option.node) if isinstance(option, Ref) else []


def _from_outside(walk: Walk, value: Value, depth: int) -> Unknown | None:
    """The mapping, or one that it directly holds, if a call brought it in."""
    if members.class_of(value):
        return None
    if has(value, Seq) and constants(
        sequences.element(walk, tuple(each for each in value if isinstance(each[0], Seq)))
    ):
        return None  # its default is a list of plain values, which has no keys
    for atom in atoms(value, Unknown):
        if not atom.origin or "json" in atom.clears or atom.name in ("int", "bool"):
            continue
        # Settings mostly come from a file, which fixes their order, unless a store is asked for them.
        is_file = walk.models.says("setting", _callee_of(atom.origin)) and not walk.models.says(
            "stores_data", _owner_of(atom.origin)
        )
        if walk.models.says("from_outside", _callee_of(atom.origin)) and not is_file:
            return atom
    if depth == 0 and has(value, Seq):
        return _from_outside(walk, sequences.element(walk, value), depth + 1)
    return None


BEHAVIOURS: dict[str, Behaviour] = {
    "read": _read,
    "read_packaged": lambda call: content(call.walk, call.frame.routine.file, call.operand(1)),
    "parse": lambda call: parsed(call.walk, call.name, call.subject),
    "dump": _dump,
}
