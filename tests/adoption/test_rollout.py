"""The rollout guide, followed step by step, never ends in a failing build."""

import json
import shutil
from datetime import date

import pytest

SETTINGS = ".claude-code/governance.json"
UNUSED = "---\nname: legacy\ndescription: " + "Use the old deploy scripts. " * 40 + "\n---\n"


@pytest.mark.parametrize(("budget", "needs_growth_gate"), [(700, False), (100, True)])
def test_enforcing_after_a_dry_run(project, checkout, clock, budget, needs_growth_gate):
    def change_settings(**changes):
        project.write({SETTINGS: json.loads((project.root / SETTINGS).read_bytes()) | changes})

    def commit():
        project.git("add", "-A")
        assert (project.run("check", "--staged").code, project.run("governor", "check", "--staged").code) == (0, 0)
        project.commit()

    shutil.copytree(checkout / "examples/governor", project.root, dirs_exist_ok=True)
    shutil.rmtree(project.root / ".claude-code")
    project.write({"app.py": clock, ".claude/skills/legacy/SKILL.md": UNUSED})
    project.commit()
    project.run("init")
    project.run("check", "--write-baseline")
    commit()
    idle = {"skill:legacy": {"used": True, "idle_days": 60, "session_days": 20}}
    project.write({".claude-code/usage/one.json": {"version": 1, "date": str(date.today()), "items": idle}})
    commit()

    project.git("switch", "-qc", "enforce")
    change_settings(tokenBudget=budget)
    assert "skill:legacy" in project.run("governor", "apply", "--team").out
    assert ("over-budget" in project.run("governor", "check").out) == needs_growth_gate
    change_settings(enforce=True, **({"gate": "growth"} if needs_growth_gate else {}))
    commit()
    assert [project.run(*check, "--base", "main").code for check in (["check"], ["governor", "check"])] == [0, 0]
