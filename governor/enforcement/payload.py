"""What one hook payload says. The recording hook runs this on every use, so it imports little."""

import json
import os
from collections.abc import Mapping

from ..dormancy import signs
from ..dormancy.places import LOCAL_RECORD, TEAM_RECORD, checkout_root, project_key

Payload = Mapping[str, object]


def parse(data: bytes | str) -> Payload:
    payload = json.loads(data)
    if not isinstance(payload, dict):
        raise ValueError("expected a hook payload, which is a JSON object")
    return payload


def folder_of(payload: Payload) -> str:
    """The session's own folder comes first, as `cwd` follows every `cd`."""
    cwd = payload.get("cwd")
    return os.environ.get("CLAUDE_PROJECT_DIR") or (cwd if isinstance(cwd, str) and cwd else os.getcwd())


def use_in(payload: Payload) -> tuple[str, list[str]] | None:
    """Return what was used, and the keys by which a transcript or another hook knows the same use."""
    event = payload.get("hook_event_name")
    if event == "UserPromptExpansion":
        item_id, keys = signs.of_command(payload.get("command_name")), [payload.get("prompt_id")]
    elif event == "SubagentStart":
        agent = payload.get("agent_type")
        item_id, keys = f"agent:{agent}" if agent else None, [payload.get("agent_id")]
    else:
        item_id, keys = signs.of_tool(payload.get("tool_name"), payload.get("tool_input")), [payload.get("tool_use_id")]
        response = payload.get("tool_response")
        if item_id and item_id.startswith("agent:") and isinstance(response, dict):
            keys.append(response.get("agentId"))
    return (item_id, [str(key) for key in keys if key]) if item_id else None


def wake_hint(payload: Payload) -> str | None:
    """Say how to wake the command that was typed, if we put it to sleep."""
    prompt = payload.get("prompt")
    if payload.get("hook_event_name") != "UserPromptSubmit" or not isinstance(prompt, str) or prompt[:1] != "/":
        return None
    root = checkout_root(folder_of(payload))
    records = [(root, LOCAL_RECORD), (root, TEAM_RECORD), (project_key(root), LOCAL_RECORD)]
    if not any(os.path.exists(os.path.join(*record)) for record in records):
        return None
    from .notices import about_typed_command

    return about_typed_command(root, prompt.split(maxsplit=1)[0][1:])


def notice(text: str) -> str:
    """Of all that a hook can print, `systemMessage` is what the user sees and the model does not."""
    from prefixlint.core.terminal import printable

    return json.dumps({"systemMessage": "\n".join(map(printable, text.split("\n")))})
