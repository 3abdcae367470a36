from collections.abc import Iterator
from math import inf

from ..analysis import Analysis
from ..evaluate.values import Taint
from ..evidence import Evidence
from ..history.accumulation import accumulating_markings
from ..history.breakpoint_counts import too_many_markings
from ..history.marking_loops import unbounded_markings
from ..history.passing import is_left_out
from ..requests import seeds
from ..requests.breakpoints import OPT_IN_PROVIDERS, may_hide_markers
from ..requests.layout import Block, RequestTemplate
from ..requests.parts import parts_of
from .rule import Candidate, Rule


def check(analysis: Analysis) -> Iterator[Candidate]:
    limit = analysis.providers.max_breakpoints
    frame = analysis.frame
    if seeds.MARKERS in analysis.topics:
        by_loop = {steps[-1].place: steps for steps in reversed(list(unbounded_markings(frame, limit)))}
        for steps in by_loop.values():
            message = f"a loop sets a breakpoint with no test of position, and a request with over {limit} is refused"
            yield Candidate("error", message, steps[-2], steps, "mark only the last element")
        for steps in accumulating_markings(frame):
            message = f"each turn leaves one more breakpoint in the history, and a request with over {limit} is refused"
            yield Candidate("error", message, steps[0], steps, "mark a copy for each request, or remove the old ones")
        is_counted = any(len(prompt.marked) > limit for prompt in analysis.requests)
        if not is_counted and (steps := too_many_markings(frame, limit)):
            message = f"this function can set {len(steps)} breakpoints, and a request with over {limit} is refused"
            doubt = steps[-1].doubting(
                Evidence.PARTIAL_TEMPLATE, "the breakpoints up to {at} were counted, not laid out"
            )
            yield Candidate(
                "error",
                message,
                steps[-1],
                steps,
                f"keep the {limit} that end the longest stable parts",
                doubts=[doubt],
            )
    for prompt in analysis.requests:
        is_rationed = all(block.marker.is_rationed for block in prompt.blocks if block.marker)
        if prompt.provider in OPT_IN_PROVIDERS or (len(prompt.marked) > 1 and is_rationed):
            yield from _in_request(prompt, limit)


def _in_request(prompt: RequestTemplate, limit: int) -> Iterator[Candidate]:
    marked = [prompt.blocks[index] for index in prompt.marked]
    certain = [block for block in marked if block.marker and block.marker.is_certain and not block.item.is_optional]
    count = sum(block.item.repeats for block in certain if block.item.repeats != inf) + prompt.marks_last_block
    if count > limit:
        message = f"this request has {count:.0f} breakpoints, and one with over {limit} is refused"
        yield _candidate(prompt, certain[-1], message, f"keep the {limit} that end the longest stable parts")
    lifetimes = [block.marker and block.marker.ttl for block in certain]
    if "5m" in lifetimes and "1h" in lifetimes[lifetimes.index("5m") :]:
        late = certain[lifetimes.index("1h", lifetimes.index("5m"))]
        yield _candidate(
            prompt, late, "a 1h breakpoint follows a 5m one, so the request is refused", "put every 1h breakpoint first"
        )
    for block in certain:
        if block.type in ("thinking", "redacted_thinking") or (block.type == "text" and block.content.size == 0):
            yield _candidate(
                prompt, block, "a thinking block or empty text cannot hold a breakpoint", "mark the block before it"
            )
        elif block.is_misplaced_marker and prompt.provider == "anthropic":
            yield _candidate(
                prompt,
                block,
                "a breakpoint on the message itself cannot be sent",
                "put it on the message's last content block",
            )
    is_sole = (
        marked == certain
        and len(marked if not prompt.has_turns else [each for each in marked if each.tier == "messages"]) == 1
    )
    if is_sole and _is_never_read(prompt, marked[-1]):
        message = "the last breakpoint ends text that is never sent again, so it is written and never read"
        candidate = _candidate(prompt, marked[-1], message, "move it to the end of the part that requests share")
        candidate.severity = "warning"
        yield candidate


def _is_never_read(prompt: RequestTemplate, block: Block) -> bool:
    sources = (part.atom for part in parts_of(prompt.frame.walk, block.content.value))
    differs = any(isinstance(atom, Taint) and atom.kind in ("message", "time", "random") for atom in sources)
    return (
        (is_left_out(prompt, block) if prompt.has_turns else differs and not prompt.loops)
        and block is prompt.blocks[-1]
        and block.tier == "messages"
        and not may_hide_markers(prompt)
    )


def _candidate(prompt: RequestTemplate, block: Block, message: str, remedy: str) -> Candidate:
    at = ((block.marker and block.marker.step) or prompt.step).flagged(0, "the breakpoint is set here")
    return Candidate("error", message, at, [at, prompt.step.flagged(0, "and the request is sent here")], remedy)


RULE = Rule(
    id="breakpoint-misuse",
    summary="Breakpoints that get a request refused, or that can never be read",
    why="A request may hold four breakpoints, with every one-hour breakpoint before any five-minute one, and none on "
    "a thinking block or empty text. A sole breakpoint after text that differs each time pays for a write on every "
    "request and is never read.",
    help="mark the end of each stable part and the newest message, and nothing else",
    quiet_when="the loop tests a position or a count, runs over a short slice, or copies each element's own marker.",
    bad="""
        def mark(messages):
            for message in messages:
                message["content"][-1]["cache_control"] = {"type": "ephemeral"}
    """,
    good="""
        def mark(messages):
            for message in messages[-2:]:
                message["content"][-1]["cache_control"] = {"type": "ephemeral"}
    """,
    check=check,
)
