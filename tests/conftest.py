"""Fixtures for every test: a made-up home, a scratch project, and the command run in process."""

import json
import os
import subprocess
import textwrap
import threading
from dataclasses import dataclass
from fnmatch import fnmatchcase
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from prefixlint.cli import main
from prefixlint.testing._replies import compose, encode, endpoint_of

# Variables that change what prefixlint, git or pytest does. A test that wants one sets it, so that the suite gives the
# same result on a laptop, in a hook and in CI.
INHERITED = [
    *("CI", "CI_*", "GITHUB_*", "RUNNER_*", "INPUT_*", "GITLAB_CI", "JENKINS_URL", "TEAMCITY_VERSION", "TF_BUILD"),
    *("BUILD_NUMBER", "PREFIXLINT_*", "PRE_COMMIT*", "GIT_*", "GITHEAD_*", "XDG_*", "OTEL_*", "*_COLOR"),
    *("CLAUDE_*", "ANTHROPIC_*", "ENABLE_TOOL_SEARCH", "SLASH_COMMAND_TOOL_CHAR_BUDGET"),
    *("CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME", "OPENCODE_DB"),
]


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if any(fnmatchcase(name, pattern) for pattern in INHERITED):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    monkeypatch.setenv("PREFIXLINT_CACHE_DIR", str(home / "cache"))
    monkeypatch.setenv("PREFIXLINT_DEBUG", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    return home


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@dataclass
class Project:
    root: Path
    capsys: pytest.CaptureFixture

    def write(self, files):
        """Write text (dedented), bytes, or anything else as JSON."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if not isinstance(content, bytes):
                content = (textwrap.dedent(content) if isinstance(content, str) else json.dumps(content)).encode()
            path.write_bytes(content)

    def run(self, *argv):
        try:
            code = main([str(word) for word in argv])
        except SystemExit as stop:
            code = stop.code
        return Result(code, *self.capsys.readouterr())

    def git(self, *argv):
        return subprocess.run(["git", *argv], cwd=self.root, check=True, capture_output=True, text=True).stdout

    def commit(self, message="change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)


@pytest.fixture
def project(tmp_path, monkeypatch, capsys, home):
    """An empty git repository that is the working directory."""
    project = Project((tmp_path / "project").resolve(), capsys)
    project.root.mkdir()
    project.git("init", "-q", "-b", "main")
    monkeypatch.chdir(project.root)
    return project


CLOCK = """\
from datetime import datetime


def reply(client, history):
    instructions = f"You are helpful. It is {datetime.now()}."
    return client.responses.create(model="gpt-5.5", instructions=instructions, input=history)
"""


@pytest.fixture
def clock():
    """A program with `volatile-time` on line 5."""
    return CLOCK


@pytest.fixture
def steady():
    """The same program, mended."""
    return CLOCK.replace(" It is {datetime.now()}.", "")


@pytest.fixture
def found(project):
    """Run the lint, and give each finding as `path:line rule`."""

    def found(*options):
        report = project.run("check", "--format", "json", *options).json
        assert report["errors"] == []
        return [f"{finding['path']}:{finding['line']} {finding['rule']}" for finding in report["findings"]]

    return found


@pytest.fixture
def checkout():
    return Path(__file__).parents[1]


class Provider(BaseHTTPRequestHandler):
    """A model API on loopback. A test may set `server.behaviour` to answer in another way."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.seen.append((self.path, self.headers, content))
        if self.server.behaviour:
            return self.server.behaviour(self)
        body = json.loads(content)
        endpoint, streamed = endpoint_of(self.path, body)
        kind, data = encode(self.path, compose(endpoint, body, "ok", len(self.server.seen), streamed))
        return self.answer(200, data, {"content-type": kind})

    do_GET = do_POST

    def answer(self, status, data, headers):
        self.send_response(status)
        for name, value in {"content-length": len(data), **headers}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


@pytest.fixture
def provider(monkeypatch):
    """Every client's base URL leads to the mock, with dummy keys, and no library looks anything else up."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Provider)
    server.seen, server.behaviour, server.url = [], None, f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "AWS_", "AZURE_", "LANGSMITH_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    urls = ("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "AWS_ENDPOINT_URL")
    keys = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
    local = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")
    settings = {
        **dict.fromkeys(urls, server.url),
        **dict.fromkeys(keys, "dummy-secret"),
        **{f"LITELLM_LOCAL_{name}": "True" for name in local},
        "OPENAI_BASE_URL": f"{server.url}/v1",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    yield server
    server.shutdown()
    server.server_close()
