"""Render the request of an exchange as a cache sees it."""

from prefixlint.core.providers import Providers
from prefixlint.traffic.bodies import read_body
from prefixlint.traffic.fingerprints import VERSION_KEY, read_fingerprint
from prefixlint.traffic.logs.exchange import Exchange
from prefixlint.traffic.request import Request


def read_request(exchange: Exchange, providers: Providers | None = None) -> Request:
    """Raises NotARequest."""
    body = exchange.body
    request = read_fingerprint(body) if body and VERSION_KEY in body else read_body(body, providers)
    request.conversation, request.session, request.host = exchange.conversation, exchange.session, exchange.host
    request.time, request.response, request.failed = exchange.time, exchange.response, exchange.failed
    request.label, request.line = exchange.label, exchange.line
    request.model = request.model or (exchange.response.model if exchange.response else "")
    is_marked = request.automatic or any(block.marker for block in request.blocks)
    request.dropped = tuple(detail for detail in exchange.dropped if detail != "breakpoints" or not is_marked)
    return request
