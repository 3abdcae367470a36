"""Terminal output in which the checked project's text stays text."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

# Control characters, line separators and the marks that reorder text on screen.
_UNPRINTABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# CI runners obey `::name` at the start of a log line, and `##[name` or `##vso[` anywhere in it.
_LOG_COMMAND = re.compile(r"^(\s*:):(?=[A-Za-z])|(##(?:vso)?)\[(?=[A-Za-z])")


def printable(text: str) -> str:
    """Return one line with no escape codes, and no command for a CI runner."""
    text = _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    return _LOG_COMMAND.sub(lambda match: f"{match[0][:-1]}\\x{ord(match[0][-1]):x}", text)


def console(color: str = "auto", *, stderr: bool = False) -> "Console":
    """Return a console that reads no markup and wraps no line."""
    from rich.console import Console

    class Screen(Console):
        def on_broken_pipe(self) -> None:
            self.quiet = True
            raise BrokenPipeError  # Rich would exit 1, which means findings

    if color == "auto":
        color = "never" if os.environ.get("NO_COLOR") else "always" if os.environ.get("FORCE_COLOR") else "auto"
    return Screen(
        stderr=stderr,
        force_terminal=True if color == "always" else None,
        color_system=None if color == "never" else "standard" if color == "always" else "auto",
        no_color=color == "never",
        markup=False,
        emoji=False,
        highlight=False,
        soft_wrap=True,
    )


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield `update(done, total)`, which draws a bar on stderr when that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.progress import Progress

    # No refresh thread: callers may fork.
    with Progress(console=console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task(label, total=None)
        drawn = bar.get_time()

        def update(done: int, total: int) -> None:
            nonlocal drawn
            due = bar.get_time() - drawn > 0.1
            bar.update(task, completed=done, total=total, refresh=due)
            drawn = bar.get_time() if due else drawn

        yield update


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
