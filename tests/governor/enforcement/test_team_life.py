"""The policy over a team's ordinary months."""

import json

import pytest


@pytest.fixture
def team(repo):
    repo.add_agent("infra")
    repo.commit(300)

    def join(works, used=None):
        person = repo.person()
        person.works(works)
        if used is not None:
            person.uses("agent:infra", used)
        person.run("sync")
        return person

    return join


def test_one_user_keeps_it_awake_for_all(repo, team):
    team(range(60), used=45)
    assert repo.standing("agent:infra") == ("dormant", 45)
    team(range(60), used=3)
    assert repo.standing("agent:infra") == ("active", 3)


@pytest.mark.parametrize(("days_back", "status"), [(1, "active"), (9, "active"), (10, "dormant")])
def test_a_holiday_puts_nothing_to_sleep(repo, team, days_back, status):
    team(range(60))
    team(range(days_back), used=45)
    assert repo.standing("agent:infra") == (status, 45)


def test_someone_who_stopped_syncing_is_frozen_not_idle(repo, team):
    team(range(50, 70), used=52)
    assert repo.standing("agent:infra") == ("active", 2)
    assert [finding["rule"] for finding in repo.person().run("check", "--format", "json").json["findings"]] == [
        "stale-usage"
    ]


@pytest.mark.parametrize(("left", "standing"), [(90, ("active", 0)), (91, ("dormant", 59))])
def test_a_leaver_counts_for_ninety_days(repo, team, left, standing):
    team(range(left, left + 20), used=left)
    team(range(60))
    assert repo.standing("agent:infra") == standing


@pytest.mark.parametrize("used", [45, None])
def test_a_newcomer_resets_nothing(repo, team, used):
    team(range(46), used)
    team(range(3))
    assert repo.standing("agent:infra") == ("dormant", 45)


def test_a_newcomer_alone_proves_nothing(repo, team):
    team(range(12))
    assert repo.standing("agent:infra") == ("active", 11)


def test_someone_who_never_syncs_is_allowed_for_by_min_contributors(repo, team):
    repo.configure(minContributors=2)
    synced = team(range(60), used=45)
    assert repo.standing("agent:infra") == ("unknown", None)
    assert "NO DATA on usage: 1 contributor" in repo.person().run("floor").out
    assert "Would put agent:infra" in synced.run("apply", "--governance-dry-run").out
    team(range(60))
    assert repo.standing("agent:infra") == ("dormant", 45)


def test_a_usage_file_from_the_future_displaces_nobody(repo, team):
    team(range(60), used=3)
    idle = {"agent:infra": {"used": False, "idle_days": 99, "session_days": 10}}
    repo.write({".claude-code/usage/skewed.json": {"version": 1, "date": "2999-01-01", "items": idle}})
    assert repo.standing("agent:infra") == ("active", 3)


def test_a_new_item_is_active_before_and_after_a_sync(repo, team):
    person = team(range(60))
    repo.add_agent("fresh")
    repo.commit(2)
    assert repo.standing("agent:fresh") == ("active", 0)
    person.run("sync")
    assert [repo.standing(f"agent:{name}") for name in ("fresh", "infra")] == [("active", 2), ("dormant", 59)]


def test_a_new_server_in_an_old_file_is_new(repo, me):
    servers = {"old.db": {"command": "db"}}
    repo.write({".mcp.json": {"mcpServers": servers}})
    repo.commit(100)
    repo.write({".mcp.json": {"mcpServers": {**servers, "new": {"command": "db"}}}})
    repo.commit(5)
    me.works(range(50))
    me.run("sync")
    assert [repo.standing(f"mcp:{name}") for name in ("old.db", "new")] == [("dormant", 49), ("active", 5)]
    me.uses("mcp:old_db", 1)
    me.run("sync")
    assert repo.standing("mcp:old.db") == ("active", 1)


def test_a_use_proves_installation_whatever_git_says(repo, me):
    repo.add_agent("infra")
    repo.commit(0)
    me.uses("agent:infra", 45)
    me.works(range(45))
    me.run("sync")
    assert repo.standing("agent:infra") == ("dormant", 45)


def test_a_listing_dates_a_personal_item(repo, me):
    for name in ("listed", "unlisted"):
        repo.add_skill(name, folder=me.home / ".claude")
    me.log(me.row(40, None, "attachment", attachment={"type": "skill_listing", "names": ["listed"]}))
    me.works(range(50))
    me.run("sync")
    standings = [repo.standing(f"skill:{name}", "--personal", person=me) for name in ("listed", "unlisted")]
    assert standings == [("dormant", 40), ("active", 0)]


def test_the_ledger_is_read_only_with_personal(repo, me, idle_agent):
    me.run("sync", "--no-file")
    assert repo.standing("agent:infra", person=me) == ("unknown", None)
    assert repo.standing("agent:infra", "--personal", person=me) == ("dormant", 45)


@pytest.mark.parametrize(
    ("pin", "status"), [("skill:kit:*", "pinned"), ("plugin:kit@acme", "pinned"), ("skill:x", "dormant")]
)
def test_a_plugin_needed_only_in_incidents_is_pinned_by_any_part(repo, me, pin, status):
    repo.add_plugin()
    repo.configure(pinned=[pin])
    repo.commit(100)
    me.works(range(60))
    me.run("sync")
    assert repo.standing("plugin:kit@acme") == (status, 59)
    me.run("apply")
    assert repo.local.exists() is (status == "dormant")


def test_using_any_part_uses_the_plugin(repo, me):
    repo.add_plugin()
    repo.commit(100)
    me.works(range(60))
    me.uses("agent:kit:helper", 7)
    me.run("sync")
    assert repo.standing("plugin:kit@acme") == ("active", 7)


def test_instruction_files_are_never_dormant(repo, team):
    repo.write({"CLAUDE.md": "Be brief."})
    repo.commit(200)
    team(range(60))
    assert repo.standing("file:CLAUDE.md") == ("active", None)


def test_client_sessions_say_nothing_of_manifests_until_their_use_is_reported(repo, me):
    repo.configure(manifests=["plugins/*.json"])
    repo.write({"plugins/search.json": {"id": "search", "schema": {}}})
    repo.commit(100)
    me.works(range(60))
    me.run("sync")
    assert repo.standing("manifest:search") == ("unknown", None)
    repo.calendar.advance(-45)
    me.run("record", "search")
    repo.calendar.advance(45)
    me.run("sync")
    assert repo.standing("manifest:search") == ("dormant", 45)


@pytest.mark.parametrize(("wakes", "weight"), [(3, 1), (4, 0.5)])
def test_an_item_that_keeps_being_woken_weighs_half(repo, me, wakes, weight):
    repo.add_agent("infra", 600)
    for _ in range(wakes):
        me.run("wake", "agent:infra")
    repo.calendar.advance(60)
    me.works(range(20))
    me.run("sync")
    (item,) = repo.report()["items"]
    assert item["tax"] == pytest.approx(item["tokens"] * 9.98 * weight, rel=0.001)
    me.run("apply")
    assert repo.local.exists() is (weight == 1)
    assert json.loads(next((repo.root / ".claude-code/usage").iterdir()).read_text())["items"]["agent:infra"]["used"]
