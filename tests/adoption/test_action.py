import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from datetime import date

import pytest
import yaml

from prefixlint.cli import guarded
from prefixlint.cli.action import launch
from prefixlint.cli.action.step import run as run_step

SETTINGS = ".claude-code/governance.json"
AGENT = "---\nname: infra\ndescription: " + "alpha beta " * 500 + "\n---\n"


@dataclass
class Run:
    code: int
    log: str
    summary: str
    outputs: dict

    @property
    def annotations(self):
        return re.findall(r"^::(\w+) file=([^,]*),line=(\d+),col=\d+,title=([\w-]+)::", self.log, re.M)


class Runner:
    """As much of GitHub's runner as action.yml uses. `project` is the repository on the server."""

    def __init__(self, project, checkout, tmp_path, monkeypatch):
        self.project, self.monkeypatch = project, monkeypatch
        self.action = yaml.safe_load((checkout / "action.yml").read_text())
        self.temporary, self.workspace = tmp_path / "temporary", tmp_path / "work space"
        self.temporary.mkdir()

    def git(self, *argv):
        return self.project.git("-C", self.workspace, *argv).strip()

    def commit(self, files):
        self.project.write(files)
        self.project.commit()
        return self.project.git("rev-parse", "HEAD").strip()

    def open_request(self, base, head, *, later=None, merged=True, depth=1):
        """`later` lands on the base after the branch has left it."""
        self.commit(base)
        self.project.git("switch", "-qc", "topic")
        self.commit({})
        head_sha = self.commit(head)
        self.project.git("switch", "-q", "main")
        base_sha = self.commit(later or {})
        self.project.git("switch", "-qc", "trial")
        self.project.git("merge", "-q", "--no-ff", "-m", "merge", "topic")
        event = {"pull_request": {"base": {"ref": "main", "sha": base_sha}, "head": {"sha": head_sha}}}
        self.check_out("trial" if merged else "topic", event, depth)

    def check_out(self, branch, event, depth=1):
        limit = [f"--depth={depth}"] if depth else []
        self.project.git("clone", "-q", *limit, "--branch", branch, self.project.root.as_uri(), self.workspace)
        (self.temporary / "event.json").write_text(json.dumps(event))
        self.monkeypatch.chdir(self.workspace)

    def run(self, inputs=None, *, installing_from=None):
        """The step's own shell script when installing, else what that script ends in."""
        (step,) = self.action["runs"]["steps"]
        given = {name: spec["default"] for name, spec in self.action["inputs"].items()}
        assert given.keys() >= (inputs or {}).keys()
        given |= inputs or {}
        files = {name: self.temporary / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
        for path in files.values():
            path.write_text("")
        environment = {
            **{name: given[re.fullmatch(r"\${{ inputs\.(\S+) }}", value)[1]] for name, value in step["env"].items()},
            **files,
            "GITHUB_ACTION_PATH": installing_from,
            "GITHUB_EVENT_PATH": self.temporary / "event.json",
            "GITHUB_WORKSPACE": self.workspace,
            "RUNNER_TEMP": self.temporary,
        }
        for name, value in environment.items():
            self.monkeypatch.setenv(name, str(value))
        code, log = self._in_shell(step) if installing_from else self._in_process()
        written = dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
        outputs = {
            name: written.pop(re.fullmatch(rf"\${{{{ steps\.{step['id']}\.outputs\.(\S+) }}}}", spec["value"])[1], "")
            for name, spec in self.action["outputs"].items()
        }
        assert not written
        return Run(code, log, files["GITHUB_STEP_SUMMARY"].read_text("utf-8"), outputs)

    def _in_shell(self, step):
        command = [step["shell"], "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
        return done.returncode, done.stdout

    def _in_process(self):
        return guarded(run_step), self.project.capsys.readouterr().out


@pytest.fixture
def runner(project, checkout, tmp_path, monkeypatch):
    return Runner(project, checkout, tmp_path, monkeypatch)


@pytest.fixture
def heavier(steady):
    """A base, and a head that takes the floor over budget."""
    base = {"app.py": steady, "CLAUDE.md": "Be brief.\n", SETTINGS: {"tokenBudget": 500}}
    return base, {".claude/agents/infra.md": AGENT}


@pytest.mark.installs
def test_the_steps_of_action_yml_on_a_shallow_pull_request(runner, upstream, heavier, clock, monkeypatch):
    trap = "raise SystemExit('a checked file was imported')\n"
    names = ("sitecustomize", "pip", "venv", "json", "prefixlint", "checks", "governor", "tiktoken_ext/trap")
    runner.open_request(heavier[0], {**heavier[1], "agent.py": clock, **{f"{name}.py": trap for name in names}})
    monkeypatch.setenv("PYTHONPATH", str(runner.workspace))

    run = runner.run(installing_from=upstream)
    assert run.code == 1, run.log
    gate = ("error", ".claude/agents/infra.md", "1", "floor-over-budget")
    assert run.annotations == [gate, ("error", "agent.py", "5", "volatile-time")]
    delta = int(run.outputs["floor-delta"])
    assert 1000 < delta < 1050 and int(run.outputs["floor-tokens"]) > delta
    assert [run.outputs[name] for name in ("exit-code", "findings", "errors", "warnings", "budget")] == [
        *("1", "2", "2", "0", "500")
    ]
    assert "| error | volatile-time | agent.py:5 |" in run.summary
    assert f"Against main: **+{delta:,} tokens**" in run.summary
    assert f"| agent:infra | added | Claude Code | 0 | {delta:,} | +{delta:,} |" in run.summary
    with open(run.outputs["sarif-file"]) as file:
        (sarif_run,) = json.load(file)["runs"]
    assert {result["ruleId"] for result in sarif_run["results"]} == {"volatile-time", "floor-over-budget"}

    dry_run = runner.run({"governance-dry-run": "true", "paths": "app.py"}, installing_from=upstream)
    assert (dry_run.code, dry_run.outputs["exit-code"], dry_run.annotations) == (0, "0", [gate])
    assert "Dry run" in dry_run.summary and "| agent:infra | added |" in dry_run.summary
    assert "Install prefixlint" not in dry_run.log
    assert runner.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize(
    ("inputs", "code", "rules"),
    [
        ({}, 1, ["floor-over-budget", "unstable-order"]),
        ({"governance-dry-run": "True"}, 1, ["floor-over-budget", "unstable-order"]),
        ({"governance-dry-run": "true", "fail-on": "error"}, 0, ["floor-over-budget", "unstable-order"]),
        ({"fail-on": "never"}, 0, ["floor-over-budget", "unstable-order"]),
        ({"run": "lint"}, 1, ["unstable-order"]),
        ({"run": "governor"}, 1, ["floor-over-budget"]),
        ({"run": "lint", "paths": "app.py\n\n  -x.py  "}, 0, []),
        ({"run": "lint", "paths": "my agent"}, 1, ["unstable-order"]),
        ({"run": "lint", "paths": "app.py 'my agent/*.py'"}, 1, ["unstable-order"]),
    ],
)
def test_inputs(runner, heavier, clock, inputs, code, rules):
    unordered = clock.replace("datetime.now()", "list({'a', 'b'})")
    runner.open_request(heavier[0], {**heavier[1], "my agent/a.py": unordered, "-x.py": ""})
    run = runner.run(inputs)
    assert (run.code, [found[3] for found in run.annotations]) == (code, rules)


@pytest.mark.parametrize(
    "inputs",
    [
        {"run": "everything"},
        {"fail-on": "note"},
        {"governance-dry-run": "yes please"},
        {"working-directory": "nowhere"},
        {"paths": "$(touch x)\n::warning::"},
        {"base": "no-such-branch"},
    ],
)
def test_a_bad_input_is_named_and_exits_2(runner, heavier, inputs):
    runner.open_request(heavier[0], {})
    run = runner.run(inputs)
    assert (run.code, run.outputs["exit-code"], run.outputs["sarif-file"]) == (2, "2", "")
    assert run.log.startswith("::error title=prefixlint::") and "**Error:**" in run.summary
    assert next(iter(inputs.values())).split()[0] in run.log


def test_broken_settings_of_one_half_leave_the_other_running(runner, heavier):
    runner.open_request(heavier[0], {**heavier[1], "prefixlint.toml": "exclud = []"})
    run = runner.run()
    assert run.code == 2 and "'exclude'" in run.log
    assert [found[3] for found in run.annotations] == ["floor-over-budget"]


def test_a_project_in_a_subfolder_is_annotated_from_the_top(runner, heavier, clock):
    base, head = heavier[0] | {"prefixlint.toml": ""}, heavier[1] | {"app.py": clock}
    runner.open_request(*({f"svc/{name}": content for name, content in files.items()} for files in (base, head)))
    run = runner.run({"working-directory": "svc", "paths": "app.py", "sarif-file": "out/report.sarif"})
    assert [found[1] for found in run.annotations] == ["svc/.claude/agents/infra.md", "svc/app.py"]
    assert 1000 < int(run.outputs["floor-delta"]) < 1050
    assert '"uri": "svc/app.py"' in (runner.workspace / "out/report.sarif").read_text()


@pytest.mark.parametrize("merged", [True, False])
@pytest.mark.parametrize("depth", [1, 2, 0])
def test_later_work_on_the_base_is_not_held_against_the_change(runner, heavier, merged, depth):
    runner.open_request(*heavier, later={"CLAUDE.md": "Be very brief. " * 50}, merged=merged, depth=depth)
    changes = re.findall(r"^\| (\S+) \| (?:added|changed|removed) ", runner.run().summary, re.M)
    assert changes == ["agent:infra"]
    assert depth or runner.git("rev-parse", "--is-shallow-repository") == "false"


@pytest.mark.parametrize("depth", [1, 2])
def test_a_base_that_cannot_be_fetched_is_said_and_passes_nothing(runner, heavier, depth):
    runner.open_request(heavier[0] | {SETTINGS: {"tokenBudget": 500, "gate": "growth"}}, heavier[1], depth=depth)
    runner.git("remote", "remove", "origin")
    run = runner.run()
    assert run.code == 1
    assert ("fetch-depth: 2" in run.log) == (run.outputs["floor-delta"] == "") == (depth == 1)


@pytest.mark.parametrize(
    ("event", "inputs", "is_compared"),
    [
        (lambda sha: {"before": sha}, {}, True),
        (lambda sha: {"merge_group": {"base_sha": sha}}, {}, True),
        (lambda sha: {}, {"base": "origin/stable"}, True),
        (lambda sha: {"before": "0" * 40}, {}, False),
        (lambda sha: {"schedule": "17 3 * * *"}, {}, False),
    ],
)
def test_other_events(runner, heavier, event, inputs, is_compared):
    before = runner.commit(heavier[0])
    runner.project.git("branch", "stable")
    runner.commit(heavier[1])
    runner.commit({})
    runner.check_out("main", event(before))
    run = runner.run(inputs)
    assert (run.code, "| agent:infra | added |" in run.summary, "::warning" in run.log) == (1, is_compared, False)


def test_the_summary_shows_what_would_sleep_and_a_loosened_gate(runner, heavier):
    idle = {"agent:infra": {"used": True, "idle_days": 45, "session_days": 10}}
    usage = {".claude-code/usage/one.json": {"version": 1, "date": str(date.today()), "items": idle}}
    loosened = {SETTINGS: {"tokenBudget": 600, "pinned": ["skill:*"], "enforce": False}}
    runner.open_request(heavier[0] | heavier[1] | usage, loosened)
    run = runner.run()
    assert (run.code, run.annotations[0][3]) == (0, "dormant-over-budget")
    for told in ("Dormant: agent:infra", "raised** from 500 to 600", r"pinned:** skill:\*", "dormant | 45"):
        assert told in run.summary


@pytest.mark.parametrize("event", ["pull_request", "merge_group", "push"])
def test_a_change_fails_only_for_what_it_introduces(runner, clock, steady, event):
    helper = "import time\n\ndef stamp():\n    return f'The time is {time.time()}.'\n"
    app = steady.replace("from datetime import datetime", "from times import stamp")
    base = {"old.py": clock, "times.py": helper, "app.py": app}
    head = {"app.py": app.replace("    return", "    instructions += stamp()\n    return")}
    if event == "pull_request":
        runner.open_request(base, head)
    else:
        sha = runner.commit(base)
        runner.commit(head)
        runner.check_out("main", {"before": sha} if event == "push" else {"merge_group": {"base_sha": sha}})
    run = runner.run({"run": "lint"})
    places = {f"{path}:{line}" for _, path, line, _ in run.annotations}
    assert run.code == 1 and ("old.py:5" in places if event == "push" else places == {"app.py:6"})
    assert event == "push" or "| error | volatile-time | app.py:6 |" in run.summary
    with open(run.outputs["sarif-file"]) as file:
        assert len(json.load(file)["runs"][0]["results"]) == 2


def test_the_summary_of_a_new_finding_a_new_unknown_part_and_a_grown_floor(runner, heavier):
    app = """\
        import time
        import crm

        POLICY = "{policy}"

        def reply(client, history):
            text = "You are a support agent."
            text += crm.greeting()
            {added}
            text += POLICY
            return client.responses.create(model="gpt-5.5", instructions=text, input=history)
        """.replace("{policy}", "Refund within 30 days. " * 400)
    added = 'text += f"It is {time.time()}."\n            text += crm.open_incidents()'
    runner.open_request(
        heavier[0] | {"app.py": app.replace("{added}", "")}, heavier[1] | {"app.py": app.replace("{added}", added)}
    )
    summary = runner.run().summary
    assert re.search(r"\| error \| volatile-time \| app.py:9 \|.*tokens at risk, about", summary)
    assert re.search(r"\| app.py:10 \| crm.open_incidents\S* \| unknown.* \| 2,\d\d\d \|", summary)
    assert "adds 2 run-time parts" in summary and "crm.greeting" not in summary
    assert re.search(r"Against main: \*\*\+1,0\d\d tokens", summary) and "| agent:infra | added |" in summary


def test_a_pull_request_may_accept_its_finding_in_the_baseline(runner, clock):
    runner.open_request({}, {"app.py": clock})
    assert runner.run({"run": "lint"}).code == 1
    runner.project.run("check", "--write-baseline")
    assert runner.run({"run": "lint"}).code == 0


@pytest.mark.parametrize(("branch", "code"), [("main", 2), ("topic", 1), ("trial", 1)])
@pytest.mark.parametrize("half", ["lint", "governor"])
def test_pull_request_target_with_the_base_checked_out_passes_nothing(runner, heavier, clock, branch, code, half):
    runner.open_request(heavier[0], {**heavier[1], "new.py": clock}, depth=0)
    runner.git("switch", "-q", branch)
    if branch == "main":
        runner.git("commit", "-qm", "later than the event", "--allow-empty")
    runner.monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request_target")
    run = runner.run({"run": half})
    assert (run.code, "the change was not checked" in run.summary) == (code, code == 2)


def test_no_server_is_started(runner, heavier):
    server = {"command": sys.executable, "args": ["-c", "open('started', 'w')"]}
    runner.open_request(heavier[0], {".mcp.json": {"mcpServers": {"db": server}}})
    assert [found[3] for found in runner.run().annotations] == ["not-indexed"]
    assert not (runner.workspace / "started").exists()


@pytest.mark.skipif(os.name == "nt", reason="uses links")
def test_an_old_python_gives_way_to_one_from_the_tool_cache(tmp_path, monkeypatch):
    cached = tmp_path / "Python/3.12.1/x64/bin/python3"
    cached.parent.mkdir(parents=True)
    cached.symlink_to(os.path.realpath(sys.executable))
    monkeypatch.setattr(sys, "executable", shutil.which("false"))
    monkeypatch.setenv("PATH", "")
    assert launch.find_python() is None
    monkeypatch.setenv("RUNNER_TOOL_CACHE", str(tmp_path))
    assert launch.find_python() == str(cached)


def test_the_summary_charts_the_floor_of_a_shallow_checkout(runner, heavier):
    runner.commit({"CLAUDE.md": "An older and much longer text. " * 40})
    runner.open_request(*heavier, depth=2)
    summary = runner.run({"run": "governor"}).summary
    assert "over 4 commits, 3 of which moved it" in summary
    assert re.search(r"```text\n1,0\d\d [|] +█+\n", summary)


def test_the_gate_measures_what_an_author_publishes(runner):
    runner.open_request({"kit/.claude-plugin/plugin.json": {"name": "kit"}}, {"kit/agents/infra.md": AGENT})
    run = runner.run({"run": "governor", "packages": "kit", "budget": "500"})
    assert run.annotations == [("error", "kit/.claude-plugin/plugin.json", "1", "floor-over-budget")]
    assert (run.code, run.outputs["budget"], run.outputs["floor-delta"]) == (1, "500", run.outputs["floor-tokens"])
    assert f"adds {int(run.outputs['floor-tokens']):,} tokens in every request" in run.summary
    assert runner.run({"run": "governor", "packages": "kit", "budget": "2000"}).code == 0
