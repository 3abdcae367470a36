"""`check --base`: only what a change introduces fails, on a line that the change touched."""

import pytest

TIMES = 'from datetime import datetime\n\n\ndef time_line():\n    return f"The time is {datetime.now()}."\n'
PROMPT = """\
from times import time_line


def system_prompt():
    text = "You are a support agent."
    return text
"""
AGENT = """\
from prompt import system_prompt


def reply(client, history):
    return client.responses.create(model="gpt-5.5", instructions=system_prompt(), input=history)
"""
PYTHON = {"times.py": TIMES, "prompt.py": PROMPT, "agent.py": AGENT}
APPENDED = PROMPT.replace("    return", "    text += time_line()\n    return")
TYPESCRIPT = {
    "times.ts": "export function timeLine() {\n  return `The time is ${new Date().toISOString()}.`;\n}\n",
    "prompt.ts": 'import { timeLine } from "./times";\n\n\nexport function systemPrompt() {\n'
    '  let text = "You are a support agent.";\n  return text;\n}\n',
    "agent.ts": 'import { systemPrompt } from "./prompt";\nexport const reply = (client, history) =>\n'
    '  client.responses.create({ model: "gpt-5.5", instructions: systemPrompt(), input: history });\n',
}
SORTED = """\
import os


def reply(client, history):
    names = os.listdir("skills")
    names.sort()
    log(len(names))
    return client.responses.create(model="gpt-5.5", instructions="Skills: " + ", ".join(names), input=history)
"""


@pytest.fixture
def since(project, found):
    """Commit the base on main, edit the work tree on a branch, and give what the change introduces."""

    def since(base, change, *options):
        project.write(base)
        project.commit()
        project.git("switch", "-qc", "topic")
        for name in [name for name, text in change.items() if text is None]:
            (project.root / name).unlink()
        project.write({name: text for name, text in change.items() if text is not None})
        uncommitted = found("--base", "main", *options)
        project.commit()
        assert found("--base", "main", *options) == found("--base", "main", "--no-cache", *options) == uncommitted
        return uncommitted

    return since


@pytest.mark.parametrize(
    ("base", "name", "edited"),
    [
        (PYTHON, "prompt.py", APPENDED),
        (TYPESCRIPT, "prompt.ts", TYPESCRIPT["prompt.ts"].replace("  return", "  text += timeLine();\n  return")),
    ],
    ids=["Python", "TypeScript"],
)
def test_an_appended_helper_is_reported_on_the_added_line(project, since, base, name, edited):
    assert since(base, {name: edited}) == [f"{name}:6 volatile-time"]
    assert project.run("check", "--base", "main", "--format", "github").out.startswith(f"::error file={name},line=6,")
    result = project.run("check", "--base", "main")
    assert result.code == 1 and "| text += time" in result.out and "| return " in result.out


def test_deleting_a_sort_fails_where_it_stood(project, since):
    assert since({"app.py": SORTED}, {"app.py": SORTED.replace("    names.sort()\n", "")}) == [
        "app.py:6 unstable-order"
    ]
    assert "removes `names.sort()`" in project.run("check", "--base", "main").out


def test_a_deletion_is_placed_where_git_shows_it(since):
    sort = "  if (names.length) {\n    log(names);\n  }\n  names.sort();\n  if (debug) {\n    log(1);\n  }\n"
    code = (
        'import fs from "fs";\nexport function reply(client, history) {\n  const names = fs.readdirSync("skills");\n'
        f"{sort}"
        '  const instructions = "Skills: " + names.join(", ");\n  log(2);\n  log(3);\n  log(4);\n'
        '  return client.responses.create({ model: "gpt-5.5", instructions, input: history });\n}\n'
    )
    edited = code.replace(sort, sort.partition("  names.sort")[0])
    assert since({"app.ts": code}, {"app.ts": edited}) == ["app.ts:7 unstable-order"]


BUGGY = PYTHON | {"prompt.py": APPENDED}
HARMLESS = {
    "an unrelated file": {"other.py": "x = 1\n"},
    "lines above": {"times.py": f"# Clocks.\n\n\n{TIMES}", "prompt.py": f'"""Prompts."""\n{APPENDED}'},
    "other wording": {"times.py": TIMES.replace("The time is", "Right now, it is")},
    "a renamed file": {"times.py": None, "clock.py": TIMES, "prompt.py": APPENDED.replace("times", "clock")},
    "a moved folder": dict.fromkeys(BUGGY) | {f"src/{name}": text for name, text in BUGGY.items()},
    "renamed names": {
        name: text.replace("time_line", "stamp").replace("system_prompt", "build").replace("text", "out")
        for name, text in BUGGY.items()
    },
    "a moved function": {"times.py": "", "prompt.py": APPENDED.replace("from times import time_line", TIMES)},
    "an extracted variable": {
        "times.py": TIMES.replace("{datetime.now()}", "{now}").replace(":\n", ":\n    now = datetime.now()\n")
    },
    "an inlined helper": {
        "times.py": None,
        "prompt.py": "import datetime\n" + APPENDED.replace("time_line()", 'f"At {datetime.datetime.now()}"'),
    },
    "reformatting": {
        "agent.py": AGENT.replace("create(", "create(\n").replace(", i", ",\n i"),
        "times.py": TIMES.replace('"', "'"),
    },
    "a second call with the same prompt": {"agent.py": AGENT + AGENT.partition("\n")[2].replace("reply", "stream")},
    "stricter settings": {"prefixlint.toml": 'severity = {volatile-time = "warning"}'},
}


