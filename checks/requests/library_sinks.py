"""Sinks that the models describe: a library's requests, agents and decorators."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import inf

from prefixlint.core.providers import Providers

from ..evaluate import calls, members, parameters, sequences
from ..evaluate.callers import HANDS_ON
from ..evaluate.frames import Arguments, Frame, Ref
from ..evaluate.values import (
    Func,
    Listing,
    Seq,
    Template,
    Text,
    Thunk,
    Unknown,
    Value,
    atoms,
    constant_text,
    constants,
    has,
    one,
    ready,
    shapes,
    union,
)
from ..evaluate.walk import Walk
from ..index.syntax import imported_name, last_name, loops
from ..ir.nodes import NONE, SPREAD_KEYS
from ..models import Table
from ..models.schema import Arguments as Specs
from ..models.schema import Sink, listed
from ..stdlib import library, schemas, templates
from . import slots
from .breakpoints import OPT_IN_PROVIDERS, project_sets_markers
from .layout import MODELLED, Block, RequestTemplate, content_blocks, message_blocks, tool_blocks
from .parts import Content, Selection, measure

CHAT_TEMPLATE = "ChatPromptTemplate"
"""Calls such as `invoke` are too common to follow in a project that has none of these."""


@dataclass
class ModelledCall:
    frame: Frame
    index: int
    sink: Sink
    arguments: Arguments

    def gives(self, name: str) -> bool:
        """Whether the call passes an argument, or with `name=value` that value."""
        name, _, wanted = name.partition("=")
        value = self.argument(name)
        if wanted:
            return constants(value) == [wanted]
        return bool(shapes(value)) and (name in self.arguments.keywords or not has(value, Unknown))

    def argument(self, spec: str) -> Value:
        first, *path = spec.split(".")
        walk, config = self.frame.walk, self.sink.config_file
        loaded = slots.configured(self.frame, self.arguments, config) if config and first == config.argument else ()
        return members.path(walk, loaded or parameters.argument(walk, self.arguments, first), path)

    def read(self, specs: Specs) -> list[Value]:
        found = []
        moved = {name for given, names in self.sink.unless.items() if self.gives(given) for name in names}
        for spec in listed(specs):
            if isinstance(spec, int):
                found.append(self.arguments.at(spec))
            elif spec not in moved and "*" not in moved:
                found.append(self.argument(spec))
        return [value for value in found if value]


def match(frame: Frame, callee: int, table: Table[Sink]) -> Iterator[Sink]:
    routine, project = frame.routine, frame.walk.project
    name = imported_name(routine, callee)
    top = name.partition(".")[0]
    own = frame.walk.models.own
    for pattern, sink in (*table.matches(name), *table.matches(f"?.{name}")):
        # A project's own module may have a library's name.
        if pattern.startswith("*") or not project.module(routine.file, top) or (own and own.sinks.matches(name)):
            yield sink
    node = routine.nodes[callee]
    if own and table is frame.walk.models.sinks and own.sinks.has_last_name(name.rpartition(".")[2]):
        for function in calls.functions_behind(frame, callee):  # called on an object, or from its own module
            yield from (sink for _, sink in own.sinks.matches(library.qualified_name(function.routine)))
    if node.op == "get" and any(map(routine.file.mentions, table.libraries_of(str(node.value)))):
        for client in library.names_of(frame[node.args[0]]):
            yield from (sink for _, sink in table.matches(f"{client.replace('()', '')}.{node.value}"))


def modelled_call(frame: Frame, index: int) -> ModelledCall | None:
    routine, walk = frame.routine, frame.walk
    node = routine.nodes[index]
    # The request may be handed to a function that makes it: `to_thread(client.messages.create, ...)`.
    is_handed = len(node.args) > 1 and walk.models.behaviour(imported_name(routine, node.args[0])) in HANDS_ON
    for sink in match(frame, node.args[is_handed], walk.models.sinks):
        arguments = Arguments.of(frame, index).after(is_handed)
        if walk.models.takes_options:
            arguments = _with_options(arguments, sink.options_at)
        if sink.within:
            first, *path = sink.within.split(".")
            body = members.path(walk, parameters.argument(walk, arguments, first), path)
            body = union(part for atom in atoms(body, Text) for part in atom.parts) or body  # seen through json.dumps
            arguments = Arguments(arguments.step, spread_keys=[ready(body)])
        if sink.is_template and not walk.project.mentioning(CHAT_TEMPLATE, routine.file):
            continue
        if not sink.requires or arguments.spread_keys or any(name in arguments.keywords for name in sink.requires):
            return ModelledCall(frame, index, sink, arguments)
    return None


def _with_options(arguments: Arguments, position: int) -> Arguments:
    """The keys of an options object, as keywords."""
    options = arguments.given(None, position)
    if not isinstance(options, Ref):
        return arguments
    node = options.frame.routine.nodes[options.node]
    if node.op != "record":
        is_id = options.frame.walk.models.named_source(last_name(options.frame.routine, options.node)) == "identity"
        is_object = not is_id and node.op not in ("const", "text", "function", "list")
        return replace(arguments, spread_keys=[options] if is_object else [])
    entries = [(name, Ref(options.frame, value)) for name, value in zip(node.names, node.args, strict=True)]
    keywords: dict[str, Thunk] = {name: read for name, read in entries if name != SPREAD_KEYS}
    return replace(arguments, keywords=keywords, spread_keys=[read for name, read in entries if name == SPREAD_KEYS])


def prompt_of_call(call: ModelledCall, providers: Providers) -> RequestTemplate | None:
    frame, sink, walk = call.frame, call.sink, call.frame.walk
    node = frame.routine.nodes[call.index]
    prompt = RequestTemplate(
        frame, call.arguments.step, MODELLED, sink.provider, sink.is_request, not sink.is_request, sink.per_session
    )
    prompt.node, prompt.loops = call.index, tuple(loops(frame.routine, node))
    prompt.call = imported_name(frame.routine, call.index)
    if sink.is_template:
        return _prompt_of_template(call, prompt)
    for value in call.read(sink.tools):
        prompt.blocks += tool_blocks(walk, value)
    prompt.blocks += [_tool_text(frame, value) for value in call.read(sink.tool)]
    for value in call.read(sink.system):
        shared = _before(walk, value, sink.boundary) if sink.boundary else value
        if sink.filled_by and (filled := slots.filled(frame, shared, sink.filled_by, prompt.step)):
            shared, prompt.has_callback = filled, True
        prompt.blocks += _system_blocks(frame, shared)
        prompt.has_callback |= has(value, Func)
    if sink.amends and prompt.blocks and node.guard != NONE:
        condition = Selection(Ref(frame, node.guard), ((), ()), prompt.step.flagged(0, "decides this change"))
        prompt.blocks.insert(0, Block(prompt.blocks[0].tier, Content(one(condition))))
    questions = (value if has(value, Seq) else one(Text((value,))) for value in call.read(sink.question))
    prompt.history = union([*call.read(sink.messages), *questions])
    if sink.slots and call.gives(sink.slots):
        given = Arguments(call.arguments.step, spread_keys=[ready(value) for value in call.read(sink.slots)])
        prompt.history = one(Template(prompt.history, "jinja", (given,)))
    prompt.read_model = lambda: union(call.read(sink.model))
    model = constant_text(prompt.read_model()) if sink.is_request and has(prompt.history, Seq) else None
    prompt.writes_at_end = model is not None and providers.model(model).caching == "breakpoints"
    may_be_marked = sink.provider in OPT_IN_PROVIDERS and project_sets_markers(frame)
    prompt.blocks += message_blocks(frame, prompt.history, may_be_marked=may_be_marked or prompt.writes_at_end)
    prompt.cache_key = union(call.read(sink.cache_key))
    prompt.read_settings = lambda: union(call.read(sink.settings))
    if sink.is_request:
        given_names = [
            *call.arguments.keywords,
            *(key for read in call.arguments.spread_keys for key in members.entries(walk, read())),
        ]
        prompt.has_unread_arguments = any(not isinstance(name, str) or name == "extra_body" for name in given_names)
        switches = [name for name in given_names if isinstance(name, str) and walk.models.says("enables_caching", name)]
        prompt.marks_last_block = any(map(call.gives, switches))
        prompt.is_conversation = any(
            map(call.gives, ("previous_response_id", "conversation", "previous_interaction_id"))
        )
    return prompt


def _system_blocks(frame: Frame, value: Value) -> list[Block]:
    """A callback or a chat template may give the whole list of messages in place of the system text."""
    messages = message_blocks(frame, value) if has(value, (Func, Template)) else []
    is_whole = any(block.tier == "system" for block in messages)
    return messages if is_whole else content_blocks(frame.walk, value, "system")


def _before(walk: Walk, value: Value, boundary: str) -> Value:
    items, carried = sequences.listing(walk, value)
    for position, item in enumerate(items if has(value, Seq) else ()):
        if any(atom.name.endswith(boundary) for atom in atoms(item.read(), Unknown)):
            return one(Seq(partial(Listing, items[:position], carried)))
    return value


def _prompt_of_template(call: ModelledCall, prompt: RequestTemplate) -> RequestTemplate | None:
    frame = call.frame
    callee = frame.routine.nodes[frame.routine.nodes[call.index].args[0]]
    for template in atoms(frame[callee.args[0]], Template) if callee.op == "get" else ():
        filled = templates.fill(
            frame.walk, Template(template.source, template.syntax, (*template.bound, call.arguments)), prompt.step
        )
        prompt.blocks += message_blocks(frame, filled)
    given = (read() for read in call.arguments.keywords.values()) if prompt.blocks else ()
    prompt.has_callback = any(has(value, Func) or templates.is_source_function(frame.walk, value) for value in given)
    prompt.is_request, prompt.is_conversation = callee.value != "partial", False
    return prompt if prompt.blocks else None


def _tool_text(frame: Frame, value: Value) -> Block:
    return Block("tools", measure(frame.walk, schemas.with_schema(frame.walk, value))._replace(size=inf))


def decorations(frame: Frame) -> Iterator[ModelledCall]:
    routine = frame.routine
    for index in routine.function.decorators:
        node = routine.nodes[index]
        for sink in match(frame, node.args[0] if node.op == "call" else index, frame.walk.models.decorators):
            arguments = Arguments.of(frame, index) if node.op == "call" else Arguments(routine.step(node, ""))
            yield ModelledCall(frame, index, sink, arguments)
            break


def prompt_of_decoration(call: ModelledCall) -> RequestTemplate | None:
    frame, sink, walk = call.frame, call.sink, call.frame.walk
    if any(call.gives(given) for given in sink.unless) or call.gives("defer_loading"):
        return None
    step = frame.routine.step(frame.routine.nodes[call.index], "")
    per_session = sink.per_session and not call.gives("dynamic")
    prompt = RequestTemplate(frame, step, MODELLED, is_conversation=True, per_session=per_session)
    if sink.tool:
        prompt.blocks = [_tool_text(frame, value) for value in (*call.read(sink.tool), schemas.of_signature(frame))]
    elif sink.returns == "tools":
        prompt.blocks = tool_blocks(walk, frame[frame.routine.function.result])
    else:
        prompt.blocks = content_blocks(walk, frame[frame.routine.function.result], "system")
    return prompt
