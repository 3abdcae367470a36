"""Framework options that change the prefix with no source in the user's code. Each names its rule in a model."""

import re
from collections.abc import Iterator

from ..analysis import Analysis
from ..evaluate import parameters
from ..evaluate.frames import Ref
from ..evaluate.values import Const, Func, Taint, Unknown, atoms, constant_text, constants, has
from ..index.syntax import last_name
from ..models.schema import Option
from ..requests.library_sinks import ModelledCall
from ..stdlib import clocks
from .rule import Candidate


def check(analysis: Analysis) -> Iterator[tuple[str, Candidate]]:
    for call in analysis.calls:
        found = list(_candidates(call, call.sink.options))
        advice = _candidates(call, [call.sink.advice] if call.sink.advice else [])
        yield from (*found, *((rule, candidate) for rule, candidate in advice if rule not in dict(found)))


def _candidates(call: ModelledCall, options: list[Option]) -> Iterator[tuple[str, Candidate]]:
    for option in options:
        if not any(map(call.gives, option.unless)) and (candidate := _candidate(call, option)):
            yield option.rule, candidate


def _candidate(call: ModelledCall, option: Option) -> Candidate | None:
    walk, routine = call.frame.walk, call.frame.routine
    at, severity, message = call.arguments.step.flagged(0, "it is set up here"), option.severity, option.message
    if option.argument:
        value = call.argument(option.argument)
        literals = constants(value)
        spelled = constant_text(value) or "".join(atom.name for atom in atoms(value, Unknown))
        if (
            not call.gives(option.argument)
            or (literals and not any(literals))
            or (option.if_callable and not has(value, Func))
            or not re.match(option.matches, spelled)
        ):
            return None
        given = call.arguments.keywords.get(option.argument)
        if isinstance(given, Ref) and routine.nodes[given.node].op == "const":
            at = routine.step(routine.nodes[given.node], f"`{option.argument}` is set here")
        is_looked_up = isinstance(given, Ref) and last_name(routine, given.node) == "get"
        may_be_off = is_looked_up or any(not atom.value for atom in atoms(value, Const))
        if may_be_off or (option.format and not literals):
            severity, message = "note", f"{message} when it is on"
    if option.format:
        layout = (
            constant_text(parameters.argument(walk, call.arguments, option.format))
            if call.gives(option.format)
            else option.default_format
        )
        shown = atoms(clocks.formatted(Taint("time", at), layout), Taint) if layout is not None else None
        if shown == []:
            return None
        if shown is None or shown[0].kind == "date":
            severity, message = "note", message.replace("the clock", "the date")
    return Candidate(severity, message, at, [at])
