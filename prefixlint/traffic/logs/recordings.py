"""Recorded HTTP traffic: VCR cassettes from Python and Ruby, and HAR files."""

import base64
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from prefixlint.traffic.logs.exchange import Exchange
from prefixlint.traffic.logs.http import http_exchange
from prefixlint.traffic.logs.values import Json, as_object, field, moment, objects


def cassette(entry: Json) -> list[Exchange] | None:
    interactions = entry.get("interactions", entry.get("http_interactions"))
    if not isinstance(interactions, list):
        return None
    return [exchange for each in objects(interactions) if (exchange := _interaction(each))]


def har(entry: Json) -> list[Exchange] | None:
    entries = field(entry, "log.entries")
    if not isinstance(entries, list):
        return None
    exchanges = []
    for each in objects(entries):
        request, response = as_object(each.get("request")), as_object(each.get("response"))
        content = as_object(response.get("content"))
        reply = _from_base64(content.get("text")) if content.get("encoding") == "base64" else content.get("text")
        sent = field(request, "postData.text")
        if _is_post(request) and (found := http_exchange(str(request.get("url")), sent, response.get("status"), reply)):
            found.time = moment(each.get("startedDateTime"))
            exchanges.append(found)
    return sorted(exchanges, key=lambda exchange: exchange.time or 0)


def _interaction(interaction: Json) -> Exchange | None:
    request, response = as_object(interaction.get("request")), as_object(interaction.get("response"))
    if not _is_post(request):
        return None
    status = field(response, "status.code") or response.get("status_code")
    url, encoding = str(request.get("uri") or request.get("url")), _header(response, "content-encoding")
    exchange = http_exchange(url, _body(request), status, _body(response), encoding)
    if exchange is not None:
        with suppress(ValueError, OverflowError):
            date = interaction.get("recorded_at") or _header(response, "date")
            exchange.time = moment(date) or parsedate_to_datetime(str(date)).timestamp()
        if "parsed_body" in request:  # a serializer that writes the body as YAML sorts its keys
            exchange.dropped = ("key order",)
    return exchange


def _is_post(request: Json) -> bool:
    return str(request.get("method", "POST")).upper() == "POST"


def _body(message: Json) -> Any:
    body = next((message[key] for key in ("parsed_body", "body", "content") if message.get(key)), None)
    if isinstance(body, dict) and "base64_string" in body:
        return _from_base64(body["base64_string"])
    return body["string"] if isinstance(body, dict) and "string" in body else body


def _header(message: Json, name: str) -> str:
    value = next((value for key, value in as_object(message.get("headers")).items() if str(key).lower() == name), "")
    return str(value[0] if isinstance(value, list) and value else value)


def _from_base64(text: Any) -> bytes | None:
    try:
        return base64.b64decode(text)
    except (ValueError, TypeError):
        return None
