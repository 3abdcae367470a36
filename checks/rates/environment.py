"""An environment variable is fixed, unless the project itself sets it while it runs."""

from ..evaluate import lost_writes
from ..evaluate.frames import Frame
from ..evaluate.values import NOTHING, Value, gap
from ..index.syntax import imported_name, stores_of
from ..ir.nodes import WRITES_ATTRIBUTE
from .frequency import is_set_up

_ENVIRONMENTS = ("os.environ", "process.env")


def set_by_project(frame: Frame, owner: int, key: str) -> Value:
    """`owner` is the mapping that the key is read from, or the function that reads it."""
    if imported_name(frame.routine, owner) not in (*_ENVIRONMENTS, "os.getenv"):
        return NOTHING
    project = frame.walk.project
    units = [
        (file, unit)
        for file in project.mentioning(key, frame.routine.file)
        for name in ("environ", "env", key)
        for unit in file.units_referring(WRITES_ATTRIBUTE, name)
        if key.encode() in file.text_of(unit)
    ]
    writers, is_complete = frame.walk.afford(units)
    for writer in writers:
        for store in () if is_set_up(writer) else stores_of(writer, key):
            if imported_name(writer, store.args[0]) in _ENVIRONMENTS:
                return gap(lost_writes.REASON, writer.step(store))
    return NOTHING if is_complete else frame.walk.cut_short()
