"""LangSmith's runs, from LangChain or from its wrappers of the providers' SDKs."""

import re
from typing import Any

from prefixlint.traffic.bodies import is_body
from prefixlint.traffic.logs.exchange import Exchange
from prefixlint.traffic.logs.responses import add_response
from prefixlint.traffic.logs.values import (
    CONVERSATION_KEYS,
    SESSION_KEYS,
    Json,
    as_object,
    field,
    logged,
    moment,
    objects,
)

_ROLES = {"human": "user", "ai": "assistant"}
_SPEAKER = re.compile(r"^(System|Human|AI|Tool): ", re.MULTILINE)


def runs(entry: Json) -> list[Exchange] | None:
    if "run_type" not in entry:
        return None
    if entry["run_type"] == "llm":
        return [_run(entry)]
    return [exchange for child in objects(entry.get("child_runs")) for exchange in runs(child) or ()]


def _run(run: Json) -> Exchange:
    inputs, outputs = as_object(run.get("inputs")), as_object(run.get("outputs"))
    metadata, parameters = (as_object(field(run, f"extra.{key}")) for key in ("metadata", "invocation_params"))
    model = logged([inputs, parameters, metadata], ("model", "model_name", "model_id", "ls_model_name"))
    body = {**parameters, **as_object(parameters.get("model_kwargs")), **inputs, "model": model}
    exchange = Exchange(time=moment(run.get("start_time")), origin="export", failed=bool(run.get("error")))
    if isinstance(prompt := _only(inputs.get("prompts")), str):
        body["messages"], exchange.dropped = _from_text(prompt), ("breakpoints",)
    elif isinstance(messages := inputs.get("messages"), list):
        body["messages"] = list(map(_message, objects(_only(messages)) or objects(messages)))
    exchange.body = body if is_body(body) else None
    # One thread holds the calls of all its agents. The run's own `session_id` names the project.
    exchange.session = logged([metadata], CONVERSATION_KEYS + SESSION_KEYS)
    generated = field(_only(_only(outputs.get("generations"))), "message")
    add_response(exchange, generated, outputs, outputs.get("llm_output"), metadata)
    if exchange.response:
        exchange.response.model = exchange.response.model or model or ""
    return exchange


def _only(batch: Any) -> Any:
    """LangChain wraps a prompt, and a reply, in a batch of one."""
    return batch[0] if isinstance(batch, list) and batch else None


def _message(message: Json) -> Json:
    if "role" in message:
        return message
    fields = as_object(message.get("kwargs") or message.get("data")) or message
    kind = fields.get("role") or fields.get("type") or message.get("type")
    if kind == "constructor" and isinstance(path := message.get("id"), list) and path:
        kind = path[-1]
    role = str(kind).removesuffix("Chunk").removesuffix("Message").lower()
    sent = {key: fields.get(key) for key in ("content", "tool_calls", "tool_call_id")}
    return {"role": _ROLES.get(role, role), **sent}


def _from_text(prompt: str) -> list[Json]:
    """Some tracers flatten the messages to lines such as `Human: hello`."""
    lead, *pieces = _SPEAKER.split(prompt)
    turns = [("human", lead)] * bool(lead) + list(zip(pieces[::2], pieces[1::2], strict=True))
    return [{"role": _ROLES.get(who.lower(), who.lower()), "content": text.removesuffix("\n")} for who, text in turns]
