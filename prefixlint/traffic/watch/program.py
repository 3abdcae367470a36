"""Run the watched program so that signals reach it as they would if it ran alone."""

import os
import shutil
import signal
import subprocess
from contextlib import suppress
from types import FrameType

from prefixlint.core.errors import UsageError

_TYPED = ("SIGINT", "SIGQUIT", "SIGBREAK")
_SENT = ("SIGTERM", "SIGHUP")


def run_program(command: list[str], environment: dict[str, str]) -> int:
    """Return its exit status, or 128 plus the number of the signal that ended it, as a shell does.

    At a terminal the program shares our process group, and gets Ctrl-C from the terminal. With no terminal it has a
    group of its own, so that a signal to us, or to our whole group, reaches it exactly once.
    """
    own_group = os.name == "posix" and _foreground_group() is None
    child: subprocess.Popen[bytes] | None = None
    early: list[int] = []

    def forward(number: int, _: FrameType | None = None) -> None:
        with suppress(ProcessLookupError):
            if child is None:
                early.append(number)
            elif own_group:
                os.killpg(child.pid, number)
            elif signal.Signals(number).name in _SENT or (os.name == "posix" and _foreground_group() != os.getpgrp()):
                child.send_signal(number)

    numbers = [getattr(signal, name) for name in (*_TYPED, *_SENT) if hasattr(signal, name)]
    # A signal that we were told to ignore, as under nohup, stays ignored in the program.
    handlers = {n: signal.signal(n, forward) for n in numbers if signal.getsignal(n) != signal.SIG_IGN}
    try:
        program = shutil.which(command[0]) or command[0]  # on Windows, this finds `npm.cmd` for `npm`
        try:
            child = subprocess.Popen([program, *command[1:]], env=environment, process_group=0 if own_group else None)
        except OSError as error:
            raise UsageError(f"cannot run {command[0]}: {error.strerror}") from None
        for number in early:
            child.send_signal(number)
        status = child.wait()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return status if status >= 0 else 128 - status


def _foreground_group() -> int | None:
    """None if this process has no terminal."""
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno())
    return None