@pytest.mark.parametrize("change", HARMLESS)
def test_an_old_bug_is_not_held_against_the_change(project, found, since, change):
    assert since(BUGGY, HARMLESS[change]) == []
    assert len(found()) == 1
    assert "The base already had 1 finding" in project.run("check", "--base", "main").out


def test_a_copy_of_an_old_bug_is_new(since, clock):
    assert since({"app.py": clock}, {"copy.py": clock}) == ["copy.py:5 volatile-time"]


def test_fixing_one_bug_does_not_excuse_another(since, clock, steady):
    other = steady.replace("reply", "greet").replace("You are helpful.", "Greet the user.")
    edited = {"a.py": steady, "b.py": other.replace('user."', 'user. {datetime.utcnow()}"')}
    assert since({"a.py": clock, "b.py": other}, edited) == ["b.py:5 volatile-time"]


def test_a_new_bug_in_a_renamed_file_sits_on_its_own_line(since):
    change = {"prompt.py": None, "words.py": APPENDED, "agent.py": AGENT.replace("from prompt", "from words")}
    assert since(PYTHON, change) == ["words.py:6 volatile-time"]


def test_an_old_bug_that_is_led_into_a_clean_request_is_new(since):
    review = {
        "review.py": PROMPT.replace("system_prompt", "rubric")
        + AGENT.partition("\n")[2].replace("system_prompt", "rubric")
    }
    edited = review["review.py"].replace("    return text", "    text += time_line()\n    return text")
    assert since(BUGGY | review, {"review.py": edited}) == ["review.py:6 volatile-time"]


def test_a_second_clock_in_a_failing_line_is_new(since, clock):
    base = clock.replace("    instr", "    seen = [str(datetime.now())]\n    instr").replace(
        "{datetime.now()}", "{seen}"
    )
    edited = base.replace("    instr", "    seen.append(datetime.utcnow())\n    instr")
    (finding,) = since({"app.py": base}, {"app.py": edited})
    assert finding == "app.py:6 volatile-time"


def test_two_old_sources_that_met_in_one_line_may_be_split(found, since, clock):
    base = clock.replace("    instr", "    a = datetime.now()\n    b = datetime.utcnow()\n    instr")
    split = base.replace('{datetime.now()}."', '{a}."\n    instructions += f"Or {b}."')
    assert since({"app.py": base.replace("{datetime.now()}", "{a}. Or {b}")}, {"app.py": split}) == []
    assert len(found()) == 2


def test_a_date_that_becomes_a_time_is_new(since, clock):
    dated = clock.replace("now()", "now().date()")
    assert since({"app.py": dated}, {"app.py": clock}) == ["app.py:5 volatile-time"]


def test_the_baseline_and_ignore_comments_still_apply(project, found, since, clock):
    assert since({}, {"app.py": clock}) == ["app.py:5 volatile-time"]
    project.run("check", "--write-baseline")
    assert (found("--base", "main"), len(found("--base", "main", "--no-baseline"))) == ([], 1)


def test_only_a_file_that_the_change_breaks_is_an_error(project, steady):
    project.write({"old.py": "def f(:\n", "moved.py": "def g(:\n", "app.py": steady})
    project.commit()
    project.git("mv", "moved.py", "there.py")
    assert project.run("check", "--base", "HEAD").code == 0
    project.write({"app.py": steady + "def f(:\n"})
    assert [error["path"] for error in project.run("check", "--base", "HEAD", "--format", "json").json["errors"]] == [
        "app.py"
    ]


def test_an_outdated_baseline_entry_does_not_excuse_breaking_a_file_again(project, steady):
    project.write({"app.py": "def f(:\n"})
    project.run("check", "--write-baseline")
    project.write({"app.py": steady})
    project.commit()
    project.write({"app.py": "def g(:\n"})
    assert project.run("check", "--base", "HEAD").code == 1


def test_later_work_on_the_base_and_a_merge_of_it_introduce_nothing(project, found, since, clock, steady):
    since({"fixed.py": clock}, {"mine.py": steady})
    project.git("switch", "-q", "main")
    project.write({"fixed.py": steady, "theirs.py": clock.replace("reply", "other").replace("now", "utcnow")})
    project.commit()
    project.git("switch", "-q", "topic")
    assert found("--base", "main") == []
    project.git("merge", "-q", "--no-commit", "--no-ff", "main")
    assert (found("--base", "main", "--staged"), found()) == ([], ["theirs.py:5 volatile-time"])


