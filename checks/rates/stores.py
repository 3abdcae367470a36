"""A file, a table or a service that the prompt reads, and that the project itself writes between two requests."""

import re
from collections.abc import Iterator

from ..evaluate.values import Taint, Unknown, Value
from ..evaluate.walk import Walk, remembered
from ..evidence import Evidence
from ..index.project import File, Routine
from ..index.syntax import (
    asked_once,
    calls_named,
    constant,
    ingredients,
    last_name,
    name_at,
    spelling,
    stores_of,
    unwrap,
    words_in,
)
from ..index.trails import ENTRY, RETURNED, STORED, WRITTEN, Step, Trail, until
from ..ir.nodes import CALLS, NONE, RECEIVERS, Node
from ..models import snake_case
from ..stdlib.documents import NOT_FOUND, known_endings
from .flows import Flow, flow_of
from .frequency import doubt_about_write, first_write, is_between_requests

OUTSIDE = "outside"
"""The cause of state that is kept outside the program."""
_WRITES_FILE = ("write_text", "writeFile", "writeFileSync", "appendFile", "appendFileSync")
_MAY_WRITE = (*_WRITES_FILE, "open", "execute", "executemany", "prepare", "query", "run")
_READS_KEY = ("get", "aget", "hget", "hgetall", "hGet", "hGetAll", "lrange", "lRange", "smembers", "search", "asearch")
_WRITES_KEY = ("set", "setex", "put", "aput", "hset", "hSet", "rpush", "rPush", "lpush", "lPush", "sadd", "incr")
"""The methods of key-value stores such as Redis, which take the key first."""
_WRITING = re.compile(r"[wa][bt+]*\Z|\s*(?i:insert|replace|update)\s")
"""A file's mode, or the start of a statement in SQL."""
_MAY_BE_WRITE = re.compile(
    rb"""(?i)write|append|insert|update|replace|["'][wa][bt+]*["']|(?:set|setex|put|push|add|incr)\(\s*[f(["'`]"""
)
_TABLE = re.compile(r"""(?i)\b(?:from|into|update)\s+["`]?(\w+)""")
_QUERY = re.compile(r"(?i)\s*(?:select|insert|replace|update)\s")
_FILE_NAME = re.compile(r"[\w.-]+\.(?:md|txt|jsonl?|ya?ml|log)\Z")
_GETTER = re.compile(r"_?(?:a|async_)?(?:get|load|list|fetch|read)_(?:all_|recent_|latest_)?(\w+?)(?:_for_\w+|_async)?")
_SETTERS = ("add", "append", "create", "insert", "record", "save", "store", "update", "upsert", "write")
_UPDATES = ("update", "aupdate", "upsert", "update_one", "updateOne", "findByIdAndUpdate", "values", "set")
_IS_GIVEN = re.compile(rb"""["']?\s*(?::|\+?=(?!=))""")
_SAVES = re.compile(rb"(?i)save|commit|update|upsert")
_NO_COLUMN = ("commonplace", "history", "setting", "key", "system_text", "message_body", "identifies")
_NEARBY_NODES = 30
_MOST_WRITERS = 8


def written_between_requests(walk: Walk, gap: Unknown, trail: Trail) -> list[Flow]:
    """A value from outside changes on each turn if it is read again, and something writes it on each turn."""
    read = gap.origin or trail.first()
    if not (read.routine and read.node and read.node.op == "call"):
        return []
    steps = trail.steps()
    if trail.flags & WRITTEN and (kept := first_write(steps)) and doubt_about_write(walk, kept):
        return []
    wanted = _file_names(gap.keys[0]()) if gap.reason == NOT_FOUND and gap.keys else frozenset()
    calls = (call for call in read.routine.calls if read.routine.nodes[call] is read.node)
    wanted = wanted or _resources(read.routine, next(calls))
    for file in dict.fromkeys(step.place.file for step in (read, *until(steps, ENTRY))) if wanted else ():
        for write, written in _writes_in(walk, file):
            if not written.isdisjoint(wanted) and is_between_requests(walk, write):
                return [_flow(write, read, trail)]
    getters = (read, *(step for step in until(steps, ENTRY) if step.flags & RETURNED))
    for getter in getters if trail.flags & ENTRY else ():
        name = name_at(getter).rpartition(".")[2]
        for write in _calls_of_setters(walk, getter.place.file, name):
            if is_between_requests(walk, write):
                text = f"only the names say that `{name}` at {{at}} reads what was written"
                return [_flow(write, getter.doubted(Evidence.NAME_MATCH, text), trail)]
    return _column_written(walk, read, until(steps, ENTRY), trail) if trail.flags & ENTRY else []


