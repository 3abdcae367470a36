import itertools
import shutil
import socket
import subprocess
import time

import pytest
import redis
from prefixlint.governor.dormancy import redis_store

from prefixlint import PluginGovernor

pytestmark = pytest.mark.skipif(not shutil.which("redis-server"), reason="redis-server is not installed")
KEY = "prefixlint:shop:usage"


class Server:
    def __init__(self, spawn, folder):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.spawn, self.folder = spawn, folder
        self.url = f"redis://:secret@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)

    def start(self):
        """It keeps no data over a restart."""
        options = ["--bind", "127.0.0.1", "--port", self.port, "--save", "", "--requirepass", "secret"]
        self.process = self.spawn("redis-server", *options, cwd=self.folder, stdout=subprocess.DEVNULL)
        for _ in range(500):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.01)
        raise TimeoutError("redis-server did not start")

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def server(repo, spawn, tmp_path, monkeypatch):
    server = Server(spawn, tmp_path)
    server.start()
    monkeypatch.setenv("PREFIXLINT_REDIS_URL", server.url)
    monkeypatch.setattr(redis_store, "_RETRIES", 1)
    repo.configure(project="shop")
    return server


def test_the_gate_reads_redis_in_place_of_usage_files(repo, me, idle_agent, server):
    assert me.run("sync", "--no-file").code == 0
    assert not (repo.root / ".claude-code/usage").exists()
    assert repo.standing("agent:infra") == ("dormant", 45)
    repo.configure(project="another")
    assert repo.standing("agent:infra") == ("unknown", None)


def test_syncs_in_any_order_give_the_same_result(repo, server):
    repo.add_agent("infra")
    people, results = [repo.person() for _ in range(3)], []
    for person, used in zip(people, (50, 35, 40), strict=True):
        person.uses("agent:infra", used)
        person.works(range(30))
    for order in itertools.permutations(people):
        server.client.flushall()
        for person in order:
            person.run("sync", "--no-file")
        results.append(server.client.hgetall(KEY))
    assert len(results[0]) == 3 and all(result == results[0] for result in results)
    assert repo.standing("agent:infra") == ("dormant", 35)


def test_a_teammates_use_reaches_the_filter_through_sync_alone(repo, me, server, plugins):
    me.seed_plain_table(("search", 45, 1))
    governor, teammate = PluginGovernor(), repo.person()
    teammate.run("record", "search")
    teammate.run("sync")
    assert governor.filter_manifest(plugins("search"))[0]["evicted"]
    me.run("sync")
    assert governor.filter_manifest(plugins("search")) == plugins("search")


@pytest.mark.parametrize("back_in_time", [True, False])
def test_a_restart_in_the_middle_of_a_sync_loses_nothing(repo, me, idle_agent, server, monkeypatch, back_in_time):
    teammate = repo.person()
    teammate.uses("agent:infra", 0)
    teammate.run("sync")
    me.run("sync")
    me.uses("agent:infra", 40)
    parse = redis_store._parse

    def restart_between_pull_and_push(fields):
        monkeypatch.setattr(redis_store, "_parse", parse)
        server.stop()
        if back_in_time:
            server.start()
        return parse(fields)

    monkeypatch.setattr(redis_store, "_parse", restart_between_pull_and_push)
    result = me.run("sync")
    if not back_in_time:
        assert result.code == 1 and "Redis is down" in result.err
        server.start()
        result = me.run("sync")
    assert result.code == 0 and server.client.hlen(KEY) == 2
    assert b'"idle_days": 40' in b"".join(server.client.hvals(KEY))
    assert repo.standing("agent:infra") == ("active", 0)


def test_with_redis_down_work_goes_on_and_the_gate_says_what_is_missing(repo, me, idle_agent, server, plugins):
    me.run("sync")
    server.stop()
    assert me.run("record", "search").err == "" and me.counts()["search"] == 1
    assert PluginGovernor().filter_manifest(plugins("search")) == plugins("search")
    gate = repo.person().run("check")
    assert "NO DATA" in gate.out and "usage could not be read" in gate.out and "secret" not in gate.out + gate.err
    assert repo.standing("agent:infra") == ("unknown", None)


def test_a_newer_entry_is_refused_by_name_and_kept(repo, me, idle_agent, server):
    server.client.hset(KEY, "later", '{"version": 2}')
    result = me.run("sync")
    assert result.code == 1 and "contributor later: format version 2" in result.err
    assert server.client.hget(KEY, "later") == b'{"version": 2}' and server.client.hlen(KEY) == 2
