"""Sinks in the project's own terms, for the many prompts that never reach an SDK call that can be resolved."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from ..evaluate import callers, classes, sequences
from ..evaluate.frames import Frame
from ..evaluate.values import UNKNOWN, Func, Rec, Seq, Value, has, ready, taints_of, union
from ..evaluate.walk import FOR_TEXT, Walk, resolved
from ..index.project import Routine
from ..index.syntax import constant, keyword, last_name, loops, spelling, taker, unwrap
from ..ir.nodes import CONSTRUCTOR, NONE, Node
from ..stdlib.schemas import with_schema
from . import context, message_edits, tools
from .layout import (
    NAMED,
    WRITTEN,
    Block,
    RequestTemplate,
    content_blocks,
    message_blocks,
    tool_blocks,
    without_plain_objects,
)
from .parts import Content, measure
from .system_messages import (
    SHOWN,
    has_persona,
    is_system_message,
    opens_conversation,
    outside_prefix,
    prompt_of_message,
)

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")
_DESCRIBES_TOOL = ("description", "__doc__", "inputs", "args_schema", *_SCHEMA_KEYS)
_CACHE_KEY = "prompt_cache_key"
_WEB_PAGE = re.compile(r"<(?:div|span|pre|section|details) (?:class|style|id)")
"""A function that writes this shows the prompt to people."""
_MOST_OTHER_KEYS = 2
"""Unknown keys beside a model and its tools. A mapping with more, and no messages, is a report about them."""
_FEW_TOOLSETS = 8
"""A host that takes tools from more classes than this is a framework, and each of them is judged by itself."""
_EMPTY_BASES = ("object", "ABC", "Generic", "BaseModel")
_NO_TEXT = ("int", "float", "bool", "number", "boolean")


def prompts_in(frame: Frame, modelled: set[int]) -> Iterator[RequestTemplate]:
    """`modelled` holds the calls that a model already describes."""
    routine, has_request = frame.routine, bool(modelled)
    if frame.walk.models.takes_options:
        given = (unwrap(routine, argument) for call in modelled for argument in routine.nodes[call].args[1:])
        modelled = modelled | {index for options in given for index in _nested_records(routine, options)}
    if keeps_records(frame.walk, routine):
        return
    for index, node in enumerate(routine.nodes):
        if node.op in ("record", "call", "list") and is_system_message(frame, index):
            has_request = True
            yield from filter(None, [prompt_of_message(frame, index, modelled)])
            frame.walk.grant(FOR_TEXT)
        elif edit := message_edits.edit_at(frame, index):
            yield from _of_edit(frame, index, edit)
        elif node.op in ("record", "call") and index not in modelled:
            yield from _of_arguments(frame, index)
        elif node.op == "put":
            yield from _of_attribute(frame, index)
        elif node.op == "list":
            yield from _of_command(frame, node)
    if not has_request:
        yield from _of_names(frame)


@resolved(False)
def keeps_records(walk: Walk, routine: Routine) -> bool:
    """Telemetry copies a request's parts under their own names, and sends them to no model."""
    *folders, name = routine.file.path.split("/")
    cls = routine.siblings[0].cls
    names = [*folders[1:], name.rpartition(".")[0], *([cls.name] if cls else [])]
    return any(walk.models.says("observes", name) for name in names)


def _nested_records(routine: Routine, index: int, depth: int = 1) -> Iterator[int]:
    """An options object, and the objects written directly in it."""
    if (node := routine.nodes[index]).op == "record":
        yield index
        for value in node.args if depth else ():
            yield from _nested_records(routine, value, depth - 1)


