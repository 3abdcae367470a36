"""Usage that is shared through git refs, against a bare remote on this machine."""

import io
import json
import subprocess
import sys
import threading
import time
from contextlib import chdir
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from prefixlint.governor.dormancy import usage_refs
from prefixlint.governor.enforcement import sharing

from prefixlint.cli.action.credentials import git_credentials


class Team:
    def __init__(self, repo, folder):
        self.repo, self.git, self.folder, self.remote = repo, repo.project.git, folder, folder / "remote.git"
        repo.add_skill("deploy")
        repo.configure(tokenBudget=5)
        repo.commit(100)
        self.git("clone", "-q", "--bare", ".", self.remote)
        self.git("remote", "add", "origin", self.remote.as_uri())

    def clone(self, name, *options):
        self.git("clone", "-q", *options, self.remote.as_uri(), self.folder / name)
        return self.folder / name

    def join(self, name, person=None):
        """Somebody with a clone, and a session in it on each of the last 60 days."""
        person, clone = person or self.repo.person(), self.clone(name)
        person.works(range(60), cwd=str(clone))
        return person, clone

    def run(self, person, clone, *argv):
        with chdir(clone):
            return person.run(*argv)

    def check_in_ci(self, name="ci"):
        return self.run(self.repo.person(), self.clone(name, "--depth=1"), "check", "--format", "json").json

    def refs(self):
        return self.git("-C", self.remote, "for-each-ref", "--format=%(refname)").split()

    def published(self):
        (ref,) = (ref for ref in self.refs() if ref.startswith("refs/prefixlint/usage/"))
        return json.loads(self.git("-C", self.remote, "show", f"{ref}:usage.json"))["items"]


@pytest.fixture
def team(repo, tmp_path):
    return Team(repo, tmp_path.resolve())


def rules(report):
    return [finding["rule"] for finding in report["findings"]]


def test_six_people_reach_a_verdict_in_a_shallow_clone_with_no_usage_commit(repo, team, spawn):
    for number in range(6):
        team.git("commit", "-q", "--allow-empty", "-m", "work", "--author", f"dev{number} <{number}@example.invalid>")
    team.git("push", "-q", "origin", "main")
    head, members = team.git("rev-parse", "main"), [team.join(f"clone{number}") for number in range(6)]
    assert team.run(*members[0], "sync", "--push").code == 0
    assert rules(team.check_in_ci("early")) == ["floor-over-budget"]

    pushes = []
    for person, clone in members[1:]:
        person.enter()
        pushes.append(spawn(sys.executable, "-m", "prefixlint", "governor", "sync", "--push", cwd=clone))
    assert [push.wait() for push in pushes] == [0] * 5

    report = team.check_in_ci()
    assert rules(report) == ["dormant-over-budget"]
    assert [report["evidence"][key] for key in ("source", "contributors", "committers")] == ["usage refs", 6, 6]
    assert team.git("-C", team.remote, "rev-parse", "main") == head
    assert [ref for ref in team.refs() if not ref.startswith("refs/prefixlint/usage/")] == ["refs/heads/main"]
    assert [team.git("-C", clone, "status", "--porcelain") for _, clone in members] == [""] * 6


def test_an_unreachable_remote_loses_nothing(repo, team):
    person, clone = team.join("clone")
    person.uses("skill:deploy", 3, cwd=str(clone))
    away = team.remote.rename(team.folder / "away")
    result = team.run(person, clone, "sync", "--push")
    assert result.code == 1 and "Nothing is lost" in result.err
    assert "usage could not be fetched" in team.run(person, clone, "check").out
    person.transcript().unlink()
    away.rename(team.remote)
    assert team.run(person, clone, "sync", "--push").code == 0
    assert team.published()["skill:deploy"]["idle_days"] == 3
    assert "up to date" in team.run(person, clone, "sync", "--push").out


