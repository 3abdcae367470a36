"""The evidence that only a flow as a whole shows: what its steps mean together, and where it ends."""

from collections.abc import Iterator
from itertools import islice

from ..evaluate.heap import INITIALISERS
from ..evaluate.values import MCP_LISTING, ORDER_KINDS, SET
from ..evaluate.walk import Walk
from ..evidence import Evidence
from ..index.syntax import calls_named, constant, name_at, spelling
from ..index.trails import (
    ANY_OBJECT,
    ELEMENT,
    ENTRY,
    FACTORY,
    IN_RECORD,
    ITERATED,
    JOINED,
    KEY,
    LOADED,
    ONCE,
    OPAQUE,
    RETURNED,
    SERIALISED,
    STORED,
    WRITTEN,
    Doubt,
    Step,
    first_with,
    has_flag,
    until,
)
from ..ir.nodes import CALLS, CONSTRUCTOR, IN_PLACE, NONE, RECEIVERS
from ..models import Models
from ..requests.layout import MODELLED, NAMED, RequestTemplate
from ..requests.mcp_tools import sorts_tools_in
from .flows import Flow
from .frequency import doubt_about_write, first_write, is_forgotten, writes_among
from .hints import A_NAME
from .parts import OF_TURNS
from .rarity import is_in_compaction, is_in_harness, is_in_rehearsal
from .sources import LENGTH
from .stores import OUTSIDE

_FRESH = ("time", "random")
_OF_PEOPLE = ("identity", "user")
_ADDRESSES = ("object", "id")


def doubts_about(flow: Flow, tier: str, prompt: RequestTemplate) -> list[Doubt]:
    recorded = (step.doubt for step in flow.steps if step.doubt and _counts(flow, step, step.doubt))
    return [
        *recorded,
        *_about_sink(prompt),
        *_about_dependence(flow),
        *(_about_turns(flow, tier, prompt) if flow.root.kind in OF_TURNS else ()),
        *_about_change(flow, tier, prompt),
        *_about_arrival(flow, tier, prompt),
        *_from_names(flow, tier, prompt),
    ]


def _counts(flow: Flow, step: Step, doubt: Doubt) -> bool:
    """Once the value is in a text, it is sent whichever object holds that text."""
    return doubt.kind != Evidence.MERGED_OBJECTS or (
        step in flow.early and bool(flow.trail.flags & (ANY_OBJECT | STORED))
    )


def _about_sink(prompt: RequestTemplate) -> Iterator[Doubt]:
    if prompt.rank == NAMED:
        yield prompt.step.doubting(Evidence.NAMED_SINK, "only a name says that the text at {at} is a prompt")
    elif prompt.rank < MODELLED and not prompt.sent_at:
        yield prompt.step.doubting(Evidence.PARTIAL_TEMPLATE, "the prompt at {at} was not followed to a library's call")


def _about_dependence(flow: Flow) -> Iterator[Doubt]:
    """A condition or a look-up shows that a part may depend on a value, which is less than holding its text."""
    keys = list({step.place: step for step in flow.steps if step.flags & KEY}.values())
    before = flow.steps[: len(flow.steps) - len(flow.text_steps)]
    is_of_caller = flow.root.kind in (*_OF_PEOPLE, "profile", "input")
    if len(keys) > 1 and flow.root.kind in (*_FRESH, "profile"):
        yield keys[0].doubting(Evidence.LOOKUP_KEY, "the value is only a key to other data at {at}")
    elif len(keys) > (2 if flow.root.kind in OF_TURNS or flow.root.kind in _OF_PEOPLE else 1):
        yield keys[0].doubting(Evidence.INDIRECT, "the value gets past {at} only through several tests and look-ups")
    unread = (step for step in flow.steps if step.doubt and step.doubt.kind == Evidence.UNREAD_CALL)
    if flow.root.kind != "message" and (call := next(unread, None)):  # other values are handed on with whole objects
        yield call.doubting(Evidence.LOOKUP_KEY, "the call at {at} may use only some of what it is given")
    if keys and is_of_caller and (stored := first_with(before, STORED)):
        yield stored.doubting(Evidence.MAY_BE_CONSTANT, "the value is stored at {at}, and may be set only at startup")


