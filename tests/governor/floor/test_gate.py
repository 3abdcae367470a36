import pytest
from floor_projects import GUIDE, page, prose, settings, skills
from prefixlint.governor.rule_help import RULES

from prefixlint.core import tokens

INFRA = {".claude/agents/infra.md": page(f"name: infra\ndescription: {prose(1, 4000)}")}
DORMANT, OVER = ("dormant-over-budget", "error"), ("floor-over-budget", "error")


def test_a_dormant_item_over_budget_is_named_with_its_saving(repo):
    repo.write({"CLAUDE.md": GUIDE})
    without = repo.tokens()
    repo.write(INFRA)
    repo.record_usage({"agent:infra": 45})
    assert repo.verdict() == (1, [DORMANT])
    (finding,) = repo.findings
    assert "agent:infra" in finding["message"]
    assert f"saves {repo.tokens() - without:,} tokens" in finding["message"]
    item = repo.items()["agent:infra"]
    assert (item["path"], item["status"], item["idle_days"]) == (".claude/agents/infra.md", "dormant", 45)
    assert item["tax"] == pytest.approx(item["tokens"] * 9.573, rel=1e-3)


def test_the_advice_is_what_apply_really_does(repo):
    repo.write(INFRA, skills(1))
    repo.configure(tokenBudget=0)
    repo.record_usage({"agent:infra": 45, "skill:task-000": 45})
    before, advice = repo.tokens(), repo.run("check").out
    assert "help: run `prefixlint governor apply --team` and commit" in advice
    assert "edit .claude/agents/infra.md by hand" in advice

    assert "Skipped agent:infra" in repo.run("apply", "--team").out
    slept = repo.tokens()
    assert f"which saves {before - slept:,} of these tokens" in advice
    assert "run `prefixlint governor apply" not in repo.run("check").out
    assert "help: run `prefixlint governor apply`;" in repo.run("check", "--personal").out

    (repo.root / ".claude/agents/infra.md").unlink()
    assert f"Removing them saves {before - repo.tokens():,} tokens" in advice


@pytest.mark.parametrize(
    ("idle", "values", "expected"),
    [
        (45, {"tokenBudget": 9000}, (0, [])),
        (29, {}, (1, [OVER])),
        (45, {"pinned": ["agent:in*"]}, (1, [OVER])),
        (45, {"minContributors": 2}, (1, [OVER])),
        (45, {"tokenBudget": 100}, (1, [DORMANT, OVER])),
        (45, {"enforce": False}, (0, [DORMANT])),
    ],
)
def test_verdicts(repo, idle, values, expected):
    repo.write(INFRA, {"CLAUDE.md": GUIDE})
    repo.record_usage({"agent:infra": idle})
    repo.configure(**values)
    assert repo.verdict() == expected


def test_a_floor_at_the_budget_passes_and_one_token_more_fails(repo):
    repo.write({"CLAUDE.md": GUIDE})
    floor = repo.tokens()
    repo.configure(tokenBudget=floor)
    assert repo.verdict() == (0, [])
    repo.configure(tokenBudget=floor - 1)
    assert repo.verdict() == (1, [OVER])


def test_a_dry_run_reports_the_same_and_changes_nothing(repo):
    repo.write(INFRA)
    repo.record_usage({"agent:infra": 45})
    repo.commit()
    real, dry = (repo.run("check", "--format", "json", *flag) for flag in ([], ["--governance-dry-run"]))
    assert (real.code, dry.code) == (1, 0)
    assert dry.json["findings"] == real.json["findings"]
    assert dry.json["eviction"] == {"items": ["agent:infra"], "saving": real.json["floor"]["tokens"]}
    assert "Dormant: agent:infra (idle 45 days)" in repo.run("check", "--governance-dry-run").out
    assert repo.git("status", "--porcelain", "--ignored") == ""
    assert list(repo.home.iterdir()) == []


def test_without_usage_nothing_is_dormant(repo):
    repo.write(INFRA)
    assert repo.verdict() == (1, [OVER])
    assert repo.items()["agent:infra"]["status"] == "unknown"
    assert "NO DATA" in repo.run("check").out
    assert "NO DATA" in repo.run("floor").out


@pytest.mark.parametrize(("days_ago", "expected"), [(25, []), (35, [("stale-usage", "note")])])
def test_old_evidence_is_a_note(repo, days_ago, expected):
    repo.record_usage({}, days_ago)
    assert repo.verdict() == (0, expected)


def test_a_sleeping_item_is_listed_and_costs_nothing(repo):
    repo.write(INFRA)
    cost = repo.tokens()
    repo.write(settings(permissions={"deny": ["Agent(infra)"]}))
    item = repo.items()["agent:infra"]
    assert (repo.tokens(), item["status"], item["tokens"]) == (0, "asleep", cost)
    assert "agent:infra is asleep" in repo.run("floor").out


def test_past_the_listing_cap_a_saving_is_not_a_sum(repo):
    repo.write(skills(200))
    names = [f"task-{n:03}" for n in range(20)]
    repo.record_usage({f"skill:{name}": 60 for name in names})
    before = repo.report()
    repo.write(settings(skillOverrides=dict.fromkeys(names, "off")))
    assert before["eviction"]["saving"] == before["floor"]["tokens"] - repo.tokens()
    assert before["eviction"]["saving"] < sum(i["tokens"] for i in before["items"] if i["name"] in names) / 5


def test_the_monthly_cost_follows_the_stated_model_and_volume(repo):
    repo.write(INFRA)
    report = repo.report("--model", "claude-sonnet-4-5", "--requests-per-month", "1000000")
    floor = report["floor"]["tokens"]
    assert (report["cost"]["cached_usd"], report["cost"]["uncached_usd"]) == pytest.approx((floor * 0.3, floor * 3))
    assert "Cost: NO DATA" in repo.run("floor", "--model", "home-made").out


def test_the_overview_has_bars_and_keeps_names_as_text(repo):
    repo.write(INFRA, {".claude/commands/[red]x\x1b[2J.md": "Do it."})
    repo.record_usage({"agent:infra": 45})
    result = repo.run("floor")
    assert result.code == 0
    assert "████  dormant, idle 45 days" in result.out
    assert "command:[red]x\\x1b[2J" in result.out


def test_every_finding_has_a_page_and_is_documented(repo, pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "governor.md").read_text(encoding="utf-8")
    assert len(RULES) == 10
    assert [rule for rule in RULES if f"`{rule}`" not in manual] == []


def test_without_a_vocabulary_check_estimates_and_drift_refuses(repo, monkeypatch):
    repo.write(INFRA)
    monkeypatch.setattr(tokens, "_encoding", lambda: None)
    assert repo.verdict() == (1, [OVER])
    said = repo.run("check").out
    assert "Counts are estimates" in said and "Counts are cl100k_base" not in said
    for command in ("drift", "index"):
        result = repo.run(command)
        assert result.code == 2
        assert '"offline" extra' in result.err
