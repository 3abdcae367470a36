"""The form of a model file, which is also the form of a user's own sources, sinks and sanitizers."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Patterns = str | list[str]
"""Dotted names, where `*` stands for any text."""
Position = Annotated[int, Meta(ge=0)]
Argument = str | Position
"""A keyword, with a dotted path into it (`*` is any element), or a position from zero."""
Arguments = Argument | list[Argument]
Kind = Literal["time", "date", "random", "order", "identity", "state", "retrieved", "message"]
SourceKind = Literal[Kind, "user", "profile"]
ClearedKind = Literal[Kind, "json"]


def listed(value: str | int | list[str] | list[Argument]) -> list:  # type: ignore[type-arg]
    return value if isinstance(value, list) else [value]


class _Entry(Struct, forbid_unknown_fields=True):
    pass


class Source(_Entry):
    kind: SourceKind
    call: Patterns = []
    name: str = ""
    """A regular expression for the snake_case name of a parameter, attribute or key."""
    about: str = ""
    format: str | Position | None = None
    """For a clock that comes as text: its strftime pattern, or the position of the argument that gives it."""
    unless_argument: Position | None = None
    """It converts a given value, instead of reading the clock or making one up, when this argument is there."""
    unless_keyword: str | None = None
    """The name under which that argument may be given."""
    seeded_by: str = ""
    unless_beside: str = ""
    """A regular expression for a call (`name(`) or a keyword (`name=`) in the same function that makes it stable."""
    unless_owner: str = ""
    """A regular expression for the snake_case name of an object whose method of this name is something else."""
    command: str = ""
    """A regular expression that the words of the positional arguments start with."""
    per_process: bool = False
    """It stays the same for as long as the process runs."""
    is_mcp_listing: bool = False
    anywhere: bool = False
    """It applies even to a method that the project defines."""


class Sanitizer(_Entry):
    call: Patterns
    clears: list[ClearedKind] = []
    """Empty for everything."""


class Option(_Entry):
    """An argument that makes the framework itself change the prefix."""

    rule: str
    message: str
    argument: str = ""
    severity: Literal["error", "warning", "note"] = "note"
    format: str = ""
    """The argument that holds a strftime pattern."""
    default_format: str = ""
    unless: list[str] = []
    if_callable: bool = False
    matches: str = ""
    """A regular expression that the argument's text, or the name of a library's function, must start with."""


class Filling(_Entry):
    """Where a framework gets the values for the `{name}` slots in an agent's system text."""

    calls: list[str]
    arguments: list[str]
    """The keywords of those calls that hold a mapping of values."""
    position: Position | None = None
    store: str = ""
    """The mapping that hooks and tools write values to."""


class ConfigFile(_Entry):
    """A YAML file of agents, which a framework loads into an attribute of the user's class."""

    argument: str
    attribute: str
    default: str


class Sink(_Entry):
    call: Patterns = []
    decorator: Patterns = []
    """The decorated function's result is what `returns` says; with `tool`, its signature defines a tool instead."""
    provider: str = ""
    requires: list[str] = []
    """At least one of these arguments is there."""
    within: str = ""
    """The argument that holds the request's own fields."""
    options_at: Position = 0
    """In JavaScript, the position of the object whose keys stand for keywords."""
    system: Arguments = []
    tools: Arguments = []
    tool: Arguments = []
    """What describes one tool."""
    messages: Arguments = []
    question: Arguments = []
    """The text of a lone user message, unless it is provably a list of messages."""
    boundary: str = ""
    """The library's constant after which the entries of the system text are meant to vary."""
    model: Arguments = []
    settings: Arguments = []
    """Arguments besides the model whose change loses the cache, such as the reasoning effort."""
    cache_key: Arguments = []
    slots: str = ""
    """The argument that fills template slots in the messages."""
    filled_by: Filling | None = None
    config_file: ConfigFile | None = None
    amends: bool = False
    """It changes a request that is sent anyway, so the condition that it runs under matters."""
    returns: Literal["system", "tools"] = "system"
    is_request: bool = False
    """It sends one request, rather than setting up an agent that holds a conversation."""
    is_template: bool = False
    """It fills the chat template that it is called on."""
    unless: dict[str, list[str]] = {}
    """An argument (or `argument=value`) to the arguments that it takes out of the prefix; `*` for all."""
    per_session: bool = False
    """Its system text is computed once for a conversation."""
    options: list[Option] = []
    advice: Option | None = None
    """Applies to every call."""


class Hook(_Entry):
    """A function that a host calls before each request. It is registered under the event's name."""

    event: Patterns
    answers_by: Literal["returning", "changing", "calling"] = "returning"
    """It returns an object, changes the one at `position`, or passes one to the function at `position`."""
    position: int = 1
    parameter: str = ""
    """What the host's documents call the parameter that it changes."""
    system: Patterns = []
    tools: Patterns = []
    tool: Patterns = []
    """What describes one tool."""
    model: Patterns = []
    messages: str = ""
    """The key of the history that is sent."""


class Message(_Entry):
    call: Patterns
    role: str | None = None
    """None where the first argument gives it."""
    content: tuple[Argument, ...] = ("content", 0)


class ModelFile(_Entry):
    language: Literal["python", "typescript", "any"] = "any"
    sources: list[Source] = []
    sinks: list[Sink] = []
    sanitizers: list[Sanitizer] = []
    replies: Patterns = []
    """Calls that give a model's answer, which is new text whatever the prompt held."""
    entry_points: Patterns = []
    """Decorators of functions that run for each request, such as a web handler's."""
    messages: list[Message] = []
    hooks: list[Hook] = []
    prints_addresses: bool = False
    """An object's default text holds its address."""
    takes_options: bool = False
    """The language passes an object where Python has keyword arguments."""
    behaviours: dict[str, Patterns] = {}
    types: dict[str, list[str]] = {}
    vocabulary: dict[str, str] = {}
