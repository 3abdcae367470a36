"""usage: prefixlint governor record [ID...]
       prefixlint governor record --session [--enforce] [--share]

Record one use of each ID, or of the item that the hook payload on stdin names.
It always exits 0, and waits at most a second for a locked ledger.

--session is the hook that `install` adds for a session's start and end. At the start it lists
the items that will soon sleep. At the end it runs `apply`, as a dry run unless --enforce. With --share it also starts
`sync --push` in the background, at most once a day.
"""

import os
import sys

from prefixlint.governor.dormancy import recorder
from prefixlint.governor.dormancy.database import LedgerFault
from prefixlint.governor.dormancy.ledger import Ledger, storable
from prefixlint.governor.dormancy.places import ledger_path, project_key
from prefixlint.governor.enforcement import payload


def main(argv: list[str]) -> int:
    if {"-h", "--help"} & set(argv):
        print(__doc__, end="")
        return 0
    if argv[:1] == ["--session"] and {"--enforce", "--share"}.issuperset(argv[1:]):
        _take_session_payload(enforce="--enforce" in argv, share="--share" in argv)
        return 0
    try:
        for item_id in argv:
            if item_id.startswith("-") or not item_id.strip():
                raise ValueError(f"{item_id!r} is not an id")
        for item_id in argv:
            _record(os.getcwd(), item_id, [])
        if not argv:
            _take_payload()
    except Exception as error:  # the caller is somebody's agent in the middle of its work
        print(f"prefixlint: use not recorded: {ascii(str(error))[1:-1]}", file=sys.stderr)
    return 0


def _read_payload() -> payload.Payload:
    if sys.stdin.isatty():
        raise ValueError("expected an id, or a hook payload on stdin")
    return payload.parse(getattr(sys.stdin, "buffer", sys.stdin).read())


def _take_session_payload(enforce: bool, share: bool) -> None:
    notices = []
    try:
        from prefixlint.governor.enforcement import session

        event = _read_payload()
        if handle := {"SessionStart": session.start, "SessionEnd": session.end}.get(str(event.get("hook_event_name"))):
            try:
                notices.append(handle(event, enforce))
            finally:  # the team needs this person's uses even while their own settings are broken
                notices.append(session.share(event) if share else None)
    except Exception as error:  # no fault of ours may fail the user's session
        notices.append(f"prefixlint: nothing is put to sleep until this is fixed: {error}")
    if any(notices):
        print(payload.notice("\n".join(filter(None, notices))))


def _take_payload() -> None:
    event = _read_payload()
    if use := payload.use_in(event):
        _record(payload.folder_of(event), *use)
    elif hint := payload.wake_hint(event):
        print(payload.notice(hint))


def _record(folder: str, item_id: str, keys: list[str]) -> None:
    try:
        with Ledger(folder, patience=recorder.PATIENCE_SECONDS) as ledger:
            recorder.record(ledger, item_id, keys)
    except LedgerFault as fault:
        if not fault.locked:
            raise
        recorder.defer(ledger_path(), storable(project_key(folder)), item_id, keys)
        print(f"prefixlint: {ledger_path()} is locked; the use is kept for the next write", file=sys.stderr)
