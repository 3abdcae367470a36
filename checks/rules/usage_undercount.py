import re
from collections.abc import Iterator
from posixpath import dirname

from ..analysis import Analysis
from ..evaluate.frames import Frame
from ..evaluate.values import Unknown, atoms
from ..index.project import Routine
from ..index.syntax import constant, keyword, last_name, spelling
from ..ir.nodes import CALLS, IN_PLACE, NONE, Node
from ..requests import seeds
from ..requests.layout import MARKER_WORDS
from .rule import Candidate, Rule

_READS_CACHE_COUNTERS = re.compile(rb"(?i)cache_?(read|creation|write)")
_SENDS = ("messages.create", "messages.stream", "messages.parse", ".converse", ".converse_stream")
_INPUT_COUNT = ("input_tokens", "inputTokens")
_WHOLE_PROMPT = ("prompt_tokens", "promptTokens", *_INPUT_COUNT)
_INCLUSIVE_LIBRARIES = {"openai", "agents", "litellm", "pydantic_ai"}
_EXCLUSIVE_REPLY = re.compile(r"messages\.(create|stream|parse)\(\)|converse(_stream)?\(\)")
"""Replies whose input count leaves out cached tokens. OpenAI's field of the same name includes them."""


def check(analysis: Analysis) -> Iterator[Candidate]:
    frame, routine = analysis.frame, analysis.frame.routine
    if seeds.USAGE not in analysis.topics or routine.file.mentions_any(_READS_CACHE_COUNTERS) or not _may_cache(frame):
        return
    for index, node in enumerate(routine.nodes):
        usage = _read_from(routine, node)
        if usage != NONE and _is_added_up(routine, index) and _is_exclusive(frame, usage):
            at = routine.step(node, "this leaves out the tokens that were written to or read from the cache")
            yield Candidate("warning", "the uncached input count is added up as if it were the whole prompt", at, [at])


def _may_cache(frame: Frame) -> bool:
    """A file that sends its own requests is one provider's adapter, and another's breakpoints do not reach it."""
    file = frame.routine.file
    marking = {other.path for word in MARKER_WORDS for other in frame.walk.project.mentioning(word, file)}
    project = frame.walk.project
    units = (unit for name in _SENDS for unit in file.units_referring(CALLS, name.rpartition(".")[2]))
    routines = (routine for unit in units for routine in project.routines(file, unit))
    if not any(spelling(routine, call).endswith(_SENDS) for routine in routines for call in routine.calls):
        return bool(marking)
    modules = {name for module, member in file.outline.imports.values() for name in (module, f"{module}.{member}")}
    imported = {found.path for name in modules if (found := project.module(file, name))}
    return any(dirname(path) == dirname(file.path) or path in imported for path in marking)


def _read_from(routine: Routine, node: Node) -> int:
    """The object whose input count the node reads, if it does."""
    if node.op == "get":
        return node.args[0] if node.value in _INPUT_COUNT else NONE
    if node.op != "call" or not any(constant(routine, given) in _INPUT_COUNT for given in node.args[1:3]):
        return NONE
    callee = routine.nodes[node.args[0]]
    return callee.args[0] if callee.op == "get" else node.args[1] if callee.value == "getattr" else NONE


def _is_added_up(routine: Routine, index: int) -> bool:
    pending = [index]
    for current in pending:
        for user_index in routine.users.get(current, ()):
            user = routine.nodes[user_index]
            if user.op == "operator" and user.value in ("+", "*") and (IN_PLACE in user.names or len(user.args) > 1):
                return True
            if user.op == "call" and last_name(routine, user.args[0]) == "sum":
                return True
            if _is_reported(routine, user, current):
                return True
            is_passed_on = user.op == "operator" and user.value in ("or", "same", "/")
            if (is_passed_on or user.op in ("bind", "list", "looped")) and user_index not in pending:
                pending.append(user_index)
    return False


def _is_reported(routine: Routine, user: Node, count: int) -> bool:
    """It becomes the prompt's size in the project's own record of usage."""
    is_record = user.op == "record" or (user.op == "call" and "usage" in last_name(routine, user.args[0]).lower())
    return is_record and any(keyword(user, name) == count for name in _WHOLE_PROMPT)


def _is_exclusive(frame: Frame, usage: int) -> bool:
    if spelling(frame.routine, usage).endswith(".message.usage") and "message_start" in frame.routine.words:
        return True  # the first event of Anthropic's stream
    if "converse_stream" in frame.routine.words:
        return True
    libraries = {module.partition(".")[0] for module, _ in frame.routine.file.outline.imports.values()}
    if "anthropic" in libraries and libraries.isdisjoint(_INCLUSIVE_LIBRARIES):
        return True
    return any(_EXCLUSIVE_REPLY.search(atom.name) for atom in atoms(frame[usage], Unknown))


RULE = Rule(
    id="usage-undercount",
    summary="Anthropic's or Bedrock's input count is added up as the whole prompt though caching is on",
    why="On these two providers `input_tokens` counts only what follows the last breakpoint. With caching on it is a "
    "small part of the prompt, so budgets and cost reports built on it are far too low.",
    help="add the cache write and cache read counters too",
    quiet_when="the file reads the cache counters too, no request sets a breakpoint, or another provider replies.",
    bad="""
        def prompt_size(client, history):
            reply = client.messages.create(
                model="claude-sonnet-5", max_tokens=500, messages=history, cache_control={"type": "ephemeral"}
            )
            return reply.usage.input_tokens + reply.usage.output_tokens
    """,
    good="""
        def prompt_size(client, history):
            reply = client.messages.create(
                model="claude-sonnet-5", max_tokens=500, messages=history, cache_control={"type": "ephemeral"}
            )
            usage = reply.usage
            cached = (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
            return usage.input_tokens + cached + usage.output_tokens
    """,
    check=check,
)
