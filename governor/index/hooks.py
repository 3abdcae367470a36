"""Run a SessionStart hook and count what the client would send of its output."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from prefixlint.core.tokens import TOKENIZER, count

from .. import lock
from ..files.documents import MAX_FILE_BYTES, mapping, strings
from ..floor.claude import facts
from ..floor.survey import Probe
from .launch import Launch

_SHELL_COULD_NOT_RUN_IT = (126, 127)
_NOISE_TOKENS = 8


def measure_hook(probe: Probe, launch: Launch) -> lock.HookEntry:
    status, output = _run(probe.config, launch)
    if status in _SHELL_COULD_NOT_RUN_IT:
        raise launch.failure(f"the shell could not run its command (exit {status})")
    tokens = _sent_tokens(launch.portable(output).strip(), bool(probe.config.get("async"))) if status == 0 else 0
    # A clock or an id in the output must not change the lock file on every run.
    if probe.entry and not probe.is_stale and abs(tokens - probe.entry.estimated_tokens) <= _NOISE_TOKENS:
        tokens = probe.entry.estimated_tokens if probe.entry.tokenizer_version == TOKENIZER else tokens
    return lock.HookEntry(settings=probe.settings, estimated_tokens=tokens, tokenizer_version=TOKENIZER)


def _sent_tokens(output: str, is_async: bool) -> int:
    try:
        reply = json.loads(output) if output.startswith("{") else None
    except (ValueError, RecursionError):
        reply = None
    if reply is None:
        label, text = "SessionStart:startup hook success", "" if is_async else output
    else:
        specific = mapping(reply.get("hookSpecificOutput"))
        context = strings(specific.get("additionalContext")) if specific.get("hookEventName") == "SessionStart" else []
        label, text = "SessionStart hook additional context", "".join(context)
    if len(text) > facts.MAX_HOOK_OUTPUT:
        return count(f"{label}: {text[: facts.HOOK_PREVIEW]}\n\n") + facts.HOOK_PREVIEW_FRAME_TOKENS
    return count(f"{label}: {text}\n\n") if text else 0


def _run(config: Mapping[str, Any], launch: Launch) -> tuple[int, str]:
    has_arguments = isinstance(config.get("args"), list)
    command = (
        [launch.expand(word) for word in (config["command"], *config["args"])] if has_arguments else config["command"]
    )
    # Files, not pipes: a child that the hook leaves running would hold a pipe open.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, tempfile.TemporaryFile() as output:
        payload = {
            "session_id": "00000000-0000-0000-0000-000000000000",
            "transcript_path": str(Path(scratch, "transcript.jsonl")),
            "cwd": str(launch.folder),
            "hook_event_name": "SessionStart",
            "source": "startup",
        }
        try:
            process = subprocess.Popen(
                command,
                shell=not has_arguments,
                cwd=launch.folder,
                env={**launch.variables, "CLAUDE_ENV_FILE": str(Path(scratch, "env"))},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise launch.failure("its command could not be started", str(error)) from None
        try:
            process.communicate(json.dumps(payload).encode(), timeout=launch.timeout)
        except subprocess.TimeoutExpired:
            raise launch.failure(f"not finished in {launch.timeout:g} s; raise --timeout if it is slow") from None
        finally:
            _stop(process)
        output.seek(0)
        return process.returncode, output.read(MAX_FILE_BYTES).decode(errors="replace")


def _stop(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        if sys.platform != "win32":  # the shell's children too
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
