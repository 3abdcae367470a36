from collections.abc import Iterator

from ..analysis import Analysis
from .rule import Candidate, Rule, candidate_of


def check(analysis: Analysis) -> Iterator[Candidate]:
    for placed in analysis.in_prefix("json"):
        if placed.tier != "messages":  # replayed tool arguments must keep the order that the model wrote
            message = "a mapping from outside is serialised into {tier} with its keys in whatever order they came"
            candidate = candidate_of(placed, "warning", message, at_iteration=True)
            candidate.is_fixable = True
            yield candidate


RULE = Rule(
    id="unsorted-json",
    summary="A mapping from a database, the network or an unknown call is serialised into the prefix unsorted",
    why="A dict keeps the order in which it was filled. When a database or a service fills it, equal data can come "
    "back in another order, and its JSON is then another prefix.",
    help="serialise it with sorted keys",
    quiet_when="a literal, a class, a schema or a file fixes the order.",
    bad="""
        import json
        import requests

        def reply(client, history):
            catalogue = requests.get("https://shop.example/catalogue").json()
            instructions = f"You sell these: {json.dumps(catalogue)}"
            return client.responses.create(model="gpt-5.5", instructions=instructions, input=history)
    """,
    good="""
        import json
        import requests

        def reply(client, history):
            catalogue = requests.get("https://shop.example/catalogue").json()
            instructions = f"You sell these: {json.dumps(catalogue, sort_keys=True)}"
            return client.responses.create(model="gpt-5.5", instructions=instructions, input=history)
    """,
    check=check,
)
