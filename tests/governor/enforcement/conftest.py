"""A project with heavy items, people who work in it, and a calendar that tests can move."""

import itertools
import json
import re
import sqlite3
import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

_ids = itertools.count()


def prose(words):
    return " ".join(itertools.islice(itertools.cycle(["alpha", "beta", "gamma", "delta"]), words))


class Calendar:
    def __init__(self, monkeypatch):
        self.start = self.now = datetime.now(UTC)
        real = time.time_ns
        monkeypatch.setattr(time, "time_ns", lambda: real() + (self.now - self.start).days * 86_400 * 10**9)

    def advance(self, days):
        self.now += timedelta(days)

    def ago(self, days):
        return self.now - timedelta(days)


class Person:
    """Somebody with a home of their own. `run` makes it the current one."""

    def __init__(self, home, repo):
        self.home, self.repo = home, repo
        self.ledger = home / ".claude-code/governance.db"

    def enter(self):
        for name in ("HOME", "USERPROFILE"):
            self.repo.monkeypatch.setenv(name, str(self.home))
        self.repo.monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(self.home / ".claude"))

    def run(self, *argv):
        self.enter()
        return self.repo.project.run("governor", *argv)

    def transcript(self, name="session"):
        path = self.home / ".claude/projects" / re.sub(r"\W|_", "-", str(self.repo.root)) / f"{name}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def row(self, days_ago, content, kind="user", **fields):
        timestamp = self.repo.calendar.ago(days_ago).isoformat().replace("+00:00", "Z")
        row = {"type": kind, "uuid": f"u{next(_ids)}", "timestamp": timestamp, "cwd": str(self.repo.root)}
        return {**row, "message": {"role": kind, "content": content}, **fields}

    def log(self, *rows, name="session"):
        with self.transcript(name).open("a") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)

    def works(self, days_ago, **fields):
        self.log(*(self.row(day, "hello", **fields) for day in days_ago))

    def uses(self, item_id, days_ago, tool_use_id=None, **fields):
        kind, _, name = item_id.partition(":")
        tool, arguments = {
            "agent": ("Agent", {"subagent_type": name}),
            "skill": ("Skill", {"skill": name}),
            "mcp": (f"mcp__{name}__echo", {}),
        }[kind]
        block = {"type": "tool_use", "id": tool_use_id or f"toolu_{next(_ids)}", "name": tool, "input": arguments}
        self.log(self.row(days_ago, [block], "assistant", **fields))

    def sql(self, query, *parameters):
        self.ledger.parent.mkdir(exist_ok=True)
        with closing(sqlite3.connect(self.ledger)) as connection, connection:
            return connection.execute(query, parameters).fetchall()

    def counts(self):
        return dict(self.sql("SELECT plugin_id, invoke_count FROM plugin_usage WHERE invoke_count"))

    def seed_plain_table(self, *rows):
        """Rows are (id, days since the last use, count)."""
        self.sql("CREATE TABLE plugin_usage (plugin_id TEXT PRIMARY KEY, last_invoked, invoke_count, token_estimate)")
        for item_id, days_ago, count in rows:
            at = round(self.repo.calendar.ago(days_ago).timestamp() * 1000)
            self.sql("INSERT INTO plugin_usage VALUES (?, ?, ?, 7)", item_id, at, count)


class Repo:
    def __init__(self, project, monkeypatch, homes):
        self.project, self.root, self.monkeypatch, self.homes = project, project.root, monkeypatch, homes
        self.write, self.calendar = project.write, Calendar(monkeypatch)
        self.local, self.shared = self.root / ".claude/settings.local.json", self.root / ".claude/settings.json"

    def person(self):
        return Person(self.homes.mktemp("person"), self)

    def configure(self, **settings):
        self.write({".claude-code/governance.json": settings})

    def add_agent(self, name, words=1000):
        self.write({f".claude/agents/{name}.md": f"---\nname: {name}\ndescription: {prose(words)}\n---\nBody\n"})

    def add_skill(self, name, words=250, folder=".claude"):
        self.write({f"{folder}/skills/{name}/SKILL.md": f"---\ndescription: {prose(words)}\n---\nBody\n"})

    def add_plugin(self, name="kit"):
        market = {"acme": {"source": {"source": "directory", "path": "./market"}}}
        self.write(
            {
                "market/.claude-plugin/marketplace.json": {
                    "name": "acme",
                    "owner": {"name": "Acme"},
                    "plugins": [{"name": name, "source": f"./{name}"}],
                },
                f"market/{name}/.claude-plugin/plugin.json": {"name": name},
                f"market/{name}/agents/helper.md": f"---\nname: helper\ndescription: {prose(1000)}\n---\nBody\n",
                ".claude/settings.json": {"extraKnownMarketplaces": market, "enabledPlugins": {f"{name}@acme": True}},
            }
        )
        self.add_skill("lint", 20, f"market/{name}")

    def commit(self, days_ago=0):
        with self.monkeypatch.context() as patch:
            for role in ("AUTHOR", "COMMITTER"):
                patch.setenv(f"GIT_{role}_DATE", self.calendar.ago(days_ago).isoformat(timespec="seconds"))
            self.project.commit()

    def report(self, *options, person=None):
        """By default, what CI sees with an empty home."""
        return (person or self.person()).run("floor", "--format", "json", *options).json

    def standing(self, item_id, *options, person=None):
        item = next(item for item in self.report(*options, person=person)["items"] if item["id"] == item_id)
        return item["status"], item["idle_days"]

    def files(self):
        found = (path for path in self.root.rglob("*") if path.is_file() and ".git" not in path.parts)
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in found}


@pytest.fixture
def repo(project, monkeypatch, tmp_path_factory):
    return Repo(project, monkeypatch, tmp_path_factory)


@pytest.fixture
def me(repo):
    person = repo.person()
    person.enter()
    return person


@pytest.fixture
def idle_agent(repo, me):
    """`agent:infra`, last used 45 days ago, with a session on every day since."""
    repo.add_agent("infra")
    repo.commit(100)
    me.uses("agent:infra", 45)
    me.works(range(45))


@pytest.fixture
def plugins():
    """Manifests as an agent passes them, of 1,000 tokens each unless given."""

    def build(*ids, tokens=1000):
        return [{"id": key, "name": key, "schema": {"type": "object"}, "estimatedTokens": tokens} for key in ids]

    return build


@pytest.fixture
def spawn():
    """Start processes that are gone when the test ends."""
    started = []

    def start(*command, **options):
        started.append(subprocess.Popen([str(word) for word in command], **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