def _of_arguments(frame: Frame, index: int) -> Iterator[RequestTemplate]:
    routine, walk, node = frame.routine, frame.walk, frame.routine.nodes[index]
    says = walk.models.says
    step = routine.step(node, "")
    if (
        node.op == "record"
        and {"name", "description"} <= set(node.names)
        and not set(_SCHEMA_KEYS).isdisjoint(node.names)
    ):
        if tools.is_deferred(walk, frame[index]):
            return
        block = Block("tools", tools.definition(walk, frame[index]))
        yield RequestTemplate(frame, step, WRITTEN, blocks=[block], is_conversation=True, is_lookalike=True)
        return
    callee = last_name(routine, node.args[0]) if node.op == "call" else ""
    if says("takes_system", callee) and len(node.args) > 1 and routine.nodes[node.args[0]].op == "get":
        if any(says("shows", name) for name in (*node.names, *spelling(routine, node.args[0]).split("."))):
            return
        # A store is told whose prompt it is first.
        text = next((given for given in node.args[1:] if not says("key", last_name(routine, given))), node.args[-1])
        prompt = RequestTemplate(
            frame, step, WRITTEN, blocks=content_blocks(walk, frame[text], "system"), is_conversation=True
        )
        names = [] if says("adds_notice", routine.name) else [routine.name]  # one that hands a notice on says no more
        if says("adds_notice", callee) and not opens_conversation(frame, text, names):
            prompt.doubt = outside_prefix(step)
        elif says("adds_notice", callee) and context.is_in_interface(frame):
            prompt.doubt = outside_prefix(step, SHOWN)
        yield prompt
        return
    if node.op == "call":
        yield from _of_positions(frame, node)
    if callee == CONSTRUCTOR and "description" in node.names and context.is_tool_class(frame):
        yield _tool_description(frame, node, frame[keyword(node, "description")])
    elif says("makes_tool", callee) and "description" in node.names:
        given = (keyword(node, key) for key in _DESCRIBES_TOOL if key in node.names)
        yield _tool_description(frame, node, union(frame[each] for each in given))
    if "role" not in node.names and says("system_content", last_name(routine, text := keyword(node, "content"))):
        yield _named(frame, node, frame[text])  # the stored system message is updated
    if _CACHE_KEY in node.names:
        yield _cache_key(frame, node, keyword(node, _CACHE_KEY))
    if node.op == "record" and walk.models.takes_options:
        callee = taker(routine, index)
    owner = spelling(routine, node.args[0]).split(".")[-2:][0] if node.op == "call" else ""
    if says("records", callee) or says("records", owner) or any(says("outcome", name) for name in node.names):
        return
    if says("counts_tokens", callee) or says("uncached", callee):
        return
    if node.op == "record" and (context.is_answer_to_client(frame, index) or context.is_logged(frame, index)):
        return
    if node.op == "record" and "model" not in node.names and says("saves", routine.name):
        return
    is_agent = says("agent", callee)
    if callee == CONSTRUCTOR and routine.cls:
        is_agent = any(says("agent", base.rpartition(".")[2]) for base in routine.cls.outline.bases)
    is_agent |= node.op == "record" and _describes_agent(node)
    system = _system_keys(walk, node, callee, is_agent=is_agent)
    is_request_body = "messages" in node.names or ("model" in node.names and _has_few_other_keys(walk, node))
    has_tools = "tools" in node.names and (is_agent or system or says("sends", callee) or is_request_body)
    is_snapshot = node.op == "record" and says("snapshot", routine.name) and "messages" not in node.names
    has_tools = has_tools and not is_snapshot and not says("keys", last_name(routine, keyword(node, "tools")))
    if not system and (not has_tools or (not is_agent and _is_filed_away(frame, index))):
        return
    prompt = RequestTemplate(frame, step, WRITTEN, is_conversation=is_agent, loops=tuple(loops(routine, node)))
    prompt.blocks = tool_blocks(walk, frame[keyword(node, "tools")]) if has_tools else []
    for name in system:
        prompt.blocks += content_blocks(walk, frame[keyword(node, name)], "system")
        prompt.has_callback |= has(frame[keyword(node, name)], Func)
    if system and "messages" in node.names:
        prompt.blocks += message_blocks(frame, frame[keyword(node, "messages")])
    prompt.is_request = bool(system) and not is_agent and ("messages" in node.names or says("sends", callee))
    prompt.is_request &= "messages" in node.names or not any(
        says("history", name) for name in (*node.names, *(last_name(routine, given) for given in node.args[1:]))
    )
    prompt.settles = step if prompt.is_request and callee else None
    if not system and "messages" in node.names:
        prompt.is_conversation |= _is_kept_history(frame, keyword(node, "messages"))
    if not system and prompt.loops and "messages" in node.names and says("sends", callee):  # an agent's own loop
        prompt.is_request = prompt.is_conversation = prompt.has_unread_arguments = True
    yield prompt


def _is_kept_history(frame: Frame, messages: int) -> bool:
    """`self.messages`, as against a list that is written for this one call."""
    routine = frame.routine
    return routine.nodes[unwrap(routine, messages)].op == "get" and context.is_history(frame, messages)