def _about_turns(flow: Flow, tier: str, prompt: RequestTemplate) -> Iterator[Doubt]:
    """A stored value changes as often as its write runs. Any other needs a conversation to change in."""
    root, says = flow.root, prompt.frame.walk.models.says
    is_looped = prompt.loops and not prompt.replays_earlier_turns
    is_marked = prompt.marked and flow.kind != "condition" and flow.entry  # its breakpoint is of no use, turns or not
    once = flow.stored_once if root.kind != "state" or root.cause is not None else None
    if once and (emptied := is_forgotten(prompt.frame.walk, once)):
        yield from [emptied] if isinstance(emptied, Doubt) else []
        once = None
    if once:
        yield once.doubting(Evidence.SETTLED, "the value is stored once at {at}, and then kept")
    elif root.cause == OUTSIDE and is_looped and not _is_made_in_loop(flow, prompt):
        yield prompt.step.doubting(Evidence.SETTLED, "the value is read once, before the loop at {at}")
    elif write := first_write(flow.steps):
        if doubt := doubt_about_write(prompt.frame.walk, write):  # only a counter surely changes when it is written
            is_unsure = doubt.kind == Evidence.UNSEEN_WRITE and root.cause != IN_PLACE
            yield doubt._replace(kind=Evidence.SETTLED) if is_unsure else doubt
        later = [
            *islice(writes_among(flow.steps), 1, None),
            *filter(_is_own_store, flow.steps[flow.steps.index(write) :]),
        ]
        for copy in later:  # a text is a snapshot, while an object that is stored at set-up goes on changing
            is_text = has_flag(flow.steps[flow.steps.index(write) : flow.steps.index(copy)], ENTRY)
            doubt = doubt_about_write(prompt.frame.walk, copy)
            if doubt and (doubt.kind == Evidence.RARE_PATH or (is_text and doubt.kind == Evidence.SETTLED)):
                yield doubt
    elif flow.kind == "message" and not is_marked and not _is_newest_message(flow, prompt):
        yield root.step.doubting(
            Evidence.MAY_BE_CONSTANT, "the text at {at} may be the conversation's opening question"
        )
    elif root.kind == "reply" and not _is_asked_each_turn(flow, prompt):
        yield root.step.doubting(Evidence.SETTLED, "the answer at {at} may be given once, before this conversation")
    elif root.kind != "turn" and not (
        prompt.replays_earlier_turns or prompt.has_callback or is_marked or _is_made_in_loop(flow, prompt)
    ):
        is_recalled = any(
            says("remembers", name_at(step).replace(".", "_")) for step in flow.steps if step.flags & (KEY | RETURNED)
        )
        is_state = root.kind == "state" and not (root.cause == LENGTH and prompt.rank != NAMED and not prompt.has_turns)
        if prompt.is_one_shot or not (
            is_recalled or is_state or (prompt.is_conversation and (tier == "tools" or flow.kind == "condition"))
        ):
            yield prompt.step.doubting(Evidence.NO_HISTORY, "no history is seen to follow the prompt at {at}")


def _is_own_store(step: Step) -> bool:
    """`self.text = ...`, in the function that goes on to read it."""
    routine, node = step.routine, step.node
    if routine is None or node is None or routine.name in INITIALISERS:
        return False
    return node.op == "put" and spelling(routine, node.args[0]) in RECEIVERS


