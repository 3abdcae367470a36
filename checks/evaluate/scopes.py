"""Names outside a function: closures, module variables, imports and class members."""

from ..index.project import Class, File
from ..index.trails import ONCE, STORED, Place, Step
from ..ir.nodes import DEFAULT_EXPORT, NONE, RECEIVER, WHOLE_EXPORT
from . import heap, members
from .frames import Frame
from .values import NOTHING, UNKNOWN, ClassRef, Const, Func, Module, Unknown, Value, one, via
from .walk import Walk, remembered


def outer_name(frame: Frame, name: str) -> Value:
    walk, scope = frame.walk, frame
    while True:
        if scope.outer and (value := scope.outer(name)) is not None:
            return value
        if scope.closure is None:
            break
        scope = scope.closure
        if name in scope.routine.function.variables and scope.routine.function.kind != "statement":
            return heap.with_closure_writes(scope, name, frame.routine)
    routine = scope.routine
    if name == RECEIVER and routine.cls:  # in a field's initial value
        return heap.any_instance(walk, routine.cls)
    if routine.function.kind == "statement":
        if scope is not frame and name in routine.function.variables and name not in routine.unit.binds:
            return scope[routine.function.variables[name]]
        if scope is frame:  # it runs now, so it sees only the statements above it
            for owner in dict.fromkeys((routine.unit.owner, NONE)):
                if (value := _bound(walk, routine.file, owner, name, routine.unit_index)) is not None:
                    return value if owner != NONE else heap.with_module_writes(walk, routine.file, name, value)
            if routine.file.outline.hoists_functions and name not in routine.unit.binds:
                return module_name(walk, routine.file, name) or _built_in(walk, name)
            return _unbound(walk, routine.file, name) or one(Unknown(name, is_import=True))
    return module_name(walk, routine.file, name) or _built_in(walk, name)


@remembered(NOTHING)
def _built_in(walk: Walk, name: str) -> Value:
    return one(Unknown(name, is_import=True))


@remembered(NOTHING)
def module_name(walk: Walk, file: File, name: str) -> Value:
    """A module's variable, as its functions and importers see it; nothing if it has none."""
    if name == "__file__":
        return one(Const(file.path))
    value = None if file.class_named(name) else _bound(walk, file, NONE, name, len(file.outline.units))
    return _unbound(walk, file, name) if value is None else heap.with_module_writes(walk, file, name, value)


def _unbound(walk: Walk, file: File, name: str) -> Value:
    if cls := file.class_named(name):
        return class_ref(walk, cls)
    if name in file.outline.imports:
        return imported(walk, file, *file.outline.imports[name])
    if (alias := file.outline.aliases.get(name)) is not None:
        return module_name(walk, file, alias) if alias else one(Module(file))
    for module in file.outline.star_imports:
        if (source := walk.project.module(file, module)) and (value := module_name(walk, source, name)):
            return value
    return one(Const(file.path)) if name == "__file__" else NOTHING


@remembered(NOTHING)
def class_ref(walk: Walk, cls: Class) -> Value:
    return one(ClassRef(cls))


def _bound(walk: Walk, file: File, owner: int, name: str, before: int) -> Value | None:
    for index in reversed(file.bindings.get((owner, name), ())):
        if index < before and (value := _unit_value(walk, file, index, name)) is not None:
            return value
    return None


@remembered(NOTHING)
def _unit_value(walk: Walk, file: File, index: int, name: str) -> Value | None:
    routines = walk.project.routines(file, index)
    if not routines:
        return UNKNOWN
    routine = routines[0]
    if routine.function.kind != "statement":
        is_setter = any(routine.nodes[node].value in ("setter", "deleter") for node in routine.function.decorators)
        return None if is_setter else one(Func(routine))
    if name not in routine.function.variables:
        return None
    node = routine.function.variables[name]
    return via(walk.open(routine)[node], routine.step(routine.nodes[node], "", ONCE | STORED))


@remembered(NOTHING)
def imported(walk: Walk, importer: File, module: str, member: str) -> Value:
    file = walk.project.module(importer, module)
    if file and file.language == "text":
        return one(Const(file.source.decode(), Step(Place(file, 0, 0), "")))
    if member and file and file is not importer and (value := module_name(walk, file, member)):
        return value
    if file and ((NONE, WHOLE_EXPORT) in file.bindings or WHOLE_EXPORT in file.outline.aliases):
        whole = module_name(walk, file, WHOLE_EXPORT)
        return whole if member in ("", DEFAULT_EXPORT) else members.member(walk, whole, member) or UNKNOWN
    if member and member != DEFAULT_EXPORT:
        module = f"{module}{member}" if module.endswith(".") else f"{module}.{member}"
        file = walk.project.module(importer, module)
    return one(Module(file)) if file else one(Unknown(module, is_import=True))


def module_member(walk: Walk, file: File, name: str) -> Value:
    if value := module_name(walk, file, name):
        return value
    submodule = walk.project.module(file, f".{name}") if file.path.endswith("__init__.py") else None
    return one(Module(submodule)) if submodule else UNKNOWN


def own_member(walk: Walk, cls: Class, name: str) -> Value | None:
    if inner := cls.inner_classes.get(name):
        return class_ref(walk, inner)
    return _bound(walk, cls.file, cls.index, name, len(cls.file.outline.units))
