"""`prefixlint governor`: one module per subcommand."""

from prefixlint.cli.dispatch import dispatch

COMMANDS = {
    "floor": "show what loads at startup and what it costs",
    "check": "fail when the floor is over budget or an estimate has drifted",
    "drift": "check the token estimates alone",
    "index": "measure MCP servers, hooks and installed plugins into the lock file",
    "sync": "read transcripts into the ledger and write the usage file to commit",
    "apply": "put evicted items to sleep",
    "sleep": "put an item to sleep by hand",
    "wake": "wake a sleeping item",
    "pin": "keep an item from ever sleeping",
    "record": "note one use, from a hook payload or an id",
    "install": "add our hooks to the local client settings",
    "uninstall": "remove our hooks and wake all that we put to sleep",
}


def main(argv: list[str]) -> int:
    return dispatch(
        "prefixlint governor", "Measure the startup floor and hold it to a budget.", __name__, COMMANDS, argv
    )
