"""What a rule is, and what it raises."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from textwrap import dedent

from prefixlint.core.findings import RuleHelp, Severity

from ..analysis import Analysis
from ..index.trails import ENTRY, ITERATED, JOINED, KEY, ONCE, SERIALISED, STORED, Doubt, Step, first_with, where_worded
from ..ir.nodes import CONSTRUCTOR
from ..rates.doubts import held_as_session
from ..rates.positions import PlacedFlow
from ..requests.layout import MODELLED

TIER_NAMES = {"tools": "the tool definitions", "system": "the system prompt", "messages": "a replayed message"}


_SUBJECTS = {
    **dict.fromkeys(("user", "profile", "identity"), "the user or the session"),
    "input": "a parameter of the request",
    "message": "the user's message",
    "reply": "what the model answered",
    "history": "the history",
    "turn": "the turn",
    **dict.fromkeys(("state", "retrieved"), "changing state"),
    "time": "the clock",
    "random": "a random value",
}


@dataclass
class Candidate:
    """A finding before its evidence is weighed and its places become lines."""

    severity: Severity
    message: str
    at: Step
    """Where the fix belongs."""
    trace: list[Step] = field(default_factory=list)
    help: str = ""
    """In place of the rule's own."""
    is_fixable: bool = False
    doubts: list[Doubt] = field(default_factory=list)
    placed: PlacedFlow | None = None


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
    check: Callable[[Analysis], Iterable[Candidate]]

    @property
    def explanation(self) -> RuleHelp:
        bad, good = (f"```python\n{dedent(code).strip()}\n```" for code in (self.bad, self.good))
        remedy = f"{self.help[0].upper()}{self.help[1:]}."
        parts = (self.why, "Raises this rule:", bad, remedy, good, f"Only a note, or silent: {self.quiet_when}")
        return RuleHelp(self.summary, "\n\n".join(parts))


def is_once(placed: PlacedFlow) -> bool:
    """Whether the value is made once for the process or the conversation, not for each request."""
    prompt, flags = placed.prompt, placed.flow.trail.flags
    routine = prompt.frame.routine
    runs_once = routine.function.kind == "statement" or routine.name == CONSTRUCTOR
    is_set_up = runs_once and not prompt.loops and not prompt.has_callback
    is_kept_id = bool(flags & STORED) and held_as_session(prompt.frame.walk.models, placed.flow) is not None
    return bool(flags & ONCE) or is_set_up or prompt.per_session or is_kept_id


def conditions_in(analysis: Analysis, tier: str) -> Iterator[tuple[PlacedFlow, str]]:
    """The conditions that differ between requests, each with what it tests."""
    for placed in analysis.in_prefix("condition"):
        root, prompt = placed.flow.root, placed.prompt
        if placed.tier != tier or root.kind not in _SUBJECTS or (root.kind == "turn" and not prompt.is_turn_of(root)):
            continue
        is_own_call = root.cause is None or (prompt.is_request and prompt.rank == MODELLED)
        if root.kind != "input" or (
            is_own_call and not placed.flow.trail.flags & STORED and _is_tested_directly(placed)
        ):
            yield placed, _SUBJECTS[root.kind]


def _is_tested_directly(placed: PlacedFlow) -> bool:
    """Nearly everything in a web service is looked up by some parameter of its request."""
    return sum(bool(step.flags & KEY) for step in placed.flow.steps) == 1


def candidate_of(placed: PlacedFlow, severity: Severity, message: str, *, at_iteration: bool = False) -> Candidate:
    """`{tier}` in the message stands for the part of the prompt."""
    tier = TIER_NAMES.get(placed.tier, "the prompt cache key")
    at = _place_to_mend(placed, at_iteration)
    message = message.replace("{tier}", tier)
    if placed.prompt.is_hoisted:
        message += ", as an adapter moves every system message to the front"
    trace = [*trace_of(placed.flow.steps, at), placed.prompt.step.flagged(0, f"and reaches {tier} here")]
    return Candidate(severity, message, at, trace, doubts=list(placed.doubts), placed=placed)


def trace_of(steps: list[Step], at: Step) -> list[Step]:
    """A value goes into one text after another, and only the first of those is worth a line."""
    entry = first_with(steps, ENTRY)
    for step in (at, entry):
        if step and not step.note and step.flags & (ENTRY | JOINED):
            step.note = "goes into the prompt here"
    return steps


def _place_to_mend(placed: PlacedFlow, at_iteration: bool) -> Step:
    flow = placed.flow
    steps, worded = flow.text_steps, where_worded(flow.text_steps)
    if at_iteration and (iteration := first_with(steps, ITERATED)):
        return iteration
    if placed.prompt.rebuilds_history or (
        placed.tier == "tools" and flow.kind in ("random", "retrieved") and not worded
    ):
        return steps[0]
    noted = (step for step in reversed(flow.steps) if step.note)
    return worded or first_with(steps, SERIALISED) or next(noted, placed.prompt.step)
