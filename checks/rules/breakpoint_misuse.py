from collections.abc import Iterator
from math import inf

from ..analysis import Analysis
from ..prompts import seeds
from ..prompts.exposures import OPT_IN_PROVIDERS, may_hide_markers
from ..prompts.layout import Block, Prompt
from ..prompts.lingering import lingering_markings
from ..prompts.marking import unbounded_markings
from .rule import Alarm, Rule


def check(analysis: Analysis) -> Iterator[Alarm]:
    limit = analysis.providers.max_breakpoints
    for frame in analysis.frames(seeds.MARKERS):
        for steps in unbounded_markings(frame, limit):
            message = f"a loop sets a breakpoint with no test of position, and a request with over {limit} is refused"
            yield Alarm("error", message, steps[-2], steps, "mark only the last element")
        for steps in lingering_markings(frame):
            message = f"each turn leaves one more breakpoint in the history, and a request with over {limit} is refused"
            yield Alarm("error", message, steps[0], steps, "mark a copy for each request, or remove the old ones")
    for prompt in analysis.requests:
        if prompt.provider in OPT_IN_PROVIDERS or len(prompt.marked) > 1:
            yield from _in_request(prompt, limit)


def _in_request(prompt: Prompt, limit: int) -> Iterator[Alarm]:
    marked = [prompt.blocks[index] for index in prompt.marked]
    certain = [block for block in marked if block.marker and block.marker.is_certain and not block.item.is_optional]
    count = sum(block.item.repeats for block in certain if block.item.repeats != inf) + prompt.marks_last_block
    if count > limit:
        message = f"this request has {count:.0f} breakpoints, and one with over {limit} is refused"
        yield _alarm(prompt, certain[-1], message, f"keep the {limit} that end the longest stable parts")
    lifetimes = [block.marker and block.marker.ttl for block in certain]
    if "5m" in lifetimes and "1h" in lifetimes[lifetimes.index("5m") :]:
        late = certain[lifetimes.index("1h", lifetimes.index("5m"))]
        yield _alarm(
            prompt, late, "a 1h breakpoint follows a 5m one, so the request is refused", "put every 1h breakpoint first"
        )
    for block in certain:
        if block.type in ("thinking", "redacted_thinking") or (block.type == "text" and block.rendering.size == 0):
            yield _alarm(
                prompt, block, "a thinking block or empty text cannot hold a breakpoint", "mark the block before it"
            )
        elif block.is_misplaced_marker and prompt.provider == "anthropic":
            yield _alarm(
                prompt,
                block,
                "a breakpoint on the message itself cannot be sent",
                "put it on the message's last content block",
            )
    if len(marked) == 1 and marked == certain and _is_never_read(prompt, marked[0]):
        message = "the only breakpoint ends a question that differs each time, so it is written and never read"
        alarm = _alarm(prompt, marked[0], message, "move it to the end of the part that requests share")
        alarm.severity = "warning"
        yield alarm


def _is_never_read(prompt: Prompt, block: Block) -> bool:
    differs = any(flow.taint.kind in ("message", "time", "random") and flow.is_proven for flow in block.rendering.flows)
    return (
        not (prompt.has_turns or prompt.loops)
        and differs
        and block is prompt.blocks[-1]
        and block.tier == "messages"
        and not may_hide_markers(prompt)
    )


def _alarm(prompt: Prompt, block: Block, message: str, remedy: str) -> Alarm:
    at = ((block.marker and block.marker.step) or prompt.step).flagged(0, "the breakpoint is set here")
    return Alarm("error", message, at, [at, prompt.step.flagged(0, "and the request is sent here")], remedy)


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