def test_old_copies_of_the_refs_put_nothing_to_sleep(team):
    member = team.join("clone")
    team.run(*member, "sync", "--push")
    away = team.remote.rename(team.folder / "away")
    result = team.run(*member, "apply", "--team")
    assert result.code == 1 and "Skipped skill:deploy" in result.out
    away.rename(team.remote)
    assert "Put skill:deploy to sleep" in team.run(*member, "apply", "--team").out


def test_two_clones_of_one_person_that_push_at_once_lose_nothing(team, monkeypatch):
    person, first = team.join("first")
    _, second = team.join("second", person)
    person.uses("skill:deploy", 2, cwd=str(second))
    commit, rivals = usage_refs.UsageRefs._commit, [second]

    def commit_after_a_rival(refs, content):
        if rivals:
            assert team.run(person, rivals.pop(), "sync", "--push").code == 0
        return commit(refs, content)

    monkeypatch.setattr(usage_refs.UsageRefs, "_commit", commit_after_a_rival)
    assert team.run(person, first, "sync", "--push").code == 0
    assert team.published()["skill:deploy"]["idle_days"] == 2


def test_a_push_from_a_branch_that_lacks_an_item_keeps_its_use(team):
    person, clone = team.join("clone")
    person.uses("skill:deploy", 2, cwd=str(clone))
    team.run(person, clone, "sync", "--push")
    team.git("-C", clone, "rm", "-rq", ".claude/skills")
    team.run(person, clone, "sync", "--push")
    assert team.published()["skill:deploy"]["idle_days"] == 2


def test_a_use_counts_whether_it_is_in_a_file_or_in_a_ref(repo, team, me):
    me.works(range(60))
    me.run("sync")
    assert repo.standing("skill:deploy") == ("dormant", 59)
    person, clone = team.join("clone")
    person.uses("skill:deploy", 4, cwd=str(clone))
    team.run(person, clone, "sync", "--push")
    assert repo.standing("skill:deploy") == ("active", 4)


def test_no_git_hook_runs_and_no_tag_is_touched(team):
    person, clone = team.join("clone")
    for name in ("pre-push", "reference-transaction", "pre-commit", "post-commit"):
        (clone / ".git/hooks" / name).write_text(f"#!/bin/sh\ntouch '{team.folder}/ran'\nexit 1\n")
    team.git("-C", clone, "tag", "-am", "mine", "mine")
    for hook in (clone / ".git/hooks").iterdir():
        hook.chmod(0o755)
    for setting in ("push.followTags", "fetch.pruneTags", "commit.gpgSign", "push.gpgSign"):
        team.git("-C", clone, "config", setting, "true")
    assert team.run(person, clone, "sync", "--push").code == 0
    assert not (team.folder / "ran").exists()
    assert (team.git("-C", clone, "tag"), len(team.refs())) == ("mine\n", 2)