def _describes_agent(record: Node) -> bool:
    """A subagent's entry has a model or tools of its own, which a skill's or a task's has not."""
    return {"name", "instructions"} <= set(record.names) and not {"model", "tools", "toolsets"}.isdisjoint(record.names)


def _system_keys(walk: Walk, node: Node, callee: str, *, is_agent: bool) -> list[str]:
    says = walk.models.says
    others = (name for name in node.names if not says("system_message", name))
    is_request = says("sends", callee) or any(says("request_field", name) for name in others)
    return [
        name
        for name in node.names
        if says("system_text", name)
        or (is_agent and says("agent_text", name))
        or (is_request and says("system_message", name))
    ]


def _of_command(frame: Frame, words: Node) -> Iterator[RequestTemplate]:
    """`["agent", "--system-prompt", text]`"""
    for option, given in pairwise(words.args):
        flag = constant(frame.routine, option)
        if isinstance(flag, str) and flag.startswith("--") and frame.walk.models.says("system_option", flag):
            yield replace(_named(frame, words, frame[given]), rank=WRITTEN, is_conversation=True)


def _has_few_other_keys(walk: Walk, node: Node) -> bool:
    says = walk.models.says
    others = (name for name in node.names if name.isidentifier() and not says("request_field", name))
    return sum(not says("request_option", name) for name in others) <= _MOST_OTHER_KEYS


def _is_filed_away(frame: Frame, index: int) -> bool:
    """A model and its tools with no messages, under a key of another record, describe an agent and ask nothing."""
    routine, node = frame.routine, frame.routine.nodes[index]
    users = (routine.nodes[user] for user in routine.users.get(index, ()))
    keys = [constant(routine, user.args[1]) for user in users if user.op == "put" and user.args[2] == index]
    is_filed = any(isinstance(key, str) and not frame.walk.models.says("builds_request", key) for key in keys)
    return is_filed and node.op == "record" and {"messages", "input", "contents"}.isdisjoint(node.names)


def _of_positions(frame: Frame, call: Node) -> Iterator[RequestTemplate]:
    """`provider.send(systemPrompt, history)`: with no keywords, the variables' own names say what is passed."""
    routine, says = frame.routine, frame.walk.models.says
    names = {last_name(routine, given): given for given, key in zip(call.args[1:], call.names, strict=True) if not key}
    is_logged = frame.walk.models.sanitizer(spelling(routine, call.args[0])) is not None
    callee = last_name(routine, call.args[0])
    starts_talk = callee[:1].isupper() and (says("agent", callee) or says("keeps_history", callee))
    if not is_logged and (starts_talk or any(says("history", name) for name in names)):
        system = [given for name, given in names.items() if says("system_text", name)]
        yield from (_named(frame, call, frame[given]) for given in system)
        for given in (given for name, given in names.items() if system and says("tool_list", name)):
            blocks, around = tool_blocks(frame.walk, frame[given]), tuple(loops(routine, call))
            yield RequestTemplate(frame, routine.step(call), NAMED, is_conversation=True, blocks=blocks, loops=around)


def _of_attribute(frame: Frame, index: int) -> Iterator[RequestTemplate]:
    routine, walk, node = frame.routine, frame.walk, frame.routine.nodes[index]
    key = constant(routine, node.args[1])
    if not isinstance(key, str) or context.is_overwritten(routine, index, key):
        return
    owner = last_name(routine, node.args[0])
    is_own = routine.has_receiver and owner == routine.function.parameters[0].name
    names = [owner] if not is_own or routine.cls is None else [routine.cls.name, *routine.cls.outline.bases]
    is_agent_text = walk.models.says("agent_text", key) and (
        any(walk.models.says("agent", name) for name in names) or (key != "system" and has_persona(routine))
    )
    if is_agent_text or walk.models.says("system_text", key):
        yield _named(frame, node, frame[node.args[2]])
    elif key in _DESCRIBES_TOOL and (context.is_tool_class(frame) if is_own else context.is_tool(frame, owner, key)):
        yield _tool_description(frame, node, frame[node.args[2]])
    elif key == _CACHE_KEY:
        yield _cache_key(frame, node, node.args[2])
    elif key in ("tools", "system", "instructions") and walk.models.says("builds_request", owner):
        value = frame[node.args[2]]
        blocks = tool_blocks(walk, value) if key == "tools" else content_blocks(walk, value, "system")
        yield RequestTemplate(frame, routine.step(node, ""), NAMED, blocks=blocks)


