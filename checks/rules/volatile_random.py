from collections.abc import Iterator

from ..analysis import Analysis
from ..index.trails import ONCE, STORED
from .rule import Candidate, Rule, candidate_of, is_once

_KEPT = STORED | ONCE


def check(analysis: Analysis) -> Iterator[Candidate]:
    for placed in analysis.in_prefix("random"):
        if is_once(placed):
            yield candidate_of(placed, "warning", "a value that is new in each run makes {tier} differ between runs")
        else:
            yield candidate_of(placed, "error", "a fresh value changes {tier} each time that it is built")
    for placed in analysis.in_cache_key("random"):
        # An id that is kept for the session or the process is just what a cache key should be.
        if not placed.flow.trail.flags & _KEPT:
            candidate = candidate_of(placed, "error", "a fresh prompt cache key sends each request to an empty cache")
            candidate.help = "use a key that requests with the same prefix share, such as the session's id"
            if not placed.prompt.is_made_before_loop(placed.flow.source.step):
                yield candidate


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
