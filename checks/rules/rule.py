"""What a rule is, and what it raises."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from textwrap import dedent

from prefixlint.core.findings import RuleHelp, Severity

from ..analysis import Analysis
from ..flow.ir import CONSTRUCTOR
from ..flow.trails import ITERATED, JOINED, ONCE, SERIALISED, STORED, Step
from ..prompts.doubts import is_session_id
from ..prompts.exposures import Exposure

TIER_NAMES = {"tools": "the tool definitions", "system": "the system prompt", "messages": "a replayed message"}


@dataclass
class Alarm:
    """A finding before its places become lines."""

    severity: Severity
    message: str
    at: Step
    """Where the fix belongs."""
    trace: list[Step] = field(default_factory=list)
    help: str = ""
    """In place of the rule's own."""
    is_fixable: bool = False
    exposure: Exposure | None = None


@dataclass(frozen=True)
class Rule:
    id: str
    summary: str
    why: str
    help: str
    quiet_when: str
    bad: str
    """An example that raises this rule; `good` is the same code, mended. Both run as tests."""
    good: str
    check: Callable[[Analysis], Iterable[Alarm]]

    @property
    def explanation(self) -> RuleHelp:
        bad, good = (f"```python\n{dedent(code).strip()}\n```" for code in (self.bad, self.good))
        remedy = f"{self.help[0].upper()}{self.help[1:]}."
        parts = (self.why, "Raises this rule:", bad, remedy, good, f"Only a note, or silent: {self.quiet_when}")
        return RuleHelp(self.summary, "\n\n".join(parts))


def is_once(exposure: Exposure) -> bool:
    """Whether the value is made once for the process or the conversation, not for each request."""
    prompt = exposure.prompt
    routine = prompt.frame.routine
    runs_once = routine.function.kind == "statement" or routine.name == CONSTRUCTOR
    is_set_up = runs_once and not prompt.loops and not prompt.has_callback
    trail = exposure.flow.trail
    is_kept_id = bool(trail.flags & STORED) and is_session_id(prompt.frame.walk.models, trail.steps())
    return bool(trail.flags & ONCE) or is_set_up or prompt.per_session or is_kept_id


def fetched_per_turn(analysis: Analysis) -> list[Exposure]:
    """Where the walk saw the very condition that picks it, that is the finding."""
    explained = {id(each.prompt) for each in analysis.exposed("condition") if each.flow.taint.cause.kind == "message"}
    return [each for each in analysis.exposed("retrieved") if not is_once(each) and id(each.prompt) not in explained]


def alarm_of(exposure: Exposure, severity: Severity, message: str, *, at_iteration: bool = False) -> Alarm:
    """`{tier}` in the message stands for the part of the prompt."""
    trail, tier = exposure.flow.trail, TIER_NAMES.get(exposure.tier, "the prompt cache key")
    steps = trail.steps()
    iteration = next((step for step in steps if step.flags & ITERATED), None) if at_iteration else None
    joined = next((step for step in steps if step.flags & JOINED), None)
    is_converted = exposure.tier == "messages" and not exposure.prompt.blocks
    has_no_wording = exposure.kind in ("random", "retrieved") and not (trail.entry or joined)
    invented = steps[0] if is_converted or (exposure.tier == "tools" and has_no_wording) else None
    is_in_same_function = joined and trail.entry and joined.place[:2] == trail.entry.place[:2]
    entry = next(step for step in steps if step in (joined, trail.entry)) if is_in_same_function else trail.entry
    serialised = next((step for step in steps if step.flags & SERIALISED), None)
    at = iteration or invented or entry or joined or serialised or next(step for step in reversed(steps) if step.note)
    trace = [*steps, exposure.prompt.step.flagged(0, f"and reaches {tier} here")]
    message = message.replace("{tier}", tier)
    if exposure.prompt.is_hoisted:
        message += ", as an adapter moves every system message to the front"
    if exposure.doubt:
        return Alarm("note", f"{message} ({exposure.doubt})", at, trace, exposure=exposure)
    return Alarm(severity, message, at, trace, exposure=exposure)
