"""Turn the exchanges of a log into replies, and work out which of them belong to one conversation."""

from weakref import WeakKeyDictionary

from prefixlint.traffic.conversations import Conversations
from prefixlint.traffic.logs.exchange import Exchange
from prefixlint.traffic.logs.requests import read_request
from prefixlint.traffic.logs.values import field_text
from prefixlint.traffic.request import NotARequest, Request
from prefixlint.traffic.usage.records import Reply
from prefixlint.traffic.usage.threads import Threads


class ExchangeLog:
    def __init__(self, threads: Threads, field: str | None) -> None:
        self._threads, self._field = threads, field
        self._conversations = Conversations()
        self._names: WeakKeyDictionary[Request, str] = WeakKeyDictionary()
        self._streaming: Reply | None = None

    def add(self, exchange: Exchange) -> None:
        if (response := exchange.response) is None:
            return
        # A recording holds each call once, and its ids are often scrubbed.
        reply_id = "" if exchange.origin == "recording" else response.id
        session = exchange.conversation or exchange.session or ""
        group = field_text(exchange.entry, self._field) if self._field else None
        reply, *sides = (
            Reply(
                reply_id and f"{reply_id}{'+' * index}",
                model or "unknown",
                *counters,
                time=exchange.time,
                session=session,
                group=group,
                service=response.service,
                is_request=not index,
            )
            for index, (model, counters) in enumerate([(response.model, response.counters), *response.side_calls])
        )
        reply.is_sum, reply.miss_reason, reply.missed = response.is_sum, response.miss_reason, response.missed_tokens
        reply.billed = None if sides else response.billed
        kind = exchange.entry.get("type")
        reply.finished = kind != "message_start"
        if kind == "message_delta" and self._streaming:  # it has the final counts, and no id
            self._streaming.absorb(reply)
        else:
            self._streaming = self._threads.add(reply, self._thread(exchange) or session)
        for side in sides:
            side.model = self._streaming.model if side.model == "unknown" else side.model
            self._threads.add(side, "")

    def _thread(self, exchange: Exchange) -> str:
        """Where no id was logged, the requests show which call follows which."""
        if exchange.conversation or exchange.body is None:
            return ""
        try:
            request = read_request(exchange)
        except NotARequest:
            return ""
        earlier = self._conversations.predecessor(request)
        # A second reply to the same turn starts a branch, which has its own sequence of counters.
        name = self._names.pop(earlier, None) if earlier else None
        self._names[request] = name or f"\0{len(self._threads.conversations)}"
        return self._names[request]
