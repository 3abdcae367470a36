"""What to damage, and which commands then read it."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from seeds import projects

from prefixlint import fingerprint

CHECKOUT = Path(__file__).parents[2]
ROOT = "@ROOT@"
"""Stands for the project's folder."""
TRANSCRIPT = "home/.claude/projects/p/s.jsonl"


class Target(NamedTuple):
    projects: list[dict[str, bytes]]
    endings: tuple[str, ...]
    """Of the files that may be damaged."""
    commands: list[str]


def _folder(name: str) -> dict[str, bytes]:
    top = CHECKOUT / name
    return {path.relative_to(top).as_posix(): path.read_bytes() for path in sorted(top.rglob("*")) if path.is_file()}


def _lines(*rows: Any) -> bytes:
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def _bodies(text: str) -> list[dict[str, Any]]:
    tool, mark = {"name": "read", "description": "Read."}, {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
    schema, ask = {"type": "object", "properties": {"path": {"type": "string"}}}, {"role": "user", "content": "Hi"}
    use = {"type": "tool_use", "id": "t1", "name": "read", "input": {"path": "a"}}
    return [
        {
            "model": "claude-sonnet-4-5",
            "tools": [{**tool, "input_schema": schema}],
            "system": [{"type": "text", "text": text, **mark}],
            "messages": [ask, {"role": "assistant", "content": [{**use, **mark}]}],
        },
        {
            "model": "gpt-5.2",
            "tools": [{"type": "function", "function": {**tool, "parameters": schema}}],
            "messages": [{"role": "system", "content": text}, ask],
        },
        {"model": "gpt-5.2", "instructions": text, "input": [ask, {"type": "function_call", "arguments": "{}"}]},
        {
            "modelId": "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
            "toolConfig": {"tools": [{"toolSpec": {**tool, "inputSchema": {"json": schema}}}]},
            "system": [{"text": text}, {"cachePoint": {"type": "default"}}],
            "messages": [{"role": "user", "content": [{"text": "Hi"}]}],
        },
        {
            "model": "models/gemini-2.5-pro",
            "tools": [{"functionDeclarations": [{**tool, "parameters": schema}]}],
            "systemInstruction": {"parts": [{"text": text}]},
            "contents": [{"role": "user", "parts": [{"text": "Hi"}]}],
        },
    ]


def _requests() -> list[dict[str, bytes]]:
    first, second = (_bodies(f"{'Be brief. ' * 1500} It is {time}.") for time in ("10:01:00", "10:02:30"))
    logs = [_lines(a, {"conversation_id": "c", "request": b}) for a, b in zip(first, second, strict=True)]
    logs.append(_lines(*(fingerprint(bodies[0], "key") for bodies in (first, second))))
    return [{"log.jsonl": log} for log in logs]


def _usage() -> dict[str, bytes]:
    counters = {"input_tokens": 9, "output_tokens": 5, "cache_read_input_tokens": 2000}
    counters |= {"cache_creation_input_tokens": 70, "cache_creation": {"ephemeral_1h_input_tokens": 70}}
    rows = []
    for days, (tool, given) in enumerate((("Skill", {"skill": "release"}), ("Agent", {"subagent_type": "infra"}))):
        row = {"sessionId": "s", "cwd": ROOT, "timestamp": (datetime.now(UTC) - timedelta(3 - days)).isoformat()}
        use = {"type": "tool_use", "id": f"t{days}", "name": tool, "input": given}
        reply = {"id": f"m{days}", "model": "claude-sonnet-4-5", "content": [use], "usage": counters}
        typed = {"role": "user", "content": "<command-name>/triage</command-name>"}
        rows.append({**row, "type": "user", "uuid": f"u{days}", "message": typed})
        rows.append({**row, "type": "assistant", "uuid": f"a{days}", "message": reply})
    chat = {"prompt_tokens": 2000, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 1024}}
    responses = _lines(
        {"id": "m", "model": "claude-sonnet-4-5", "usage": counters},
        {"id": "c", "model": "gpt-5.2", "created": 1_770_000_000, "usage": chat},
        {"modelVersion": "gemini-2.5-pro", "usageMetadata": {"promptTokenCount": 9, "cachedContentTokenCount": 4}},
    )
    return _folder("examples/governor") | {TRANSCRIPT: _lines(*rows), "responses.jsonl": responses}


def _settings() -> dict[str, bytes]:
    manifest = {"id": "m", "description": "Search.", "tools": [{"name": "t", "inputSchema": {}}], "estimatedTokens": 30}
    entry = {"path": "prompts.py", "rule": "volatile-time", "code": "f", "count": 1}
    server = {"settings": "0", "tools": [{"name": "t", "tokens": 9}]}
    return {
        **_folder("examples/governor"),
        **_folder("examples/support_bot"),
        ".claude-code/governance.json": _lines({"tokenBudget": 9, "pinned": ["agent:x*"], "manifests": ["m.*"]}),
        ".claude-code/floor.lock.json": _lines({"version": 1, "servers": {"db": server}}),
        ".claude/settings.json": _lines({"skillOverrides": {"triage": "off"}, "permissions": {"deny": ["Bash"]}}),
        ".claude/settings.local.json": b'{\n  "permissions": {"deny": [ ]},\n  "hooks": {"Stop": []}\n}\n',
        "m.json": _lines(manifest),
        "m.yaml": b"id: y\nschema: &s {type: object}\ndescription: >\n  Find.\n",
        "prefixlint.toml": b'exclude = ["a/[bc]"]\n[[sinks]]\ncall = "llm.*.ask"\nsystem = ["system", 0]\n'
        b'[[sources]]\nkind = "identity"\nname = "^(own|our)er"\n[[sanitizers]]\ncall = "tidy"\n',
        ".gitignore": b"/build/\n*.py[cod]\n!keep/**\n",
        ".prefixlint-baseline.json": _lines({"version": 1, "findings": [entry]}),
        ".pre-commit-config.yaml": b"repos:\n- repo: meta\n  hooks:\n  - id: identity  # why\nci: {skip: []}\n",
    }


def targets() -> dict[str, Target]:
    cases = [{name: text.encode() for name, text in files.items()} for files in projects().values()]
    floors = [_folder(f"benchmarks/floor/fixtures/{name}") for name in ("full", "with-plugins", "agents-md")]
    lint, gate = "check --all --no-cache", "governor check --all"
    edits = ["governor sleep agent:infra", "governor sleep --team skill:release", "governor install"]
    return {
        "python": Target(cases, (".py",), [lint, "check --diff --no-cache"]),
        "typescript": Target(cases, (".ts", ".tsx", ".js", ".mjs", "tsconfig.json", "package.json"), [lint]),
        "templates": Target(cases, (".j2", ".jinja", ".txt", ".md", ".yaml"), [lint]),
        "floor": Target(floors, (".md", ".json"), [gate]),
        "settings": Target(
            [_settings()], (".json", ".yaml", ".toml", ".gitignore"), [lint, gate, *edits, "governor uninstall", "init"]
        ),
        "requests": Target(_requests(), (".jsonl",), ["diff log.jsonl", "diff log.jsonl --consecutive --format sarif"]),
        "usage": Target([_usage()], (".jsonl",), ["usage", "usage responses.jsonl", "governor sync", gate]),
    }
