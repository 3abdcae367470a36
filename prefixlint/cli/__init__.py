"""The command line. Each command is a module with `configure(parser)` and `run(args)`, imported only when used."""

import os
import sys

from prefixlint import __version__
from prefixlint.cli.dispatch import dispatch
from prefixlint.core.errors import DEBUG_VARIABLE, UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

COMMANDS = {
    "check": "find code that breaks the prompt cache",
    "prompts": "show each model request, and how often each part of it changes",
    "governor": "measure the tokens that agent clients load at startup, and enforce a budget",
    "diff": "explain a cache miss from real request bodies",
    "watch": "run a program, and explain the cache misses in its requests",
    "usage": "report hit ratio and cost from real usage counters",
    "explain": "print a rule's page",
    "init": "add settings, hooks and a workflow to this repository",
}


def main(argv: list[str] | None = None) -> int:
    return guarded(lambda: _run(sys.argv[1:] if argv is None else argv))


def _run(argv: list[str]) -> int:
    if argv == ["--version"]:
        print(f"prefixlint {__version__}")
        return 0
    return dispatch("prefixlint", "A lint for prompt-prefix and cache hygiene.", __name__, COMMANDS, argv)


def guarded(command: "Callable[[], int]") -> int:
    """Run a command, and turn whatever it raises into a message and an exit status."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a narrow console encoding must not lose a report
            stream.reconfigure(errors="backslashreplace")
    try:
        status = command()
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more at exit
        return 141
    except (UsageError, OSError) as error:
        return _fail(str(error))
    except Exception as error:
        if os.environ.get(DEBUG_VARIABLE):
            raise
        return _fail(f"internal error: {error!r}. Set PREFIXLINT_DEBUG=1 for a traceback, and please report it.")


def _fail(message: str) -> int:
    from prefixlint.core.terminal import printable

    print(f"prefixlint: error: {printable(message)}", file=sys.stderr)
    return 2