def _is_newest_message(flow: Flow, prompt: RequestTemplate) -> bool:
    """More than a name says so, or it is given to the function that replays the history."""
    is_given = flow.source.step.routine is prompt.frame.routine and prompt.replays_earlier_turns
    is_named = flow.trail.evidence & 1 << Evidence.NAMED_SOURCE.value
    return not is_named or (is_given and prompt.frame.walk.models.says("users_message", name_at(flow.source.step)))


def _is_asked_each_turn(reply: Flow, prompt: RequestTemplate) -> bool:
    if reply.root.step.node and reply.root.step.node.op == "param":  # a tool that starts another agent with it
        return False
    is_for_this_request = prompt.replays_earlier_turns and reply.root.step.routine is prompt.frame.routine
    is_in_loop = bool(prompt.loops) and not prompt.is_made_before_loop(reply.root.step)
    return is_for_this_request or prompt.has_callback or is_in_loop


def _is_made_in_loop(flow: Flow, prompt: RequestTemplate) -> bool:
    """By the step at which it comes into the function that holds the loop."""
    steps = flow.steps[flow.root.cause == OUTSIDE :]
    own = next((step for step in steps if step.routine is prompt.frame.routine), prompt.step)
    return bool(prompt.loops) and not prompt.is_made_before_loop(own)


def _about_change(flow: Flow, tier: str, prompt: RequestTemplate) -> Iterator[Doubt]:
    """The value may stay the same from one request to the next."""
    kind, early, made = flow.root.kind, flow.early, flow.source.step
    is_stamp = has_flag(early, STORED | FACTORY | ONCE)
    is_of_record = has_flag(early, ELEMENT) or (has_flag(early, ANY_OBJECT) and has_flag(early, IN_RECORD))
    if ((kind in _FRESH and is_stamp) or flow.root.cause == IN_PLACE) and is_of_record:
        yield made.doubting(Evidence.SETTLED, "the value at {at} is stamped once on a stored record")
    if kind in _FRESH and has_flag(early, FACTORY) and has_flag(early, ANY_OBJECT | LOADED):
        yield made.doubting(
            Evidence.FALLBACK, "the value at {at} is a field's default, and the object may have its own"
        )
    if kind == "random" and flow.root.cause in _ADDRESSES and has_flag(early, STORED):
        yield made.doubting(Evidence.MAY_NOT_ARRIVE, "the object at {at} is more likely compared than printed")
    if kind in _OF_PEOPLE and has_flag(until(early, KEY), ELEMENT):
        yield made.doubting(Evidence.LOOKUP_KEY, "the id at {at} is one of many in a list, so it is data")
    calls = [step for step in until(flow.steps, ENTRY) if step.flags & (OPAQUE | SERIALISED) == OPAQUE]
    if flow.kind in _OF_PEOPLE and (len(calls) > 1 or (calls and prompt.rank < MODELLED and not flow.entry)):
        yield calls[0].doubting(Evidence.LOOKUP_KEY, "the id may only be a key to other data in the call at {at}")
    if kind in _FRESH and (default := next(filter(_fills_empty_field, early), None)):
        yield default.doubting(Evidence.FALLBACK, "the value at {at} is used only for an object that was given none")
    if kind in _OF_PEOPLE and prompt.rank < MODELLED and (kind == "user" or flow.root.cause == A_NAME):
        yield made.doubting(Evidence.MAY_BE_CONSTANT, "the name at {at} is constant if the program has a single user")
    if (kind in _OF_PEOPLE or flow.kind == "condition") and (
        kept := next(filter(_is_kept_at_import, flow.steps[len(early) :]), None)
    ):
        yield kept.doubting(Evidence.SETTLED, "the text at {at} is settled once, at import")
    if tier == "cache key" and (made_once := next(filter(_is_in_constructor, flow.steps), None)):
        yield made_once.doubting(Evidence.SETTLED, "the key at {at} is made once for an object")
    if kind == "json" and not flow.root.cause and flow.trail.flags & (STORED | ONCE) == STORED:
        yield made.doubting(Evidence.SETTLED, "the text from {at} is stored, and so stays as it was written")


