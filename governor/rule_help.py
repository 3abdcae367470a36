"""The page of each finding that the gate reports."""

from prefixlint.core.findings import RuleHelp

RULES: dict[str, RuleHelp] = {
    "dormant-over-budget": RuleHelp(
        "The floor is over budget, and items that nobody uses are part of it",
        """\
Whatever loads at startup is sent with every request. The committed usage files show that the named items have been
idle for longer than `idleThresholdDays`, while the floor is over `tokenBudget`.

Run `prefixlint governor apply --team` and commit the settings that it edits. Nothing is deleted, and
`prefixlint governor wake ID` undoes it. It skips agents and MCP servers, as a teammate could not wake them, and other
agents' manifests: remove or shorten those. A personal sleep does not lower the shared floor. To keep an item that is
rarely needed, add its id to `pinned` in `.claude-code/governance.json`.
""",
    ),
    "floor-over-budget": RuleHelp(
        "The floor is over budget even without dormant items",
        """\
The project adds more than `tokenBudget` tokens to every request. `prefixlint governor floor` lists the largest items,
and `--render` prints the text that was counted.

Shorten agent and skill descriptions, give rules a `paths:` scope, and move procedures out of `CLAUDE.md` into skills,
whose bodies load on use. Or raise `tokenBudget`. With `"gate": "growth"`, only a change that raises the floor fails.
""",
    ),
    "estimator-drift": RuleHelp(
        "A token estimate no longer matches its count",
        """\
Code without a tokenizer goes by estimates. This one is off its `cl100k_base` count by over 15% and over 20 tokens,
or it was made with another tokenizer.

Run `prefixlint governor index`. It stores the count as the new estimate and offers to rewrite a manifest's own
`estimatedTokens`. An estimate from the bare formula gives a note in `governor check` and an error in `governor drift`.
""",
    ),
    "unmeasured": RuleHelp(
        "A file that should count cannot be read, or an index entry is out of date",
        """\
The floor may be wrong. If the message names a file and a cause, mend that file. If the settings or the tools of a
server, hook or plugin have changed, run `prefixlint governor index` and commit `.claude-code/floor.lock.json`.
""",
    ),
    "not-indexed": RuleHelp(
        "A server, hook or plugin has never been measured",
        """\
The gate starts none of the project's programs, so it counts this item as nothing and the floor is a lower bound.
That is a note, and an error when the item is new since the base.

Run `prefixlint governor index`, which asks before it starts anything, and commit `.claude-code/floor.lock.json`.
""",
    ),
    "stale-usage": RuleHelp(
        "The newest usage evidence is older than the idle threshold",
        """\
Idle days are counted up to each contributor's last recorded session, so old evidence shows neither recent use nor
recent idleness. Run `prefixlint governor sync` and commit the file that it writes under `.claude-code/usage/`.
""",
    ),
}

LIVE_RULES: dict[str, RuleHelp] = {
    "unstable-order": RuleHelp(
        "An MCP server lists its tools in another order on each start",
        """\
Tools come first in a request, so an agent that sends them as listed loses its whole cache after each restart of the
server. Sort the list in the server, or by name in the agent.
""",
    ),
}
"""`governor drift --live` only. `prefixlint check` has a rule of the same id for source code."""
