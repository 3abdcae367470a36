"""An item is dormant for the team only on the evidence of most of the people who commit."""

import json

import pytest


@pytest.fixture
def team(repo):
    repo.add_skill("deploy")
    repo.configure(tokenBudget=5)
    repo.commit(100)

    class Team:
        def commit(self, *authors, days_ago=0):
            with repo.monkeypatch.context() as patch:
                patch.setenv("GIT_COMMITTER_DATE", repo.calendar.ago(days_ago).isoformat(timespec="seconds"))
                for author in authors:
                    repo.project.git("commit", "-q", "--allow-empty", "-m", "work", "--author", author)

        def hire(self, count):
            self.commit(*(f"dev{n} <dev{n}@example.invalid>" for n in range(count)))

        def sync(self, works=range(60), email=None):
            person = repo.person()
            if email:
                (person.home / ".gitconfig").write_text(f"[user]\nemail = {email}\n")
            person.works(works)
            assert person.run("sync").code == 0

    return Team()


@pytest.mark.parametrize(("voices", "status"), [(1, "unknown"), (3, "unknown"), (4, "dormant")])
def test_more_than_half_of_the_committers_must_have_shared_usage(repo, team, voices, status):
    team.hire(6)
    for _ in range(voices):
        team.sync()
    assert repo.standing("skill:deploy")[0] == status
    said = repo.person().run("apply", "--team").out
    assert repo.shared.exists() is (status == "dormant")
    assert ("6 people committed in the last 30 days, so 4 must share" in said) is (status == "unknown")


def test_a_number_that_is_set_by_hand_overrides_the_majority(repo, team):
    team.hire(6)
    team.sync()
    repo.configure(minContributors=1)
    assert repo.standing("skill:deploy")[0] == "dormant"


@pytest.mark.parametrize(
    ("authors", "committers"),
    [
        (["dependabot[bot] <1+dependabot[bot]@users.noreply.github.com>", "Release Bot <ci@example.invalid>"], 0),
        (["Talbot <talbot@example.invalid>", "dev <abbot@example.invalid>"], 2),
        (["dev <dev@example.invalid>", "dev <1+dev@users.noreply.github.com>", "Dev <DEV@example.invalid>"], 1),
        (["Dev One <home@example.invalid>", "Dev One <work@example.invalid>"], 1),
        (["dev <one@example.invalid>", "dev <two@example.invalid>"], 2),
    ],
)
def test_who_counts_as_a_committer(repo, team, authors, committers):
    team.commit("leaver <leaver@example.invalid>", days_ago=40)
    team.commit(*authors)
    team.sync()
    assert repo.report()["evidence"]["committers"] == committers


def test_work_on_an_unmerged_branch_counts(repo, team):
    repo.project.git("switch", "-qc", "topic")
    team.hire(3)
    repo.project.git("switch", "-q", "main")
    team.sync()
    assert repo.standing("skill:deploy")[0] == "unknown"


def test_a_shallow_clone_takes_the_count_that_sync_recorded(repo, team, tmp_path, monkeypatch):
    team.hire(6)
    team.sync()
    repo.commit()
    repo.project.git("clone", "-q", "--depth=1", repo.root.as_uri(), tmp_path / "ci")
    monkeypatch.chdir(tmp_path / "ci")
    assert (repo.report()["evidence"]["needed"], repo.standing("skill:deploy")[0]) == (4, "unknown")


@pytest.mark.parametrize(("second", "status"), [("dev0", "unknown"), ("dev1", "dormant")])
def test_one_person_with_two_machines_is_one_voice(repo, team, second, status):
    team.hire(3)
    team.sync(email="dev0@example.invalid")
    team.sync(email=f"{second}@example.invalid")
    assert repo.standing("skill:deploy")[0] == status
    assert "dev0" not in "".join(file.read_text() for file in (repo.root / ".claude-code/usage").iterdir())


@pytest.mark.parametrize(("age", "status"), [(30, "dormant"), (31, "unknown")])
def test_evidence_from_before_the_idle_period_is_no_voice(repo, team, age, status):
    team.hire(3)
    team.sync()
    team.sync(range(age, 90))
    assert repo.standing("skill:deploy")[0] == status


def test_somebody_who_has_not_reported_on_an_item_is_no_voice_for_it(repo, team):
    team.hire(3)
    team.sync()
    repo.add_skill("later")
    repo.commit(50)
    team.hire(3)
    team.sync()
    assert [repo.standing(f"skill:{name}")[0] for name in ("deploy", "later")] == ["dormant", "unknown"]


def test_a_personal_sleep_needs_no_majority(repo, team, me):
    team.hire(6)
    me.works(range(60))
    me.run("sync")
    assert repo.standing("skill:deploy", "--personal", person=me)[0] == "dormant"
    assert "Put skill:deploy to sleep" in me.run("apply").out


def test_apply_for_the_team_leaves_a_tenth_of_the_budget_free(repo, team):
    for number in range(30):
        repo.add_skill(f"s{number}", 30)
    repo.commit(100)
    team.sync()
    budget = repo.report()["floor"]["tokens"] - 10
    repo.configure(tokenBudget=budget, taxThreshold=10**6)
    repo.write({".claude/skills/deploy/SKILL.md": "---\ndescription: Deploy.\n---\n", "CLAUDE.md": "word " * 220})
    predicted = repo.report()["eviction"]["items"]
    assert repo.person().run("apply", "--team").code == 0
    assert 0.85 * budget < repo.report()["floor"]["tokens"] <= 0.9 * budget
    assert sorted(f"skill:{name}" for name in json.loads(repo.shared.read_text())["skillOverrides"]) == sorted(
        predicted
    )
