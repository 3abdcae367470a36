from collections.abc import Iterator
from itertools import pairwise

from ..analysis import Analysis
from ..evaluate import sequences
from ..evaluate.values import Choice, Seq, Unknown, atoms, constant_text, has, shapes
from ..index.syntax import guards
from ..rates.conditions import decided_by
from ..rates.doubts import doubts_about
from ..requests.breakpoints import caches_nothing
from ..requests.layout import MODELLED, RequestTemplate
from .rule import Candidate, Rule


def check(analysis: Analysis) -> Iterator[Candidate]:
    requests = [prompt for prompt in analysis.requests if prompt.rank == MODELLED and not caches_nothing(prompt)]
    for prompt in analysis.prompts:
        if prompt.rank != MODELLED or caches_nothing(prompt):
            continue
        if prompt.is_conversation or any(block.is_history for block in prompt.blocks):
            yield from _picked_per_turn(analysis, prompt)
    for earlier, later in pairwise(requests):
        if earlier.frame is later.frame and _continues(analysis, earlier, later):
            models = [constant_text(prompt.read_model()) for prompt in (earlier, later)]
            if None not in models and models[0] != models[1]:
                trace = [
                    earlier.step.flagged(0, f"the conversation runs on {models[0]}"),
                    later.step.flagged(0, f"and goes on with {models[1]} here"),
                ]
                yield Candidate(
                    "warning", "one conversation is sent to two models, which share no cache", later.step, trace
                )


def _picked_per_turn(analysis: Analysis, prompt: RequestTemplate) -> Iterator[Candidate]:
    for choice in atoms(prompt.read_model() + prompt.read_settings(), Choice):
        first, second = ({getattr(atom, "value", atom) for atom, _ in shapes(side)} for side in choice.sides)
        is_known = all(shapes(side) and not has(side, Unknown) for side in choice.sides)
        for flow in decided_by(choice).flows if first != second and is_known else ():
            if flow.root.kind in ("message", "state", "random") or prompt.is_turn_of(flow.root):
                trace = [*flow.steps, prompt.step.flagged(0, "and picks the model of this request")]
                message = "the model or its settings can change between turns, which loses the cache"
                doubts = doubts_about(flow, "model", prompt)
                yield Candidate("warning", message, choice.step, trace, doubts=doubts)


def _continues(analysis: Analysis, earlier: RequestTemplate, later: RequestTemplate) -> bool:
    """The later request replays the earlier one's messages, and is neither its alternative nor its fallback."""
    routine = earlier.frame.routine
    around = [[guard for _, guard in guards(routine, routine.nodes[prompt.node])] for prompt in (earlier, later)]
    if any(guard.value == "except" for guard in around[1]):
        return False
    if any(one.args == other.args and one.value != other.value for one in around[0] for other in around[1]):
        return False
    first, second = (
        [item.key for item in sequences.listing(analysis.walk, prompt.history).items] for prompt in (earlier, later)
    )
    return bool(first) and has(later.history, Seq) and len(second) > len(first) and second[: len(first)] == first


RULE = Rule(
    id="model-switch",
    summary="The model changes inside one conversation",
    why="Each model has a cache of its own. Sending one turn to a cheaper model writes the whole conversation again "
    "there, which often costs more than it saves.",
    help="keep one model for the conversation, and give a cheaper one a separate, short sub-task",
    quiet_when="the other model gets a separate sub-task, or is a fallback after an error.",
    bad="""
        def reply(client, history, question):
            model = "gpt-5.4-mini" if len(question) < 80 else "gpt-5.5"
            return client.responses.create(model=model, input=[*history, {"role": "user", "content": question}])
    """,
    good="""
        def reply(client, history, question):
            return client.responses.create(model="gpt-5.5", input=[*history, {"role": "user", "content": question}])
    """,
    check=check,
)
