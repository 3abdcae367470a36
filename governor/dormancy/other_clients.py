"""Read uses from the logs of Codex, Gemini CLI, OpenCode and Copilot CLI into the ledger."""

import re
from collections.abc import Callable, Iterator, Set
from pathlib import Path
from typing import Any

from prefixlint.core.client_logs import CLIENTS, Client, Record, find_logs, read_records

from . import clock, signs
from .attribution import Claim
from .reading import Bookmark, Collector

Uses = Iterator[tuple[str | None, object]]
"""Each item that a record uses, with a key that tells this use from others in the session."""

_SKILL_FILE = re.compile(r"([^\s\"'\\/]+)[\\/]+SKILL\.md")
_MENTIONED_SKILL = re.compile(r"<skill>\s*<name>([^<]+)</name>")
_AGENT_ARGUMENT = re.compile(r'"agent_type"\s*:\s*"([^"]+)"')
_GEMINI_SERVER = re.compile(r".* \((.+) MCP Server\)")


def read_other_clients(collector: Collector) -> None:
    for client in CLIENTS:
        for log in find_logs(client):
            try:
                _read(collector, client, log)
            except OSError as error:
                collector.reading.cannot_read(log, error)


def _read(collector: Collector, client: Client, log: Path) -> None:
    """A log that has changed is read again. Each use has a key, so none counts twice."""
    known, started = collector.take_bookmark(log), clock.now()
    files = [log.stat(), *(journal.stat() for journal in log.parent.glob(f"{log.stem}.db-wal") if client == "opencode")]
    mark = " ".join(f"{file.st_size}:{file.st_mtime_ns}" for file in files if file.st_size)
    if mark == known.mark:
        return
    changed = min(files[0].st_mtime_ns // 10**6, started)
    if log.suffix == ".zst" and collector.bookmark_of(log.with_suffix("")).offset < changed:
        collector.note_unobserved(changed // clock.DAY_MS)
    # The day of overlap covers rows that were being written during the last run, and a clock that was set back.
    for record in read_records(client, log, collector.reading.skipped, changed_since=known.offset - clock.DAY_MS):
        claim = collector.attribution.claim(record.cwd) if record.cwd else Claim.POSSIBLY_OURS
        if claim is not Claim.OTHER and record.at and collector.add_activity(client, record.at, claim):
            for item_id, key in _USES[client](record, collector.installed):
                if item_id:
                    collector.add_use(item_id, record.at, [f"{record.session} {key or record.id}"], claim)
    collector.store(log, Bookmark(started, mark))
    collector.reading.changed += 1
    collector.reading.bytes += files[0].st_size


def _codex(record: Record, installed: Set[str]) -> Uses:
    """Codex has no skill tool. The model reads the skill's file, or the user's `$name` puts it in a message."""
    data, call = record.data, record.data.get("call_id")
    if _at(data, "item", "type") == "McpToolCall":  # the only sign of a call that a script made
        yield _server(_at(data, "item", "server")), _at(data, "item", "id")
    elif data.get("type") in ("function_call", "custom_tool_call", "local_shell_call"):
        arguments = str(data.get("arguments") or data.get("input") or data.get("action"))
        name = str(data.get("namespace") or data.get("name"))
        if name.startswith("mcp__"):  # here the server's name has `_` for `-`
            yield from ((server, call) for server in _servers_of(name.removeprefix("mcp__") + "_", installed))
        elif data.get("name") == "spawn_agent":
            yield from ((f"agent:{agent}", call) for agent in _AGENT_ARGUMENT.findall(arguments))
        elif "SKILL.md" in arguments and "*** Begin Patch" not in arguments:
            yield from ((f"skill:{skill}", call) for skill in _SKILL_FILE.findall(arguments))
    elif data.get("role") == "user":
        for block in _objects(data.get("content")):
            if mention := _MENTIONED_SKILL.match(str(block.get("text"))):
                yield f"skill:{mention[1]}", None


def _gemini(record: Record, installed: Set[str]) -> Uses:
    for call in _objects(record.data.get("toolCalls")):
        name, key = str(call.get("name")), call.get("id")
        if name == "activate_skill":
            yield _item("skill", _at(call, "args", "name")), key
        elif name == "invoke_agent":
            yield _item("agent", _at(call, "args", "agent_name")), key
        elif shown := _GEMINI_SERVER.fullmatch(str(call.get("displayName"))):
            yield _server(shown[1]), key
        elif name.startswith("mcp_"):
            yield from ((server, key) for server in _servers_of(name.removeprefix("mcp_"), installed))


def _opencode(record: Record, installed: Set[str]) -> Uses:
    data, tool = record.data, record.data.get("tool")
    if record.kind == "message" and data.get("role") == "user":  # sub-agents get a user message too
        agent = _item("agent", data.get("agent"))
        yield (agent if agent in installed else None), "agent"
    elif tool == "skill":
        yield _item("skill", _at(data, "state", "input", "name")), None
    elif isinstance(tool, str):
        yield from ((server, None) for server in _servers_of(tool, installed))


def _copilot(record: Record, installed: Set[str]) -> Uses:
    data = record.data
    if record.kind in ("skill.invoked", "skill.invoked_ref"):
        yield _item("skill", data.get("name")), None
    elif record.kind == "tool.execution_start":
        yield _server(data.get("mcpConfigServerName") or data.get("mcpServerName")), None
    elif record.kind == "subagent.started" or (record.kind == "subagent.selected" and not record.subagent):
        yield _item("agent", data.get("agentName")), None


_USES: dict[Client, Callable[[Record, Set[str]], Uses]] = {
    "codex": _codex,
    "gemini": _gemini,
    "opencode": _opencode,
    "copilot": _copilot,
}


def _servers_of(tool: str, installed: Set[str]) -> set[str]:
    """`my_db_query` can be a tool of `my` or of `my_db`. It counts for each installed server that it could be from."""
    if "_" not in tool:
        return set()
    servers = {signs.of_server(name.removeprefix("mcp:")) for name in installed if name.startswith("mcp:")}
    spelled = f"mcp:{tool}".replace("-", "_")
    return {server for server in servers if spelled.startswith(f"{server}_".replace("-", "_"))}


def _item(kind: str, name: object) -> str | None:
    return f"{kind}:{name}" if name and isinstance(name, str) else None


def _server(name: object) -> str | None:
    return signs.of_server(name) if name and isinstance(name, str) else None


def _at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _objects(value: object) -> list[dict[str, Any]]:
    return [member for member in value if isinstance(member, dict)] if isinstance(value, list) else []
