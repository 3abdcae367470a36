"""Request bodies in each provider's format, and transcript rows as the client writes them."""

import json
from datetime import UTC, datetime, timedelta

import pytest

MARKER = {"type": "ephemeral"}


class Bodies:
    """Each format takes the same system text, turns and tool names, and caches up to the last turn."""

    RULES = "Answer briefly, cite the handbook, and never guess at a figure that you have not seen. " * 300
    FORMATS = ("anthropic", "chat", "responses", "bedrock", "gemini")

    @staticmethod
    def _spec(name, key):
        return {"name": name, "description": f"Run {name}.", key: {"type": "object", "properties": {}}}

    @staticmethod
    def _roles(turns, assistant="assistant"):
        return [(assistant if index % 2 else "user", text) for index, text in enumerate(turns)]

    def anthropic(self, system="", turns=("q1",), tools=("read", "write"), mark="all", **more):
        messages = [{"role": role, "content": text} for role, text in self._roles(turns)]
        if mark in ("all", "turn"):
            messages[-1]["content"] = [{"type": "text", "text": turns[-1], "cache_control": MARKER}]
        block = {"type": "text", "text": self.RULES + system}
        return {
            "model": "claude-sonnet-4-5",
            "max_tokens": 100,
            "tools": [self._spec(name, "input_schema") for name in tools],
            "system": [{**block, "cache_control": MARKER} if mark in ("all", "system") else block],
            "messages": messages,
            **more,
        }

    def chat(self, system="", turns=("q1",), tools=("read", "write"), **more):
        history = [{"role": role, "content": text} for role, text in self._roles(turns)]
        return {
            "model": "gpt-5.2",
            "tools": [{"type": "function", "function": self._spec(name, "parameters")} for name in tools],
            "messages": [{"role": "system", "content": self.RULES + system}, *history],
            **more,
        }

    def responses(self, system="", turns=("q1",), tools=("read", "write"), **more):
        return {
            "model": "gpt-6-sol",
            "tools": [{"type": "function", **self._spec(name, "parameters")} for name in tools],
            "instructions": self.RULES + system,
            "input": [{"role": role, "content": text} for role, text in self._roles(turns)],
            **more,
        }

    def bedrock(self, system="", turns=("q1",), tools=("read", "write"), model="claude-sonnet-4-5", **more):
        point = {"cachePoint": {"type": "default"}}
        messages = [{"role": role, "content": [{"text": text}]} for role, text in self._roles(turns)]
        messages[-1]["content"].append(point)
        return {
            "modelId": f"us.anthropic.{model}-20250929-v1:0",
            "toolConfig": {"tools": [{"toolSpec": self._spec(name, "inputSchema")} for name in tools]},
            "system": [{"text": self.RULES + system}, point],
            "messages": messages,
            **more,
        }

    def gemini(self, system="", turns=("q1",), tools=("read", "write"), **more):
        return {
            "model": "models/gemini-2.5-pro",
            "tools": [{"functionDeclarations": [self._spec(name, "parameters") for name in tools]}],
            "systemInstruction": {"parts": [{"text": self.RULES + system}]},
            "contents": [{"role": role, "parts": [{"text": text}]} for role, text in self._roles(turns, "model")],
            **more,
        }


@pytest.fixture
def bodies():
    return Bodies()


@pytest.fixture(params=Bodies.FORMATS)
def any_format(request, bodies):
    return getattr(bodies, request.param)


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


@pytest.fixture
def diff(project):
    """Run `diff` on bodies as files, or as one log. The result's `failing` lists the rules that are not notes."""

    def run(*requests, log=False, options=()):
        files = {"log.jsonl": jsonl(requests)} if log else {f"{n}.json": body for n, body in enumerate(requests)}
        project.write(files)
        result = project.run("diff", *files, "--format", "json", *options)
        findings = result.json["findings"]
        result.failing = [finding["rule"] for finding in findings if finding["severity"] != "note"]
        result.notes = [finding["rule"] for finding in findings if finding["severity"] == "note"]
        assert result.code == bool(result.failing or result.json["errors"])
        return result

    return run


class Transcripts:
    START = datetime(2026, 3, 2, 12, tzinfo=UTC)

    def __init__(self, project, home):
        self.project, self.folder = project, home / ".claude" / "projects" / "slug"

    def row(self, kind, minute=0, **more):
        time = (self.START + timedelta(minutes=minute)).isoformat().replace("+00:00", "Z")
        return {"type": kind, "sessionId": "s1", "cwd": str(self.project.root), "timestamp": time, **more}

    def reply(self, id, minute=0, uncached=10, written=0, read=0, output=100, model="claude-sonnet-4-5", **more):
        usage = {
            "input_tokens": uncached,
            "cache_creation_input_tokens": written,
            "cache_read_input_tokens": read,
            "output_tokens": output,
            **more.pop("usage", {}),
        }
        message = {"id": id, "model": model, "content": more.pop("content", []), "usage": usage}
        return self.row("assistant", minute, message=message, **more)

    def write(self, rows, name="s1.jsonl"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(rows if isinstance(rows, bytes) else jsonl(rows))
        return path

    def usage(self, *options):
        return self.project.run("usage", "--format", "json", *options).json

    lines = staticmethod(jsonl)


@pytest.fixture
def transcripts(project, home):
    return Transcripts(project, home)
