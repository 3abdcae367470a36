"""The kinds of evidence against a candidate. Every stage records them, and only `confidence.py` weighs them."""

from enum import Enum, auto


class Evidence(Enum):
    # How the flow was followed
    NAME_MATCH = auto()
    """A call or a write was resolved by its name alone."""
    AMBIGUOUS_CALL = auto()
    """A call may run any of several unrelated functions."""
    MERGED_OBJECTS = auto()
    """The value is given to some objects of a class, and is read from any of them."""
    UNKNOWN_CALL = auto()
    """The value passes through code that could not be read."""
    UNREAD_CALL = auto()
    """The value is given to a function of the project that the budget left unread."""
    INDIRECT = auto()
    """The part depends on the value only through a chain of conditions and look-ups, each of which is a guess."""
    LOOKUP_KEY = auto()
    """The value is only a key to other data."""
    MAY_NOT_ARRIVE = auto()
    """The value may be cut off, or be left out by a template or a record that is not printed."""

    # How often the value changes
    NAMED_SOURCE = auto()
    """Only a name says what the value is."""
    USERS_DATA = auto()
    """What is looked up by a user's id is named as that user's own."""
    MAY_BE_CONSTANT = auto()
    """The value may be the same each time, as a clock in an unknown format or the name of a program's one user."""
    FALLBACK = auto()
    """The value only stands in for one that is missing."""
    SETTLED = auto()
    """The value is written once, and then kept."""
    RARE_PATH = auto()
    """The code runs after an error, an overflow, an expired lease or a command."""
    TOOL_WRITE = auto()
    """The value changes only when the model calls a certain tool."""
    UNSEEN_WRITE = auto()
    """A counter is raised by a function that nothing in the project calls."""
    UNREAD_WRITE = auto()
    """A field is written on each turn, with a value that could not be followed and may stay the same."""
    NAME_HINT = auto()
    """A name suggests that the code runs seldom, or that its text is never sent."""

    # Where the value lands
    PARTIAL_TEMPLATE = auto()
    """The text is written as a prompt, and was not followed to a library's request."""
    NAMED_SINK = auto()
    """Only a name says that the text is a prompt."""
    NO_HISTORY = auto()
    """No conversation is in view, so a value that changes between turns may have no turns to change between."""
    ONE_SHOT = auto()
    """The request has too little to cache."""
    NOT_CACHED = auto()
    """The provider needs a breakpoint, and none covers the value."""
    NOT_IN_PREFIX = auto()
    """The text may come after the history, or may not be sent to a model at all."""
