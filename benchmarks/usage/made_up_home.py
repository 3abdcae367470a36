"""Write transcripts shaped like the client's, with known totals."""

import json
import random
import sysconfig
import uuid
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

MODELS = ("claude-opus-4-6", "claude-sonnet-4-5-20250929")
START = datetime(2026, 3, 1, tzinfo=UTC)


class Home:
    """Tool results are slices of the standard library's source, so they have real text's escapes."""

    def __init__(self, config: Path, project: Path) -> None:
        self.folder, self.project = config / "projects" / "project", project
        self.random = random.Random(0)
        sources = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
        self.corpus = "".join(path.read_text(encoding="utf-8", errors="replace") for path in sources)
        self.totals: Counter[str] = Counter()

    def fill(self, size: int) -> None:
        while size > 0:
            session = self._id()
            size -= self.write(f"{session}.jsonl", session, self.random.randint(5, 300))
            for _ in range(self.random.randint(0, 2)):
                agent = self._id()[:8]
                name = f"{session}/subagents/agent-{agent}.jsonl"
                size -= self.write(name, session, self.random.randint(3, 40), agent)

    def write(self, name: str, session: str, replies: int, agent: str | None = None) -> int:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        rows = (
            json.dumps(row, ensure_ascii=False, separators=(",", ":")) for row in self._rows(session, replies, agent)
        )
        return path.write_bytes("\n".join([*rows, ""]).encode())

    def _rows(self, session: str, replies: int, agent: str | None) -> Iterator[dict[str, Any]]:
        now = START + timedelta(days=self.random.uniform(0, 28))
        parent = None

        def row(lead: dict[str, Any], **later: Any) -> dict[str, Any]:
            nonlocal parent
            thread = {"parentUuid": parent, "isSidechain": bool(agent), **({"agentId": agent} if agent else {})}
            parent, stamp = self._id(), now.isoformat(timespec="milliseconds").replace("+00:00", "Z")
            place = {"userType": "external", "entrypoint": "cli", "cwd": str(self.project), "sessionId": session}
            build = {"version": "2.1.358", "gitBranch": "main"}
            return {**thread, **lead, "uuid": parent, "timestamp": stamp, **later, **place, **build}

        user = {"promptId": self._id(), "type": "user"}
        yield row({**user, "message": {"role": "user", "content": self._text(300)}})
        for _ in range(8):
            text = self._text(2000)
            listing = {"type": "skill_listing", "content": text}
            yield row({"attachment": listing, "type": "attachment"}, rendered=[{"content": text}])
        yield {"type": "api-request-shape", "sessionId": session, "shape": {"system": self._text(30000)}}
        model, cached = self.random.choice(MODELS), 0
        for _ in range(replies):
            pause = self.random.expovariate(1 / 70)
            now += timedelta(seconds=pause)
            added = self.random.randint(100, 900) if cached else 15000
            read, cached = cached if pause < 300 else 0, cached + added
            usage = self._usage(cached - read, read)
            call, request = f"toolu_{self._id()}", f"req_{self._id()}"
            yield {"type": "api-request", "sessionId": session, "tail": [self._id() * 2 for _ in range(12)]}
            message = {"id": f"msg_{self._id()}", "type": "message", "role": "assistant", "model": model}
            for block in self._blocks(call):
                reply = {**message, "content": [block], "usage": usage}
                yield row({"message": reply, "requestId": request, "type": "assistant"})
            text = self._text(3000)
            result = {"role": "user", "content": [{"tool_use_id": call, "type": "tool_result", "content": text}]}
            copy = {"type": "text", "file": {"content": text}}
            yield row({**user, "message": result}, toolUseResult=copy, sourceToolAssistantUUID=parent)

    def _blocks(self, call: str) -> list[dict[str, Any]]:
        blocks: list[dict[str, Any]] = [
            {"type": "thinking", "thinking": self._text(400), "signature": self.random.randbytes(300).hex()},
            {"type": "text", "text": self._text(200)},
            {"type": "tool_use", "id": call, "name": "Read", "input": {"file_path": f"src/{self._id()[:4]}.py"}},
        ]
        return blocks[self.random.randint(0, 2) :]

    def _usage(self, written: int, read: int) -> dict[str, Any]:
        output = self.random.randint(20, 900)
        self.totals.update(
            requests=1, uncached_tokens=3, written_tokens=written, read_tokens=read, output_tokens=output
        )
        return {
            "input_tokens": 3,
            "cache_creation_input_tokens": written,
            "cache_read_input_tokens": read,
            "output_tokens": output,
            "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
            "service_tier": "standard",
            "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": written},
            "speed": "standard",
        }

    def _text(self, median: int) -> str:
        length = min(int(median * self.random.lognormvariate(0, 1.1)), 100_000)
        start = self.random.randrange(len(self.corpus) - length)
        return self.corpus[start : start + length]

    def _id(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128)))
