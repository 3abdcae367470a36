"""The daily `sync --push` that the hooks start for somebody who ran `install --share`."""

import subprocess
from pathlib import Path

from ..dormancy import clock
from ..dormancy.ledger import Ledger
from ..dormancy.recorder import PATIENCE_SECONDS
from .hooks import launcher

_STARTED = "push started"
_FAILING_SINCE = "push failing since"
_QUIET_DAYS = 3


def push_in_background(root: Path) -> str | None:
    """Start today's push, unless it has been started. Return a notice if pushes have been failing for days."""
    today = clock.today()
    with Ledger(root, patience=PATIENCE_SECONDS) as ledger, ledger.transaction():
        marks = ledger.marks()
        if marks.get(_STARTED) == today:
            return None
        failing_since = marks.get(_FAILING_SINCE) or today
        ledger.set_mark(_STARTED, today)
        ledger.set_mark(_FAILING_SINCE, failing_since)  # until `note_success` clears it
    # The client waits for whoever holds the hook's pipes, and stops the hook's process group when it exits.
    nowhere = subprocess.DEVNULL
    command = [*launcher(), "governor", "sync", "--push"]
    subprocess.Popen(command, cwd=root, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)
    if today - failing_since < _QUIET_DAYS:
        return None
    return (
        f"prefixlint: your usage has not been shared since {clock.to_date(failing_since)}. Nothing is lost. "
        "Run `prefixlint governor sync --push` to see why."
    )


def note_success(ledger: Ledger) -> None:
    with ledger.transaction():
        ledger.set_mark(_FAILING_SINCE, 0)