def _about_arrival(flow: Flow, tier: str, prompt: RequestTemplate) -> Iterator[Doubt]:
    """The value may never come out in the text that is sent."""
    kind, steps, made = flow.kind, flow.text_steps, flow.source.step
    is_worded = has_flag(steps, ENTRY | JOINED)
    if (record := first_with(steps, IN_RECORD)) and tier != "tools" and not _is_record_printed(steps, tier, prompt):
        yield record.doubting(Evidence.MAY_NOT_ARRIVE, "the record at {at} is not seen to be printed")
    elif record and kind in _FRESH and record in flow.early and has_flag(steps, WRITTEN) and tier != "tools":
        yield record.doubting(Evidence.SETTLED, "the value is a stamp in the record at {at}, which is data")
    if (
        prompt.is_lookalike
        and kind not in ORDER_KINDS
        and not is_worded
        and (kind != "time" or flow.trail.flags & STORED)
    ):
        yield prompt.step.doubting(Evidence.NOT_IN_PREFIX, "the mapping at {at} is only shaped like a tool")
    if (
        tier == "system"
        and (
            kind in (*_FRESH, *_OF_PEOPLE)
            or (kind == "retrieved" and not any(block.content.wording for block in prompt.blocks))
        )
        and not is_worded
        and not has_flag(steps, OPAQUE | SERIALISED)
        and (prompt.rank < MODELLED or flow.trail.flags & ANY_OBJECT)
    ):
        yield made.doubting(Evidence.MAY_NOT_ARRIVE, "the value at {at} would be the whole of the system text")
    if flow.source.cause == MCP_LISTING and tier == "system" and made.routine and sorts_tools_in(made.routine):
        yield made.doubting(Evidence.MAY_BE_CONSTANT, "the function at {at} sorts tools, which may be these")
    if kind == "order" and (sort := _sort_of_field(prompt.frame.walk, flow)):
        yield sort.doubting(Evidence.MAY_BE_CONSTANT, "the list is sorted at {at}, which may come before the request")
    if flow.source.cause == SET and not _is_spelled_out(steps, tier, prompt):
        yield made.doubting(Evidence.MAY_NOT_ARRIVE, "the set at {at} may only be used to look things up")
    if tier == "messages" and kind == "order" and not prompt.is_request:
        yield prompt.step.doubting(Evidence.SETTLED, "the message at {at} may be written once, for a task of its own")
    if flow.entry and prompt.rank < MODELLED and flow.entry.routine and flow.entry.routine.name == "__repr__":
        yield flow.entry.doubting(Evidence.MAY_NOT_ARRIVE, "the `repr` at {at} may not be what is sent")


def _sort_of_field(walk: Walk, flow: Flow) -> Step | None:
    """One method fills `self.tools`, and another calls `self.tools.sort()`."""
    for store in flow.early:
        if (writer := store.routine) and writer.cls and store.node and store.node.op == "put":
            field, file = constant(writer, store.node.args[1]), writer.file
            for routine in walk.afford([(file, unit) for unit in file.units_referring(CALLS, "sort")])[0]:
                for call in calls_named(routine, "sort") if routine.cls is writer.cls and routine is not writer else ():
                    if spelling(routine, call.args[0]).endswith(f".{field}.sort"):
                        return routine.step(call)
    return None


def _is_record_printed(steps: list[Step], tier: str, prompt: RequestTemplate) -> bool:
    """An object that is handed around whole seems to bring every field that was ever set on it."""
    start = next(at for at, step in enumerate(steps) if step.flags & IN_RECORD)
    is_worded, later = has_flag(steps[:start], ENTRY), until(steps[start + 1 :], OPAQUE | SERIALISED | ENTRY)
    if not later or later[-1].flags & SERIALISED or tier == "messages":
        return has_flag(steps, SERIALISED) or (is_worded and not later and tier != "messages")
    is_passing = bool(later[-1].flags & OPAQUE) and has_flag(later, RETURNED | STORED)  # it was made for something else
    is_filled_in = bool(later[-1].flags & OPAQUE) and not is_passing and _fills_template(prompt, later[-1])
    return is_worded or is_filled_in or bool(later[-1].flags & ENTRY)


