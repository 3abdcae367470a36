"""Turns a rated request template into its summary."""

from itertools import groupby
from zlib import crc32

from .confidence import confidence_of
from .evaluate.values import constant_text
from .evidence import Evidence
from .index.syntax import first_name
from .index.trails import ENTRY, KEY, WRITTEN, Place, Step, has_flag, where_worded
from .rates.parts import RatedPart
from .rates.positions import is_cached
from .requests.layout import Block, RequestTemplate
from .summaries import PartSummary, Spot, TemplateSummary

_LABEL_WIDTH = 48
_LEAST_WORDING = 12
"""A shorter text is a separator or a heading, and belongs to the text around it."""


def spot_of(place: Place) -> Spot:
    return Spot(place.file.path, place.file.unit_at(place.unit_start), place.at)


def model_of(prompt: RequestTemplate) -> str | None:
    return constant_text(prompt.read_model())


def summary_of(prompt: RequestTemplate, rated: list[RatedPart]) -> TemplateSummary:
    parts: list[PartSummary] = []
    seen: set[object] = set()
    by_block = {position: list(own) for position, own in groupby(rated, lambda part: part.position)}
    for position, block in enumerate(prompt.blocks):
        own, cached = by_block.get(position, []), is_cached(prompt, position)
        for part in () if block.is_history or _is_turn(block, own) else own:
            _add(parts, seen, _part(prompt, part, cached))
        if block.tier == "messages" and (block.is_history or _is_turn(block, own)):
            _add(parts, seen, _unread_message(prompt, block, cached))
        if block.marker and parts:
            parts[-1].has_breakpoint = True
    if prompt.marks_last_block and parts:
        parts[-1].has_breakpoint = True
    wording = (part.trail for part in rated if part.rate == "fixed" and _is_wording(part.text))
    texts = {crc32(repr(spot_of(step.place)).encode()) for step in wording if isinstance(step, Step)}
    sent = prompt.sent_at
    return TemplateSummary(
        spot_of(prompt.step.place),
        prompt.frame.routine.title,
        prompt.rank,
        bool(sent) or (prompt.is_request and bool(prompt.call)),
        sent.provider if sent else prompt.provider,
        model_of(prompt),
        sent.call if sent else prompt.call,
        spot_of(sent.step.place) if sent else None,
        parts,
        sorted(texts),
        prompt.is_declared_stable,
        prompt.doubt is not None and prompt.doubt.kind == Evidence.NOT_IN_PREFIX,
    )


def _is_wording(text: str) -> bool:
    return len(text) >= _LEAST_WORDING and not (text.isascii() and text.isidentifier())


def _is_turn(block: Block, parts: list[RatedPart]) -> bool:
    """A message that is kept as it was sent, or that was not read."""
    return block.tier == "messages" and (block.item.is_kept or not parts)


def _part(prompt: RequestTemplate, part: RatedPart, cached: bool) -> PartSummary:
    steps = part.flow.steps if part.flow else part.trail.steps() if part.trail else []
    if part.rate == "fixed":
        label = " ".join(part.text[: 4 * _LABEL_WIDTH].split())[:_LABEL_WIDTH]
        return PartSummary(
            part.block.tier, "fixed", spot_of((steps or [prompt.step])[0].place), label, cached, part.size
        )
    later = part.flow.text_steps if part.flow else steps
    at = where_worded(later) or next(iter(later), prompt.step)
    label = first_name([*([at] if has_flag(later, WRITTEN) else []), *steps[:3], at])
    trace = [(spot_of(step.place), step.note or "goes into the prompt here" * (step is at)) for step in steps]
    trace = [(spot, note or "comes from here") for at, (spot, note) in enumerate(trace) if note or not at]
    label = f"if {label}" if at.flags & KEY and at.flags & ENTRY else label
    tokens = part.tokens_behind or None if cached else None
    is_guess = part.flow and confidence_of(step.doubt.kind for step in steps if step.doubt) == "low"
    reason = part.text or ("a guess, so it may change less often" if is_guess else "")
    return PartSummary(part.block.tier, part.rate, spot_of(at.place), label, cached, 0, reason, tokens, trace=trace)


def _unread_message(prompt: RequestTemplate, block: Block, cached: bool) -> PartSummary:
    """A history that only grows is stable within its conversation."""
    is_history = block.is_history or block.item.is_kept
    label = "history" if is_history else f"a new {block.role or 'user'} message"
    spot = spot_of((block.item.step or prompt.step).place)
    return PartSummary("messages", "session" if is_history else "turn", spot, label, cached and is_history)


def _add(parts: list[PartSummary], seen: set[object], new: PartSummary) -> None:
    """Fixed text from one function is one part, and so is what one expression brings in by several ways."""
    last = parts[-1] if parts and not parts[-1].has_breakpoint and parts[-1].tier == new.tier else None
    if new.rate != "fixed":
        is_known = (key := (new.spot, new.rate, new.tier)) in seen
        seen.add(key)
        parts += [] if is_known or (last and last.label == new.label == "history") else [new]
    elif (
        last
        and last.rate == "fixed"
        and (
            min(len(new.label), len(last.label)) < _LEAST_WORDING
            or _is_same_function(last.spot, new.spot)
            or new.tier == "tools"
        )
    ):
        last.size += new.size
        if len(last.label) < _LEAST_WORDING <= len(new.label):
            last.label, last.spot = new.label, new.spot
    elif new.label:
        parts.append(new)


def _is_same_function(first: Spot, second: Spot) -> bool:
    return (first.path, first.unit) == (second.path, second.unit)