def _of_edit(frame: Frame, index: int, edit: message_edits.Edit) -> Iterator[RequestTemplate]:
    routine, node = frame.routine, frame.routine.nodes[index]
    if node.op != "put" or not context.is_overwritten(routine, index, "content"):
        prompt = replace(_named(frame, node, frame[edit.content]), is_conversation=True, doubt=edit.doubt)
        if edit.role == "user":
            prompt.blocks = [replace(block, tier="messages", role="user") for block in prompt.blocks]
        prompt.blocks += message_blocks(frame, sequences.many(ready(UNKNOWN)))
        prompt.loops = tuple(loop for loop in loops(routine, node) if context.sends_each_pass(frame, loop))
        prompt.is_request = prompt.has_unread_arguments = bool(prompt.loops)
        yield prompt


def _cache_key(frame: Frame, node: Node, key: int) -> RequestTemplate:
    return RequestTemplate(frame, frame.routine.step(node, ""), NAMED, cache_key=frame[key])


def _of_names(frame: Frame) -> Iterator[RequestTemplate]:
    routine, says = frame.routine, frame.walk.models.says
    function = routine.function
    if function.result != NONE:
        result = routine.nodes[function.result]
        is_builder = routine.cls and says("system_builder", routine.cls.name) and says("gives_text", routine.name)
        if (is_builder or says("builds_system", routine.name)) and not any(
            _WEB_PAGE.search(str(word)) for word in routine.words
        ):
            if function.result_annotation == NONE or last_name(routine, function.result_annotation) not in _NO_TEXT:
                yield _named(frame, result, without_plain_objects(frame.walk, frame[function.result]))
        elif says("builds_tools", routine.name) and _is_for_host(frame.walk, routine):
            unordered = Content(taints_of(tools.deciders(frame.walk, frame[function.result]), {"order"}))
            is_for_model = says("describes_tools", routine.name) or _is_heir(frame)
            text = "nothing is seen to call the function at {at}, and no base class asks for it"
            doubt = None if is_for_model else outside_prefix(routine.step(result), text)
            yield RequestTemplate(
                frame, routine.step(result, ""), NAMED, blocks=[Block("tools", unordered)], doubt=doubt
            )
        elif function.kind == "property" and routine.name in _DESCRIBES_TOOL and context.is_tool_class(frame):
            yield _tool_description(frame, result, frame[function.result])
    if function.kind != "statement":
        return
    for name, index in function.variables.items():
        if routine.file.bindings.get((routine.unit.owner, name), [NONE])[-1] != routine.unit_index:
            continue
        if says("system_text", name) or (routine.cls and says("agent_text", name) and says("agent", routine.cls.name)):
            yield _named(frame, routine.nodes[index], frame[index])
        elif name in _DESCRIBES_TOOL and context.is_tool_class(frame):
            yield _tool_description(frame, routine.nodes[index], frame[index])


def _is_for_host(walk: Walk, routine: Routine) -> bool:
    """A caller in the project might sort its result, and so might the function that it is defined in."""
    bases = classes.lineage(walk, routine.cls)[1:] if routine.cls else []
    is_one_of_many = any(len(classes.overriders(walk, base, routine.name)) > _FEW_TOOLSETS for base in bases)
    return routine.parent is None and (is_one_of_many or callers.is_uncalled(walk, routine))


def _is_heir(frame: Frame) -> bool:
    cls = frame.routine.cls
    return cls is not None and any(base.rpartition(".")[2] not in _EMPTY_BASES for base in cls.outline.bases)


def _named(frame: Frame, node: Node, value: Value) -> RequestTemplate:
    prompt = RequestTemplate(frame, frame.routine.step(node, ""), NAMED, has_callback=has(value, Func))
    prompt.blocks = content_blocks(frame.walk, value, "system")
    if (
        has(value, Seq)
        and not has(value, Func)
        and len(prompt.blocks) > 1
        and not prompt.marked
        and not has(value, Rec)
    ):
        apart = outside_prefix(prompt.step, "the parts at {at} may be sent apart")
        prompt.doubt = None if any(block.item.is_optional for block in prompt.blocks) else apart
    return prompt


def _tool_description(frame: Frame, node: Node, value: Value) -> RequestTemplate:
    block = Block("tools", measure(frame.walk, with_schema(frame.walk, value)))
    return RequestTemplate(frame, frame.routine.step(node, ""), WRITTEN, blocks=[block], is_conversation=True)
