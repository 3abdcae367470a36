"""The page of each finding that the gate reports."""

from prefixlint.core.findings import RuleHelp

RULES: dict[str, RuleHelp] = {
    "floor-over-budget": RuleHelp(
        "The project adds more tokens to every request than its budget allows",
        """\
An agent client sends the project's instruction files, skill descriptions, agents and tools with every request. That
text is the floor, and it is larger than `tokenBudget` even without the items that nobody uses.
`prefixlint governor floor` lists the largest items, and `--render` prints the text that was counted.

To lower it, shorten agent and skill descriptions, move rules about one folder into a file in that folder, and move
step-by-step procedures into skills, whose bodies load only when they are used. Or raise `tokenBudget` in
`.claude-code/governance.json`. With `"gate": "growth"`, only a change that raises a floor fails.
""",
    ),
    "dormant-over-budget": RuleHelp(
        "The floor is over budget, and items that nobody uses are part of it",
        """\
The floor is over `tokenBudget`, and the team's usage evidence shows that nobody has used the named items for more than
`idleThresholdDays`. Such items are called dormant. They are still sent with every request.

Run `prefixlint governor apply --team` and commit the settings that it edits. This puts the items to sleep in Claude
Code: nothing is deleted, and `prefixlint governor wake ID` brings one back. Agents, MCP servers and manifests cannot be
put to sleep for a team, so remove or shorten those. Putting an item to sleep for yourself does not lower the shared
floor. To keep an item that is rarely needed, add its id to `pinned` in `.claude-code/governance.json`.
""",
    ),
    "item-over-budget": RuleHelp(
        "An item or a folder is over its own limit in `budgets`",
        """\
`budgets` in `.claude-code/governance.json` gives items and folders limits of their own:

```json
{"budgets": {"file:AGENTS.md": 2000, "skill:*": 120, "services/*": 6000}}
```

A key with a colon matches item ids, and each matching item must fit by itself. Any other key matches folders, and
limits the whole floor of a client that starts there. Shorten the item, or raise its entry.
""",
    ),
    "instructions-truncated": RuleHelp(
        "A client's size limit cuts or drops an instruction file",
        """\
Codex reads at most 32,768 bytes of `AGENTS.md` files, from the root down to the folder in which it starts. It cuts the
file that crosses the limit and drops those below it. So the model loses the instructions that are closest to its work,
and nobody is told. Claude Code cuts your auto-memory after 200 lines.

The finding names the lines that are lost. Shorten that file or the files above it, or raise `project_doc_max_bytes` in
`.codex/config.toml`.
""",
    ),
    "duplicate-instructions": RuleHelp(
        "A client sends the same file or passage twice",
        """\
Every request pays for both copies. A common cause is a `CLAUDE.md` that holds `@AGENTS.md`: Copilot CLI reads
`AGENTS.md` by itself, and then again through the import. If `CLAUDE.md` is a symbolic link to `AGENTS.md`, both clients
send the text once.

A passage counts when consecutive lines of at least 160 characters in all were already sent. Keep it in one file, and
delete the other copy. Under 200 tokens, this is only a note.
""",
    ),
    "invalid-settings": RuleHelp(
        "A client would ignore a whole settings file",
        """\
If a settings file is not valid JSON, or one known key has a value of the wrong type, Claude Code ignores the whole
file. `"statusLine": "echo hi"` is enough. The file's permissions and hooks then have no effect, and skills that it
switches off are sent again. The other clients ignore a settings file that they cannot parse, or refuse to start.

Correct the value that the message names. Until then, the floor is counted as if the file did not exist.
""",
    ),
    "estimator-drift": RuleHelp(
        "A token estimate no longer matches its count",
        """\
Code that has no tokenizer, such as `PluginGovernor`, relies on stored estimates. This estimate differs from the real
`cl100k_base` count by more than 15% and more than 20 tokens, or it was made with another tokenizer.

Run `prefixlint governor index`. It stores the count as the new estimate, and offers to rewrite a manifest's own
`estimatedTokens`. If a manifest has no stored estimate, a formula is used. The formula's drift is a note in
`governor check` and an error in `governor drift`.
""",
    ),
    "unmeasured": RuleHelp(
        "A file that should count cannot be read, or an index entry is out of date",
        """\
The gate does not pass on a floor that may be wrong. If the message names a file and a cause, such as a submodule that
is not checked out, fix that cause. If the settings or the tools of a server, hook or plugin have changed, or the lock
file has a merge conflict, run `prefixlint governor index` and commit `.claude-code/floor.lock.json`.
""",
    ),
    "not-indexed": RuleHelp(
        "A server, hook or plugin has never been measured",
        """\
The gate never starts the project's programs, so it cannot know what this item adds. It counts the item as nothing, and
reports the floor as a lower bound. That is a note for an item that the base commit had too, and an error for a new one.

Run `prefixlint governor index`, which asks before it starts anything, and commit `.claude-code/floor.lock.json`.
""",
    ),
    "stale-usage": RuleHelp(
        "The newest usage evidence is older than the idle threshold",
        """\
Days without use are counted up to each contributor's last recorded session. Old evidence therefore cannot show what
was used lately, or what was not. Run `prefixlint governor sync --push`, or run `prefixlint governor sync` and commit
the file that it writes under `.claude-code/usage/`.
""",
    ),
}

LIVE_RULES: dict[str, RuleHelp] = {
    "unstable-order": RuleHelp(
        "An MCP server lists its tools in a different order each time it starts",
        """\
Tools come first in a request. An agent that sends them in the server's order loses its whole cache each time the server
restarts. Sort the list in the server, or sort it by name in the agent.
""",
    ),
}
"""`governor drift --live` only. `prefixlint check` has a rule of the same id for source code."""