def _is_spelled_out(steps: list[Step], tier: str, prompt: RequestTemplate) -> bool:
    """Whether a set is iterated or printed in view, before an unknown call or template gets it."""
    first = first_with(steps, ITERATED | ENTRY | JOINED | OPAQUE | SERIALISED)
    if first is None:
        return tier != "tools" or prompt.rank == MODELLED
    if tier == "tools" and prompt.rank == NAMED and first.routine is prompt.frame.routine:  # `return list(names)`
        return any(node.op == "element" for node in prompt.frame.routine.nodes)
    return not first.flags & OPAQUE


def _from_names(flow: Flow, tier: str, prompt: RequestTemplate) -> Iterator[Doubt]:
    """A name never removes a flow. It only adds evidence."""
    models, written = prompt.frame.walk.models, flow.entry or prompt.step

    def hint(step: Step, text: str) -> Doubt:
        return step.doubting(Evidence.NAME_HINT, f"the names at {{at}} suggest {text}")

    if tier != "tools" and is_in_compaction(models, written.place, is_count=flow.root.kind in OF_TURNS):
        yield hint(written, "that this runs when the history is compacted, which loses the cache anyway")
    if summary := _held_as(models, "summarises" if flow.trail.flags & STORED else "condensed", flow.steps):
        yield hint(summary, "a summary, which is written only when the history is compacted")
    if flow.text_steps is not flow.steps and (model := _held_as(models, "names_model", flow.steps)):
        yield model.doubting(Evidence.NOT_CACHED, "the model at {at} has a cache of its own anyway")
    if tier == "cache key" and not prompt.is_request and (session := held_as_session(models, flow)):
        yield hint(session, "a session's id, which lasts for the whole session")
    if flow.kind == "random" and is_in_harness(models, written.place):
        yield written.doubting(Evidence.RARE_PATH, "the benchmark at {at} may defeat the cache on purpose")
    elif not is_in_harness(models, written.place):
        yield from (
            step.doubting(Evidence.RARE_PATH, "the code at {at} is a smoke test or a benchmark")
            for step in flow.early
            if is_in_harness(models, step.place)
        )
    if prompt.rank < MODELLED and is_in_rehearsal(models, prompt.step.place):
        yield hint(prompt.step, "that the request is built only to be shown or saved")


def held_as_session(models: Models, flow: Flow) -> Step | None:
    return _held_as(models, "session", flow.steps)


def _held_as(models: Models, meaning: str, steps: list[Step]) -> Step | None:
    """The first variable on the way whose name has this meaning."""
    variables = (step for step in steps if step.node and step.node.op == "bind")
    return next((step for step in variables if models.says(meaning, name_at(step))), None)


def _fills_empty_field(step: Step) -> bool:
    """`if not self.created: self.created = now()`, in a constructor."""
    is_once = step.node is not None and (step.node.op, step.node.value) == ("operator", "once")
    return (
        is_once
        and step.routine is not None
        and step.routine.name in INITIALISERS
        and step.node is not None
        and step.node.guard != NONE
    )


def _fills_template(prompt: RequestTemplate, call: Step) -> bool:
    says, name = prompt.frame.walk.models.says, name_at(call).rpartition(".")[2]
    return says("fills_template", name) or name[:1].isupper()


def _is_kept_at_import(step: Step) -> bool:
    return bool(step.flags & ONCE) and step.routine is not None and step.routine.function.kind == "statement"


def _is_in_constructor(step: Step) -> bool:
    return step.routine is not None and step.routine.name == CONSTRUCTOR
