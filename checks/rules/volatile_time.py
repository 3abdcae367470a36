from collections.abc import Iterator

from ..analysis import Analysis
from .rule import Candidate, Rule, candidate_of, is_once


def check(analysis: Analysis) -> Iterator[Candidate]:
    for placed in analysis.in_prefix("time"):
        if is_once(placed):
            yield candidate_of(
                placed, "warning", "a clock that is read at set-up changes {tier} each time that set-up runs"
            )
        else:
            yield candidate_of(placed, "error", "the clock changes {tier} each time that it is built")
    for placed in analysis.in_cache_key("time"):
        if not is_once(placed):
            yield candidate_of(placed, "error", "the clock gives each request its own prompt cache key")
    for placed in analysis.in_prefix("date"):
        yield candidate_of(placed, "note", "the date changes {tier} at most once a day")


RULE = Rule(
    id="volatile-time",
    summary="A clock finer than a day reaches the cached prefix",
    why="A cache entry matches only an identical prefix. A time in the tools or the system prompt makes a new prefix "
    "whenever it ticks, and the whole conversation behind it is processed and billed again.",
    help="move the time into the newest user message, or cut it down to the date",
    quiet_when="a date alone is a note, and a clock read once at import is a warning. A clock in the newest message, "
    "in a tool's result or after the last breakpoint of a one-shot call is fine.",
    bad="""
        from datetime import datetime

        def reply(client, history, question):
            system = {"role": "system", "content": f"You book meetings. It is {datetime.now()}."}
            newest = {"role": "user", "content": question}
            return client.chat.completions.create(model="gpt-5.5", messages=[system, *history, newest])
    """,
    good="""
        from datetime import datetime

        def reply(client, history, question):
            system = {"role": "system", "content": "You book meetings."}
            newest = {"role": "user", "content": f"It is {datetime.now()}. {question}"}
            return client.chat.completions.create(model="gpt-5.5", messages=[system, *history, newest])
    """,
    check=check,
)
