"""The rollout guide, followed step by step, never ends in a failing build."""

import json
import shutil
from datetime import date

import pytest

SETTINGS = ".claude-code/governance.json"
UNUSED = "---\nname: legacy\ndescription: " + "Use the old deploy scripts. " * 40 + "\n---\n"
SENT_TWICE = {
    ".github/copilot-instructions.md": "@../style.md\n",
    "AGENTS.md": "@style.md\n",
    "style.md": "".join(f"Rule {number} applies here.\n" for number in range(60)),
}


@pytest.mark.parametrize(
    ("budget", "files", "needs_growth_gate"), [(700, {}, False), (100, {}, True), (700, SENT_TWICE, True)]
)
def test_enforcing_after_a_dry_run(project, checkout, clock, budget, files, needs_growth_gate):
    def change_settings(**changes):
        project.write({SETTINGS: json.loads((project.root / SETTINGS).read_bytes()) | changes})

    def commit():
        project.git("add", "-A")
        assert (project.run("check", "--staged").code, project.run("governor", "check", "--staged").code) == (0, 0)
        project.commit()

    shutil.copytree(checkout / "examples/governor", project.root, dirs_exist_ok=True)
    shutil.rmtree(project.root / ".claude-code")
    project.write({"app.py": clock, ".claude/skills/legacy/SKILL.md": UNUSED, **files})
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
    change_settings(enforce=True)
    assert project.run("governor", "check").code == needs_growth_gate
    change_settings(**({"gate": "growth"} if needs_growth_gate else {}))
    assert project.run("governor", "check").code == 0
    commit()
    assert [project.run(*check, "--base", "main").code for check in (["check"], ["governor", "check"])] == [0, 0]