def test_a_project_in_a_subfolder_and_a_moved_package(project, found, since, monkeypatch):
    code = "import time, llm\ndef ask(q):\n    return llm.ask(f'Be brief. It is {time.time()}.', q)\n"
    files = {"app.py": code, "prefixlint.toml": '[[sinks]]\ncall = "llm.ask"\nsystem = [0]'}
    old, new = ({f"top/{folder}/{name}": text for name, text in files.items()} for folder in ("old", "new"))
    assert since(old | {"top/prefixlint.toml": ""}, dict.fromkeys(old) | new) == []
    monkeypatch.chdir("top")
    assert (found("--base", "main"), found()) == ([], ["new/app.py:3 volatile-time"])


def test_the_repository_is_not_touched(project, since):
    def state():
        return {path: path.stat().st_mtime_ns for path in project.root.rglob("*")}

    since(PYTHON, {"other.py": ""})
    project.write({"prompt.py": APPENDED, "agent.py": AGENT})
    before = state()
    assert project.run("check", "--base", "main").code == 1
    assert state() == before


@pytest.mark.parametrize("ref", ["nowhere", "", "--output=x"])
def test_an_unknown_ref_exits_2(project, ref):
    project.commit()
    result = project.run("check", f"--base={ref}")
    assert result.code == 2 and "git knows no commit" in result.err


NOTES = """\
import crm


def reply(client, history):
    text = f"You are a support agent. {crm.greeting()}"
    text += "Refund within thirty days."
    question = {"role": "user", "content": "Hello"}
    return client.responses.create(model="gpt-5.5", instructions=text, input=[*history, question])
"""


@pytest.mark.parametrize(
    ("old", "new", "added"),
    [
        ('    text += "', '    text += crm.notes()\n    text += "', [(6, "unknown", "crm.notes")]),
        ("{crm.greeting()}", "{crm.notes()} {crm.greeting()}", [(5, "unknown", "crm.notes")]),
        ("support agent", "friendly agent", []),
        ("text", "system", []),
        ("import crm\n", "import crm\n\nLIMIT = 3\n", []),
        ('"Hello"', "crm.notes()", []),
    ],
    ids=["a new line", "an edited line", "other wording", "a renamed variable", "moved down", "the newest message"],
)
def test_the_run_time_parts_that_a_change_adds_are_listed(project, since, old, new, added):
    assert since({"app.py": NOTES}, {"app.py": NOTES.replace(old, new)}) == []
    requests = project.run("prompts", "--base", "main", "--format", "json").json["requests"]
    listed = project.run("check", "--base", "main", "--format", "json").json["added_parts"]
    for parts in (listed, [part for request in requests for part in request["parts"]]):
        assert [(part["line"], part["rate"], part["label"].rstrip("()")) for part in parts] == added
    for command in ("check", "prompts"):
        result = project.run(command, "--base", "main")
        assert (result.code, "crm.notes" in result.out, "crm.greeting" in result.out) == (0, bool(added), False)


def test_a_part_in_an_old_helper_is_listed_on_the_line_that_appends_it(project, since):
    since(PYTHON, {"prompt.py": APPENDED})
    (part,) = project.run("check", "--base", "main", "--format", "json").json["added_parts"]
    assert (part["path"], part["line"], part["rate"]) == ("prompt.py", 6, "request")


def test_blocks_that_swap_places_are_blamed_on_the_edit_and_not_on_the_gap(since):
    head = "import os\n\n\ndef reply(client, history, is_tidy):\n    names = os.listdir('skills')\n"
    short = "    if history:\n        log(history)\n\n"
    long = "    count = len(names)\n    log(count)\n    note(count)\n    names.sort()\n    log(1)\n    log(2)\n\n"
    tail = "    return client.responses.create(model='gpt-5.5', instructions=', '.join(names), input=history)\n"
    edited = head + long.replace("names.sort()", "tidy = sorted(names)") + short + tail
    assert since({"app.py": head + short + long + tail}, {"app.py": edited}) == ["app.py:9 unstable-order"]


def test_a_sort_that_moves_behind_the_prompt_fails_and_is_called_moved(project, since):
    base = SORTED.replace("log(len(names))", 'log(1)\n    text = ", ".join(names)\n    log(text)')
    base = base.replace('+ ", ".join(names)', "+ text")
    edited = base.replace("    names.sort()\n", "").replace("    return", "    names.sort()\n    return")
    assert since({"app.py": base}, {"app.py": edited}) == ["app.py:6 unstable-order"]
    assert "moves `names.sort()` from here" in project.run("check", "--base", "main").out


def test_a_long_list_of_added_parts_is_cut_short_in_the_text_only(project, since):
    lines = "".join(f"    text += crm.part_{n}()\n" for n in range(14))
    assert since({"app.py": NOTES}, {"app.py": NOTES.replace('    text += "', f'{lines}    text += "')}) == []
    brief = project.run("check", "--base", "main").out
    assert brief.count("crm.part_") == 10 and "and 4 more" in brief
    assert len(project.run("check", "--base", "main", "--format", "json").json["added_parts"]) == 14