def _column_written(walk: Walk, read: Step, steps: list[Step], trail: Trail) -> list[Flow]:
    """`thread.draft` of a row that is loaded, where code on the same way saves a `draft` on each turn."""
    column = next(filter(None, map(_member_at, steps)), "")
    is_common = any(walk.models.says(topic, column) for topic in _NO_COLUMN)
    if not column or is_common or not walk.models.says("loads_row", name_at(read).rpartition(".")[2]):
        return []
    for file in dict.fromkeys(step.place.file for step in (read, *steps)):
        units = [(file, unit) for unit in file.units_with(column, _IS_GIVEN, nearby=_SAVES)]
        for writer in walk.afford(units)[0]:
            for write in (writer.step(node) for node in _saves_of(writer, column)):
                if is_between_requests(walk, write):
                    text = f"only the name says that the row at {{at}} has the `{column}` that is saved"
                    return [_flow(write, read.doubted(Evidence.NAME_MATCH, text), trail)]
    return []


def _member_at(step: Step) -> str:
    """The member that is assigned, returned or formatted at a step."""
    routine, node = step.routine, step.node
    if routine and node and node.op in ("bind", "operator") and node.args[0] != NONE:
        node = routine.nodes[node.args[0]]
    return str(node.value) if node and node.op == "get" else ""


def _saves_of(writer: Routine, column: str) -> Iterator[Node]:
    """`row.column = value`, or an `update` that is given the column, at any depth of its arguments."""
    yield from (store for store in stores_of(writer, column) if spelling(writer, store.args[0]) not in RECEIVERS)
    for call in calls_named(writer, *_UPDATES):
        given = [
            call,
            *(writer.nodes[part] for argument in call.args[1:] for part in ingredients(writer, argument, 12)),
        ]
        yield from [call] if any(column in node.names for node in given) else []


def _flow(write: Step, read: Step, trail: Trail) -> Flow:
    source = write.flagged(STORED | WRITTEN, "this is written between two requests")
    way = Trail(read.flagged(0, "is read back here"), Trail(read, trail))
    return flow_of(Taint("state", source, cause=OUTSIDE), way)


@remembered([])
def _writes_in(walk: Walk, file: File) -> list[tuple[Step, frozenset[str]]]:
    """Each with what it writes. A store's reads and writes stand side by side, so other files are not searched."""
    units = [(file, unit) for name in (*_MAY_WRITE, *_WRITES_KEY) for unit in file.units_referring(CALLS, name)]
    return [
        (writer.step(writer.nodes[call]), _resources(writer, call) | _written_files(walk, writer, call))
        for writer in walk.afford([unit for unit in units if _MAY_BE_WRITE.search(file.text_of(unit[1]))])[0]
        if not _is_for_settings(walk, writer)
        for call in writer.calls
        if _writes(writer, call)
    ]


def _written_files(walk: Walk, writer: Routine, call: int) -> frozenset[str]:
    """A helper that is given its path writes many files, and each as seldom as its own caller does."""
    node = writer.nodes[call]
    callee = writer.nodes[node.args[0]]
    is_on_path = callee.op == "get" and callee.value in ("write_text", "open")
    path = callee.args[0] if is_on_path else node.args[1] if node.args[1:] else NONE
    is_given = path == NONE or writer.nodes[unwrap(writer, path)].op == "param"
    return frozenset() if is_given else _file_names(walk.aside(writer)[path])


