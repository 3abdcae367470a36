"""For each kind of item, the gentlest client setting that removes it from the request."""

from ..dormancy.signs import of_server
from ..dormancy.sleep_record import Edit
from ..items import Item


def sleep_edit(item: Item, has_namesake: bool = False) -> Edit | None:
    """`has_namesake` says that the user has a personal server of this name, which must not take the item's place."""
    match item.kind:
        case "plugin":
            return Edit(("enabledPlugins", item.name), False)
        case "skill" | "command":  # the model no longer sees it, and typing it still works
            return Edit(("skillOverrides", item.name), "user-invocable-only")
        case "agent":
            return Edit(("permissions", "deny"), f"Agent({item.name})", append=True)
        case "mcp" if item.scope == "shared" and not has_namesake:  # denying its tools would leave its instructions in
            return Edit(("disabledMcpjsonServers",), item.name, append=True)
        case "mcp":
            return Edit(("deniedMcpServers",), {"serverName": item.name}, append=True)
    return None


def override(team_edit: Edit) -> Edit:
    """Return the local setting that beats the team's."""
    return Edit(team_edit.key, True if team_edit.value is False else "on")


def obstacle(item: Item, team: bool) -> str | None:
    """Say why the item cannot be put to sleep, if it cannot."""
    edit = sleep_edit(item)
    if item.kind == "manifest":
        return "it is another agent's tool, which `PluginGovernor.filter_manifest` leaves out"
    if edit is None:
        return "only plugins, skills, commands, agents and MCP servers can sleep"
    if team and edit.append:
        return (
            "a teammate could not wake it, because Claude Code merges that setting from all settings files; "
            f"remove it from {item.path}, or have each person run `prefixlint governor apply`"
        )
    return None


def commands_of(item: Item) -> tuple[str, ...]:
    """What a user types to reach the item. One that ends in `:` or `__` is a prefix."""
    typed = [f"{item.name.rpartition('@')[0]}:"] if item.kind == "plugin" else []
    for item_id in (item.id, *item.aliases, *item.parts):
        kind, _, name = item_id.partition(":")
        if kind == "mcp":
            typed.append(f"mcp__{of_server(name).removeprefix('mcp:')}__")
        elif kind in ("skill", "command"):  # the client also takes a plugin's command without the plugin's name
            typed.append(name.partition(":")[2] if item.kind == "plugin" else name)
    return tuple(sorted(set(typed)))
