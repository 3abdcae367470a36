"""A scratch project that can be asked about its floor. The benchmark's project builders are importable here."""

import json
import sys
import threading
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[3] / "benchmarks" / "floor"))

from floor_projects import Project


class Repo:
    def __init__(self, project, home):
        self.root, self.home, self.git, self.commit = project.root, home, project.git, project.commit
        self._run = project.run

    def write(self, *groups):
        for files in groups:
            Project(files).build(self.root, self.home)

    def configure(self, **values):
        self.write({".claude-code/governance.json": values})

    def record_usage(self, idle_days, days_ago=0):
        items = {name: {"used": True, "idle_days": days, "session_days": 10} for name, days in idle_days.items()}
        day = date.today() - timedelta(days_ago)
        self.write({".claude-code/usage/one.json": {"version": 1, "date": day.isoformat(), "items": items}})

    def run(self, *argv):
        return self._run("governor", *argv)

    def report(self, *argv):
        return self.run("floor", "--format", "json", *argv).json

    def tokens(self, *argv):
        return self.report(*argv)["floor"]["tokens"]

    def items(self, *argv):
        return {item["id"]: item for item in self.report(*argv)["items"]}

    def rendered(self, *argv):
        return self.run("floor", "--render", *argv).out

    def verdict(self, *argv, command="check"):
        """Return the exit status, and each finding's rule and severity."""
        result = self.run(command, "--format", "json", *argv)
        self.findings = result.json["findings"]
        return result.code, [(finding["rule"], finding["severity"]) for finding in self.findings]

    @property
    def lock_text(self):
        return (self.root / ".claude-code/floor.lock.json").read_text()

    @property
    def lock(self):
        return json.loads(self.lock_text)


@pytest.fixture
def repo(project, home, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":" if sys.platform != "win32" else ";")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    return Repo(project, home)


@pytest.fixture
def website():
    """Serve `website.pages` on loopback. `website.hits` counts the requests."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.hits += 1
            page = server.pages.get(self.path.partition("?")[0])
            self.send_response(404 if page is None else 200)
            self.end_headers()
            self.wfile.write(json.dumps(page).encode())

        def do_POST(self):
            self.send_error(401)

        def log_message(self, *args):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.pages, server.hits, server.url = {}, 0, f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
