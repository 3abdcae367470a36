"""Nothing that is in use goes to sleep, and no sleep, wake or pin is lost or misreported."""

import json
import shlex
import shutil
import sys

import pytest
from prefixlint.governor.enforcement import json_text


@pytest.fixture
def worktree(repo, idle_agent):
    def add(*options):
        repo.project.git("worktree", "add", "-q", *options, str(repo.root.parent / "feature"))
        return repo.root.parent / "feature"

    return add


@pytest.mark.parametrize("is_emptied", [False, True])
def test_a_worktree_that_a_sync_has_seen_stays_ours(repo, me, worktree, is_emptied):
    folder = worktree("--detach")
    me.run("sync")
    me.uses("agent:infra", 1, cwd=str(folder / "src"))
    repo.project.git("worktree", "remove", str(folder))
    if is_emptied:
        (folder / "src").mkdir(parents=True)
    me.run("sync")
    assert repo.standing("agent:infra") == ("active", 1)


@pytest.mark.parametrize(("options", "fields"), [(["--detach"], {"gitBranch": "HEAD"}), ([], {})])
def test_a_worktree_that_came_and_went_between_syncs_keeps_its_uses(repo, me, worktree, options, fields):
    folder = worktree(*options)
    me.uses("agent:infra", 1, cwd=str(folder), **fields)
    me.uses("agent:not-ours", 1, cwd=str(folder), **fields)
    repo.project.git("worktree", "remove", str(folder))
    assert "Nothing to put to sleep" in me.run("apply").out
    assert me.counts() == {"agent:infra": 2}


def test_sessions_in_a_folder_that_may_not_be_ours_make_nothing_idle(repo, me):
    repo.add_agent("infra")
    repo.commit(100)
    me.uses("agent:infra", 45)
    me.works(range(45), cwd=str(repo.root.parent / "gone"), gitBranch="main")
    me.run("sync")
    assert repo.standing("agent:infra") == ("active", 0)


@pytest.mark.parametrize("kind", ["plain folder", "another repository", "deleted project", "path used again"])
def test_a_use_in_what_is_known_to_be_another_project_is_not_ours(repo, me, worktree, monkeypatch, kind):
    other = repo.root.parent / "feature"
    if kind == "path used again":
        worktree()
        me.run("sync")
        repo.project.git("worktree", "remove", str(other))
    other.mkdir()
    if kind != "plain folder":
        repo.project.git("init", "-q", str(other))
    me.uses("agent:infra", 1, cwd=str(other / "gone" if kind == "another repository" else other), gitBranch="main")
    if kind == "deleted project":
        with monkeypatch.context() as patch:
            patch.chdir(other)
            me.run("sync")
        shutil.rmtree(other)
    me.run("sync")
    assert repo.standing("agent:infra") == ("dormant", 45)


@pytest.mark.parametrize(("retention", "standing"), [(14, ("active", 15)), (60, ("dormant", 85))])
def test_days_whose_transcripts_were_deleted_unread_are_not_idle(repo, me, idle_agent, retention, standing):
    (me.home / ".claude/settings.json").write_text(json.dumps({"cleanupPeriodDays": retention}))
    me.run("sync")
    repo.calendar.advance(40)
    me.transcript().unlink()
    me.log(*(me.row(day, "hello") for day in range(14)), name="later")
    me.run("sync")
    assert repo.standing("agent:infra") == standing


def test_pins_that_are_added_at_the_same_moment_all_stay(repo, me, spawn):
    names = [f"s{number}" for number in range(4)]
    for name in names:
        repo.add_skill(name, 5)
    # Each process waits before it writes, so without a lock all of them would start from the same text.
    program = (
        "import os, time; from prefixlint.cli import main; "
        "os.fsync = lambda _: time.sleep(0.3); raise SystemExit(main())"
    )
    pins = [spawn(sys.executable, "-c", program, "governor", "pin", name) for name in names]
    assert [pin.wait() for pin in pins] == [0] * 4
    pinned = json.loads((repo.root / ".claude-code/governance.json").read_text())["pinned"]
    assert sorted(pinned) == [f"skill:{name}" for name in names]


@pytest.fixture
def idle_skill(repo, me):
    repo.add_skill("deploy")
    repo.configure(tokenBudget=5)
    repo.commit(100)
    me.works(range(60))
    me.run("sync")


TEAM_SLEEPS = [("sleep", "--team", "skill:deploy"), ("apply", "--team")]


