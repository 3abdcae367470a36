from collections.abc import Iterator

from ..analysis import Analysis
from ..index.syntax import first_name
from ..index.trails import ENTRY, JOINED, first_with
from ..rates.parts import RatedPart
from ..requests.layout import RequestTemplate
from .rule import Candidate, Rule, trace_of

_HAS_OWN_RULE = ("time", "random", "order", "key-order", "json", "identity", "user", "state", "message", "reply")


def check(analysis: Analysis) -> Iterator[Candidate]:
    for prompt, parts in analysis.rated:
        for part in parts if prompt.is_declared_stable else ():
            if part.rate not in ("fixed", "day") and not _has_own_rule(part):
                yield _candidate(prompt, part)


def _has_own_rule(part: RatedPart) -> bool:
    if part.flow and part.flow.kind == "condition":
        return part.flow.root.kind not in ("input", "turn")
    return part.flow is not None and part.flow.kind in (*_HAS_OWN_RULE, "retrieved")


def _candidate(prompt: RequestTemplate, part: RatedPart) -> Candidate:
    steps = part.trail.steps() if part.trail else []
    at = first_with(part.flow.text_steps if part.flow else steps, ENTRY | JOINED) or next(iter(steps), prompt.step)
    start = steps[0].flagged(0, steps[0].note or "it comes from here") if steps else at
    cause = part.text or ("it could not be followed" if part.rate == "unknown" else f"its rate is `{part.rate}`")
    subject = f"`{name}` in" if (name := first_name([*steps[:3], at])) else "a part of"
    trace = [start, *trace_of(steps, at), prompt.step.flagged(0, "and is declared stable here")]
    return Candidate("warning", f"{subject} a stable prompt is not proved to be fixed: {cause}", at, trace)


RULE = Rule(
    id="unproven-part",
    summary="Text that is declared stable has a part that is not proved to be fixed",
    why="`# prefixlint: stable` above a function or an assignment declares that its result is cached prefix text or a "
    "tool list. The burden of proof then turns round: a database read, a call that could not be resolved or a "
    "parameter with no caller may change at any time, so each one fails until you move it or vouch for it.",
    help="move the part after the cached prefix, or vouch for it with `# prefixlint: ignore[unproven-part] -- reason`",
    quiet_when="the code has no `stable` comment. `prefixlint prompts` shows the unknown parts there.",
    bad="""
        # prefixlint: stable
        def instructions(store):
            return f"You are a support agent. Today's offers: {store.load_offers()}"
    """,
    good="""
        # prefixlint: stable
        def instructions():
            return "You are a support agent. Call `list_offers` for today's offers."
    """,
    check=check,
)
