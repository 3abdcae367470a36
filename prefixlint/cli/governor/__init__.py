"""`prefixlint governor`: one module per subcommand."""

from prefixlint.cli.dispatch import dispatch

COMMANDS = {
    "floor": "show what loads at startup and what it costs",
    "check": "fail when the floor is over budget or an estimate has drifted",
    "advise": "show which edits would lower the floor, and by how much",
    "history": "chart the floor over git history, and name the commits that moved it",
    "drift": "check the token estimates alone",
    "index": "measure MCP servers, hooks and installed plugins into the lock file",
    "sync": "read your session logs, and share your usage with the team",
    "apply": "put large unused items to sleep (switch them off in Claude Code)",
    "sleep": "put an item to sleep by hand",
    "wake": "wake a sleeping item",
    "pin": "keep an item from ever sleeping",
    "record": "record one use, from a hook payload or an id",
    "install": "add prefixlint's hooks to your local Claude Code settings",
    "uninstall": "remove those hooks, and wake everything that was put to sleep for you",
}


def main(argv: list[str]) -> int:
    return dispatch(
        "prefixlint governor",
        "Measure the floor (the tokens that agent clients load at startup), and enforce a budget.",
        __name__,
        COMMANDS,
        argv,
    )