@pytest.mark.parametrize("command", TEAM_SLEEPS)
@pytest.mark.parametrize("ignored", [".claude/settings.json", ".claude-code/asleep.json"])
def test_a_team_sleep_that_git_would_not_share_is_refused(repo, me, idle_skill, command, ignored):
    repo.write({".gitignore": ignored})
    before, result = repo.files(), me.run(*command)
    assert (result.code, result.out, repo.files()) == (2, "", before)
    assert f"git ignores {ignored}" in result.err


def test_a_tracked_file_is_shared_whatever_gitignore_says(repo, me, idle_skill):
    repo.write({".claude/settings.json": {}})
    repo.commit()
    repo.write({".gitignore": ".claude/settings.json"})
    assert "Saves" in me.run("sleep", "--team", "skill:deploy").out


@pytest.mark.parametrize("is_ignored", [True, False])
@pytest.mark.parametrize(
    "command", [("governor", "sync"), ("governor", "pin", "agent:infra"), ("init", "--no-hooks", "--no-workflow")]
)
def test_a_file_to_commit_that_git_ignores_is_named(repo, idle_agent, command, is_ignored):
    repo.write({".gitignore": ".claude-code/" if is_ignored else ".claude-code/local/"})
    result = repo.project.run(*command)
    assert ("git ignores .claude-code/" in result.out + result.err) is is_ignored


@pytest.mark.parametrize("command", TEAM_SLEEPS)
def test_the_undo_line_undoes_it_for_the_team(repo, me, idle_skill, command):
    undo = me.run(*command).out.partition("Undo: prefixlint governor ")[2].splitlines()[0]
    assert repo.standing("skill:deploy")[0] == "asleep"
    assert me.run(*shlex.split(undo)).code == 0
    assert repo.standing("skill:deploy")[0] == "active"


@pytest.fixture
def add_namesake(repo, me):
    """The project has a server `db`. This gives the user one of the same name."""
    repo.write({".mcp.json": {"mcpServers": {"db": {"command": "theirs"}}}})

    def add(scope):
        servers = {"mcpServers": {"db": {"command": "mine"}}}
        state = servers if scope == "user" else {"projects": {repo.root.as_posix(): servers}}
        repo.write({me.home / ".claude/.claude.json": state})

    return add


def running_db(repo, me):
    (item,) = repo.report("--personal", person=me)["items"]
    return None if item["status"] == "asleep" else item["scope"]


def test_a_personal_server_does_not_take_the_place_of_a_sleeping_one(repo, me, add_namesake):
    add_namesake("user")
    assert "Both sleep" in me.run("sleep", "mcp:db").out
    assert running_db(repo, me) is None
    assert "personal" not in me.run("wake", "mcp:db").out
    assert running_db(repo, me) == "shared"


def test_a_server_that_slept_twice_wakes_as_the_projects(repo, me, add_namesake):
    assert "Both sleep" not in me.run("sleep", "mcp:db").out
    add_namesake("user")
    me.run("sleep", "mcp:db")
    assert running_db(repo, me) is None
    me.run("wake", "mcp:db")
    assert (running_db(repo, me), repo.local.exists()) == ("shared", False)


@pytest.mark.parametrize("command", [("wake", "mcp:db"), ("pin", "mcp:db"), ("uninstall",)])
def test_a_wake_says_when_a_personal_server_answers_to_the_name(repo, me, add_namesake, command):
    me.run("sleep", "mcp:db")
    add_namesake("local")
    result = me.run(*command)
    assert running_db(repo, me) == "personal"
    assert "mcp:db is now your personal, local-scope server" in result.out + result.err


def test_the_settings_are_read_as_often_for_many_items_as_for_few(repo, me, monkeypatch):
    scans = []
    monkeypatch.setattr(json_text, "_members", lambda *at, real=json_text._members: scans.append(1) or real(*at))

    def scans_for(count):
        names = [f"s{number}" for number in range(count)]
        for name in names:
            repo.add_skill(name, 5)
            repo.add_agent(name, 5)
        ids = [f"{kind}:{name}" for name in names for kind in ("skill", "agent")]
        scans.clear()
        assert (me.run("sleep", *ids).code, me.run("wake", *ids).code, repo.local.exists()) == (0, 0, False)
        return len(scans)

    assert scans_for(2) == scans_for(40)


@pytest.mark.parametrize(("skills", "sleeps"), [("[deploy, other]", False), ("other, deploy", False), ("other", True)])
def test_a_skill_that_an_agent_loads_stays_awake(repo, me, idle_skill, skills, sleeps):
    repo.write({".claude/agents/oncall.md": f"---\nname: oncall\ndescription: Incidents.\nskills: {skills}\n---\n"})
    assert ("Put skill:deploy to sleep" in me.run("apply").out) is sleeps