def _file_names(path: Value) -> frozenset[str]:
    return frozenset(found[0] for ending in known_endings(path) if (found := _FILE_NAME.search(ending)))


def _is_for_settings(walk: Walk, routine: Routine) -> bool:
    """People change those, and seldom."""
    module = routine.file.path.rpartition("/")[2].partition(".")[0]
    return walk.models.says("setting", routine.name) or walk.models.says("loaded_once", module)


def _writes(routine: Routine, call: int) -> bool:
    name, given = last_name(routine, call), routine.nodes[call].args[1:]
    words = (word for argument in given if name in _MAY_WRITE for word in words_in(routine, argument)[:4])
    return (
        name in _WRITES_FILE or (name in _WRITES_KEY and bool(_keys(routine, call))) or any(map(_WRITING.match, words))
    )


@asked_once
def _resources(routine: Routine, call: int) -> frozenset[str]:
    """The tables or files that a call names; else the fields, constants and functions that give it a path."""
    node = routine.nodes[call]
    if keys := _keys(routine, call):
        return keys
    operands = node.args[:1] if last_name(routine, call).endswith("_text") else node.args[:2]  # not what is written
    parts = [part for operand in operands for part in ingredients(routine, operand, _NEARBY_NODES)]
    texts = [str(routine.nodes[part].value) for part in parts if routine.nodes[part].op == "const"]
    named = {table.lower() for text in texts if _QUERY.match(text) for table in _TABLE.findall(text)[:1]}
    named |= {found[0] for text in texts if (found := _FILE_NAME.search(text))}
    return frozenset(named or (spelling(routine, part) for part in parts if _holds_path(routine, part)))


def _keys(routine: Routine, call: int) -> frozenset[str]:
    """The store and the fixed part of a key such as `f"form:{chat}"` or `("memories", user)`."""
    node = routine.nodes[call]
    if last_name(routine, call) not in (*_READS_KEY, *_WRITES_KEY) or not node.args[1:]:
        return frozenset()
    key = routine.nodes[unwrap(routine, node.args[1])]
    fixed = [text for part in key.args if isinstance(text := constant(routine, part), str)]
    store = spelling(routine, call).rpartition(".")[0].rpartition(".")[2]
    return frozenset([f"{store} {fixed}"] if key.op in ("text", "list") and fixed else [])


def _holds_path(routine: Routine, index: int) -> bool:
    node = routine.nodes[index]
    if node.op not in ("get", "name") or not snake_case(str(node.value)).endswith(("file", "path")):
        return False
    is_own_field = node.op == "get" and spelling(routine, node.args[0]) in RECEIVERS
    return is_own_field or (node.op == "name" and node.value not in routine.file.outline.imports)


@remembered([])
def _calls_of_setters(walk: Walk, near: File, getter: str) -> list[Step]:
    """`add_fact` and `saveFacts`, for `get_facts`."""
    found = _GETTER.fullmatch(snake_case(getter))
    if not found or not walk.models.says("gathered", found[1]):
        return []
    names = list(_setters_of(found[1], in_camel_case=near.language != "python"))
    units = [unit for name in names for unit in walk.project.referring(CALLS, name, near)]
    writers = walk.afford(units[:_MOST_WRITERS])[0]
    return [writer.step(call) for writer in writers for call in calls_named(writer, *names)]


def _setters_of(things: str, *, in_camel_case: bool) -> Iterator[str]:
    for noun in dict.fromkeys((things, re.sub(r"s\Z", "", re.sub(r"ies\Z", "y", things)))):
        for verb in _SETTERS:
            yield verb + noun.title().replace("_", "") if in_camel_case else f"{verb}_{noun}"
