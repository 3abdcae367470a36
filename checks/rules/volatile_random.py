from collections.abc import Iterator

from ..analysis import Analysis
from ..flow.trails import ONCE, STORED
from ..prompts.converters import regenerated
from .rule import Alarm, Rule, alarm_of, is_once

_KEPT = STORED | ONCE


def check(analysis: Analysis) -> Iterator[Alarm]:
    for exposure in (*analysis.exposed("random"), *regenerated(analysis, "random")):
        if is_once(exposure):
            yield alarm_of(exposure, "warning", "a value that is new in each run makes {tier} differ between runs")
        else:
            yield alarm_of(exposure, "error", "a fresh value changes {tier} each time that it is built")
    for exposure in analysis.exposures:
        # An id that is kept for the session or the process is just what a cache key should be.
        if exposure.tier == "cache key" and exposure.kind == "random" and not exposure.flow.trail.flags & _KEPT:
            alarm = alarm_of(exposure, "error", "a fresh prompt cache key sends each request to an empty cache")
            alarm.help = "use a key that requests with the same prefix share, such as the session's id"
            if not exposure.prompt.is_made_before_loop(exposure.flow):
                yield alarm


RULE = Rule(
    id="volatile-random",
    summary="A UUID, random value, process id or object address reaches the cached prefix",
    why="A value that is new each time makes a prefix that no earlier request wrote. The same holds for code that "
    "invents ids while it converts the history, and for a `prompt_cache_key` that is new on each request.",
    help="derive the value from the content, or send it in the newest message or the request's metadata",
    quiet_when="the generator is seeded, the value is a hash of content, or a cache key is kept for a whole session.",
    bad="""
        import uuid

        def reply(client, history):
            instructions = f"You review contracts. Trace: {uuid.uuid4()}"
            return client.responses.create(model="gpt-5.5", instructions=instructions, input=history)
    """,
    good="""
        import uuid

        def reply(client, history):
            trace = {"trace": str(uuid.uuid4())}
            return client.responses.create(
                model="gpt-5.5", instructions="You review contracts.", input=history, metadata=trace
            )
    """,
    check=check,
)
