"""Folders are surveyed apart: side by side, from the cache, and without one's fault costing the others."""

import subprocess
import sys
import tempfile

import pytest
from prefixlint.checks.analysis import Analyser
from prefixlint.checks.surveying import Surveyor

from tests.conftest import CLOCK

FOLDERS = {f"part{number}/bot.py": CLOCK for number in range(6)}


def paths_of(report):
    return [finding["path"] for finding in report["findings"]]


@pytest.mark.parametrize("method", ["fork", "spawn"] if sys.platform == "linux" else ["spawn"])
def test_other_processes_give_the_same_findings_in_a_project_with_its_own_checks(project, method):
    project.write({**FOLDERS, "checks/__init__.py": "raise SystemExit('the checked code ran')"})
    script = f"import multiprocessing, prefixlint.cli as cli; multiprocessing.set_start_method({method!r}); cli.main()"
    for edit in ({}, {path: f"\n{text}" for path, text in FOLDERS.items()}):
        project.write(edit)
        done = subprocess.run([sys.executable, "-c", script, "check"], capture_output=True, text=True)
        assert (done.stderr, done.stdout) == ("", project.run("check", "--no-cache").out)
        assert done.stdout.count("error[volatile-time]") == len(FOLDERS)


def test_a_run_leaves_no_temporary_files(project, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    project.write(FOLDERS)
    assert paths_of(project.run("check", "--format", "json").json) == list(FOLDERS)
    assert not list(scratch.glob("prefixlint-*"))


@pytest.fixture
def surveyed(monkeypatch):
    groups, survey = [], Surveyor.__call__
    monkeypatch.setattr(Surveyor, "__call__", lambda self, paths: groups.append(paths) or survey(self, paths))
    return groups


def test_an_edit_repeats_only_the_surveys_that_it_can_change(project, surveyed):
    asker = "def consult(ai, history, note):\n    ai.responses.create(instructions=f'Mind {note}.', input=history)\n"
    project.write({**FOLDERS, "core/ask.py": asker, "far/use.py": ""})
    project.run("check")
    surveyed.clear()
    caller = "def advise(ai, history):\n    consult(ai, history, time.time())\n"
    project.write({"far/use.py": f"import time\nfrom core.ask import consult\n{caller}"})
    assert paths_of(project.run("check", "--format", "json").json) == ["core/ask.py", *FOLDERS]
    assert surveyed == [["core/ask.py"]]


def test_adding_or_removing_a_file_repeats_only_the_surveys_that_it_can_change(project, surveyed):
    asker = "from wording import TEXT\ndef ask(ai, past):\n    ai.responses.create(instructions=TEXT, input=past)\n"
    project.write({**FOLDERS, "core/ask.py": asker})
    project.run("check")
    surveyed.clear()
    project.write({"shapes.py": "def area(width, height):\n    return width * height\n"})
    assert paths_of(project.run("check", "--format", "json").json) == list(FOLDERS) and not surveyed
    project.write({"wording.py": "import time\nTEXT = f'You sell tickets. It is {time.time()}.'\n"})
    assert paths_of(project.run("check", "--format", "json").json) == [*FOLDERS, "wording.py"]
    (project.root / "wording.py").unlink()
    assert paths_of(project.run("check", "--format", "json").json) == list(FOLDERS)
    assert surveyed == [["core/ask.py"]] * 2


GAP = "# Far enough apart that no search sees both.\n" * 20
HELPERS = f"""import time
from core.ask import consult
def sweep():
    return 1
{GAP}
def persona():
    return "You keep the books."
{GAP}
def begin(ai, history):
    consult(ai, history, "the rules")
{GAP}
def last(ai, history):
    return 2
"""
ASKER = """from lib.helpers import persona
def consult(ai, history, note):
    ai.responses.create(instructions=f"{persona()} Mind {note}.", input=history)
"""


@pytest.mark.parametrize(
    ("old", "new", "is_repeated", "findings"),
    [
        ("return 1", "return time.time() + 1\n    pass", False, 0),
        ('"You keep the books."', 'f"You keep the books at {time.time()}."', True, 1),
        ('"the rules"', "time.time()", True, 1),
        ("return 2", "consult(ai, history, time.time())", True, 1),
        ("return 2", "return 2\ndef persona():\n    return f'It is now {time.time()}.'", True, 1),
    ],
    ids=["an unread function", "a function that was read", "a caller", "a new caller", "a new definition"],
)
def test_an_edit_in_a_file_that_was_read_counts_only_where_it_was_read(
    project, surveyed, old, new, is_repeated, findings
):
    project.write({"core/ask.py": ASKER, "lib/helpers.py": HELPERS})
    assert project.run("check", "--format", "json").json["findings"] == []
    surveyed.clear()
    project.write({"lib/helpers.py": HELPERS.replace(old, new)})
    report = project.run("check", "--format", "json").json
    assert (bool(surveyed), len(report["findings"])) == (is_repeated, findings)
    assert report == project.run("check", "--format", "json", "--no-cache").json


def test_a_finding_moves_with_lines_that_are_added_to_an_unread_function(project):
    helpers = HELPERS.replace('"You keep the books."', 'f"You keep the books at {time.time()}."')
    lines = []
    for text in (helpers, helpers.replace("return 1", "pass\n    return 1")):
        project.write({"core/ask.py": ASKER, "lib/helpers.py": text})
        lines += [finding["line"] for finding in project.run("check", "--format", "json").json["findings"]]
    assert lines == [lines[0], lines[0] + 1]


def test_a_fault_of_ours_in_one_folder_is_named_and_the_rest_is_checked(project, monkeypatch):
    project.write({"good/bot.py": CLOCK, "odd/bot.py": CLOCK})
    analyse = Analyser.analyse

    def failing(self, files, judge):
        if files[0].path == "odd/bot.py":
            raise KeyError("surprise")
        return analyse(self, files, judge)

    with monkeypatch.context() as patch:
        patch.delenv("PREFIXLINT_DEBUG")
        patch.setattr(Analyser, "analyse", failing)
        report = project.run("check", "--format", "json").json
    assert paths_of(report) == ["good/bot.py"]
    assert [(error["path"], "surprise" in error["message"]) for error in report["errors"]] == [("odd/bot.py", True)]
    assert paths_of(project.run("check", "--format", "json").json) == ["good/bot.py", "odd/bot.py"]


def test_a_request_of_very_many_blocks_is_checked_whole(project):
    turns = '{"role": "user", "content": "Go on."}, ' * 200
    system = '{"role": "system", "content": f"It is {time.time()}."}'
    call = f"client.chat.completions.create(messages=[{system}, {turns}])"
    project.write({"app.py": f"import time\ndef reply(client):\n    {call}\n"})
    report = project.run("check", "--format", "json").json
    assert (report["stats"]["cut"], [each["rule"] for each in report["findings"]]) == ({}, ["volatile-time"])


@pytest.mark.parametrize(
    "change",
    [
        "if early:\n        if late:\n            held = other",
        "if early:\n        if late:\n            held.touch()",
        "if early:\n        if late:\n            held += 'a'",
        "held = held or held",
    ],
)
@pytest.mark.parametrize(
    "use",
    [
        "self.kept = held or other",
        "if not held:\n        self.kept = other",
        "for block in held:\n        block['cache_control'] = held",
        "text += open(held).read()",
    ],
)
def test_a_variable_with_very_many_ways_back_is_followed(project, change, use):
    changes = f"    {change}\n" * 40
    code = (
        "import time\ndef reply(self, client, held, early, late, other):\n"
        f"    text = f'It is {{time.time()}}.'\n{changes}    {use}\n"
        "    client.responses.create(model='gpt-5', instructions=text, input=self.history)\n"
    )
    project.write({"app.py": code})
    report = project.run("check", "--format", "json").json
    assert not report["errors"] and "volatile-time" in [each["rule"] for each in report["findings"]]


@pytest.mark.parametrize(("value", "status"), [("time.time()", 1), ("'noon'", 0)])
def test_a_section_is_read_after_a_part_that_spends_its_share(project, value, status):
    chain = "".join(f"def step{at}(row):\n    return step{at + 1}(row.next) or row.name\n" for at in range(200))
    code = f"""
import time
{chain}
def hours():
    return f"The desk closes after {{{value}}}."
def reply(client, history, row):
    text = step0(row) + "\\n\\n" + hours()
    client.responses.create(model="gpt-5.5", instructions=text, input=history)
"""
    project.write({"app.py": code})
    assert project.run("check", "--no-cache").code == status