@pytest.fixture
def locked_remote(team):
    """An HTTP remote on loopback that refuses everybody. Gives its address and the credentials that it was sent."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers.get_all("Authorization"))
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        team.git("remote", "set-url", "origin", f"{address}/secret-path.git")
        yield address, seen
        server.shutdown()


def test_nothing_asks_for_credentials_or_prints_the_url(team, me, locked_remote, monkeypatch):
    asker = team.folder / "ask"
    asker.write_text(f"#!/bin/sh\ntouch '{team.folder}/asked'\n")
    asker.chmod(0o755)
    monkeypatch.setenv("GIT_ASKPASS", str(asker))
    team.git("config", "core.askPass", asker)
    me.works(range(60))
    push, check = me.run("sync", "--push"), me.run("check")
    assert "no stored credentials" in push.err and "could not be fetched" in check.out
    assert not (team.folder / "asked").exists()
    assert "secret-path" not in push.err + check.out


@pytest.mark.parametrize("is_our_server", [True, False])
def test_the_actions_token_goes_to_its_own_server_only(team, me, locked_remote, monkeypatch, is_our_server):
    address, seen = locked_remote
    team.git("config", f"http.{address}/.extraheader", "Authorization: kept by the checkout")
    monkeypatch.setenv("INPUT_TOKEN", "t")
    monkeypatch.setenv("GITHUB_SERVER_URL", address if is_our_server else "http://127.0.0.1:1")
    with git_credentials():
        me.run("check")
    assert seen[0] == ["basic eC1hY2Nlc3MtdG9rZW46dA==" if is_our_server else "kept by the checkout"]


@pytest.mark.parametrize(
    ("variables", "settings", "contributors"),
    [
        ({}, {}, 1),
        ({"PRE_COMMIT": "1"}, {}, 0),
        ({"PRE_COMMIT": "1", "CI": "1"}, {}, 1),
        ({}, {"fetchUsage": False}, 0),
    ],
)
def test_when_the_gate_fetches(repo, team, monkeypatch, variables, settings, contributors):
    team.run(*team.join("clone"), "sync", "--push")
    repo.configure(**settings)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert repo.report()["evidence"]["contributors"] == contributors


def test_a_ref_that_holds_no_usage_is_named_and_holds_sleep_back(repo, team):
    team.run(*team.join("clone"), "sync", "--push")
    team.git("push", "-q", "origin", "main:refs/prefixlint/usage/junk")
    report = repo.report()
    assert (report["evidence"]["contributors"], report["errors"]) == (1, [])
    assert "refs/prefixlint/usage/junk" in report["evidence"]["notes"][0]
    assert "Skipped skill:deploy" in repo.person().run("apply", "--team").out
    team.git("push", "-q", "origin", ":refs/prefixlint/usage/junk")
    assert repo.report()["evidence"]["notes"] == []


def test_a_package_with_its_own_settings_has_its_own_refs(repo, team, me):
    repo.write({"api/.claude-code/governance.json": {}})
    repo.add_skill("migrate", folder="api/.claude")
    me.works(range(60))
    assert team.run(me, repo.root / "api", "sync", "--push").code == 0
    assert repo.report()["evidence"]["contributors"] == 0
    assert repo.report("--start", "api")["evidence"]["contributors"] == 1


def test_sharing_needs_a_remote(repo, me, idle_agent):
    for command in (("sync", "--push"), ("install", "--share")):
        result = me.run(*command)
        assert result.code == 2 and "no git remote" in result.err


def test_the_installed_hook_pushes_after_it_has_returned(repo, team, me):
    me.works(range(60))
    me.run("install", "--share")
    gate = team.remote / "hooks/pre-receive"
    gate.write_text(f"#!/bin/sh\nfor n in $(seq 600); do [ -e '{team.folder}/open' ] && exit; sleep 0.1; done\n")
    gate.chmod(0o755)
    command = json.loads(repo.local.read_text())["hooks"]["SessionEnd"][0]["hooks"][0]["command"]
    payload = json.dumps({"hook_event_name": "SessionEnd", "cwd": str(repo.root)})
    done = subprocess.run(command, shell=True, input=payload, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr, team.refs()) == ("", "", ["refs/heads/main"])
    (team.folder / "open").touch()
    deadline = time.monotonic() + 50
    while len(team.refs()) < 2 and time.monotonic() < deadline:
        time.sleep(0.1)
    assert team.published()["skill:deploy"]["idle_days"] == 59


def test_the_hook_pushes_once_a_day_and_reports_lasting_failure(repo, team, me, monkeypatch):
    started = []
    monkeypatch.setattr(sharing, "launcher", lambda: started.append(1) or [sys.executable, "-Sc", ""])

    def session(*options):
        payload = {"hook_event_name": "SessionStart", "cwd": str(repo.root)}
        monkeypatch.setattr(sys, "stdin", io.StringIO(json.dumps(payload)))
        return me.run("record", "--session", *options).out

    assert (session(), started) == ("", [])
    assert (session("--share"), session("--share"), started) == ("", "", [1])
    repo.calendar.advance(3)
    assert "has not been shared since" in session("--share")
    me.run("sync", "--push")
    repo.calendar.advance(3)
    assert (session("--share"), started) == ("", [1, 1, 1])
