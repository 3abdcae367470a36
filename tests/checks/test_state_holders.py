"""State is found wherever a program keeps it. Its twin is the same code, written to only at set-up."""

import re

import pytest

DESK = "class Desk:\n    def __init__(self):\n        self.board = START\n"
OWN = (
    DESK + "    def put(self, text):\n        WRITE(self.board)\n    def read(self):\n        return READ(self.board)\n"
)
LAZY = "_desk = None\ndef desk():\n    global _desk\n    if _desk is None:\n        _desk = Desk()\n    return _desk\n"
SHARED = """    _one = None
    @classmethod
    def shared(cls):
        if cls._one is None:
            cls._one = cls()
        return cls._one
"""
BY_KEY = "ALL = {}\ndef desk(key='a'):\n    if key not in ALL:\n        ALL[key] = MADE\n    return ALL[key]\n"
TS_DESK = (
    "class Desk { #board: any = START; put(text: string) { WRITE(this.#board); } read() { return READ(this.#board); }"
)

# Each holder is its set-up, a statement that writes, and an expression that reads.
PYTHON = {
    "a field of a module's object": (DESK + "desk = Desk()\n", "WRITE(desk.board)", "READ(desk.board)"),
    "an object made on first use": (OWN + LAZY, "desk().put(text)", "desk().read()"),
    "a field of a call's result": (DESK + LAZY, "WRITE(desk().board)", "READ(desk().board)"),
    "a memoised factory": (
        f"from functools import cache\n{OWN}@cache\ndef desk() -> Desk:\n    return Desk()\n",
        "desk().put(text)",
        "desk().read()",
    ),
    "a singleton": (OWN + SHARED, "Desk.shared().put(text)", "Desk.shared().read()"),
    "a class variable": ("class Desk:\n    board = START\n", "WRITE(Desk.board)", "READ(Desk.board)"),
    "objects by key": (DESK + BY_KEY.replace("MADE", "Desk()"), "WRITE(desk().board)", "READ(desk().board)"),
    "mappings by key": (BY_KEY.replace("MADE", "{'board': START}"), "WRITE(desk()['board'])", "READ(desk()['board'])"),
    "a context variable": (
        f"from contextvars import ContextVar\n{DESK}current = ContextVar('desk')\ncurrent.set(Desk())\n",
        "WRITE(current.get().board)",
        "READ(current.get().board)",
    ),
}
TYPESCRIPT = {
    "a plain object": ("const desk = { board: START };", "WRITE(desk.board)", "READ(desk.board)"),
    "a static field": ("class Desk { static board: any = START; }", "WRITE(Desk.board)", "READ(Desk.board)"),
    "a singleton": (
        TS_DESK + " static one?: Desk; static shared(): Desk { return (Desk.one ??= new Desk()); } }",
        "Desk.shared().put(text)",
        "Desk.shared().read()",
    ),
    "a factory's closures": (
        "function make() { let board = START;\n"
        "return { put(text: string) { WRITE(board); }, read: () => READ(board) }; }\nconst desk = make();",
        "desk.put(text)",
        "desk.read()",
    ),
}
PYTHON_APP = """
def jot(text):
    {write}
def show():
    return {read}
HANDLERS = {{"jot": jot}}
def run(client, messages):
    while True:
        answer = client.responses.create(model="gpt-5.5", instructions="You sell tickets. " + show(), input=messages)
        messages += answer.output
"""
TYPESCRIPT_APP = """
function jot(text: string) {{ {write}; }}
function show() {{ return {read}; }}
const handlers = {{ jot }};
export async function run(client: any, messages: any[]) {{
  while (true) {{
    const answer = await client.responses.create({{ model: "gpt-5.5", instructions: "You sell tickets. " + show(), input: messages }});
    messages.push(...answer.output);
  }}
}}
"""  # noqa: E501
CHANGES = {
    ("app.py", "list"): ("[]", "{}.append(text)", "', '.join({})"),
    ("app.py", "flag"): ("False", "{} = True", "('Only read for now.' if {} else '')"),
    ("app.ts", "list"): ("[]", "{}.push(text)", "{}.join(', ')"),
    ("app.ts", "flag"): ("false", "{} = true", "({} ? 'Only read for now.' : '')"),
}
HOLDERS = [("app.py", name) for name in PYTHON] + [("app.ts", name) for name in TYPESCRIPT]


def program(file, holder, change):
    set_up, write, read = (PYTHON if file == "app.py" else TYPESCRIPT)[holder]
    code = set_up + (PYTHON_APP if file == "app.py" else TYPESCRIPT_APP).format(write=write, read=read)
    start, *forms = CHANGES[file, change]
    for word, form in zip(("WRITE", "READ"), forms, strict=True):
        code = re.sub(word + r"\(((?:[^()]|\(\))*)\)", lambda found, form=form: form.format(found[1]), code)
    return code.replace("START", start)


def failing(project, file, code):
    project.write({file: code})
    report = project.run("check", "--no-cache", "--format", "json").json
    assert report["errors"] == []
    return {finding["rule"] for finding in report["findings"] if finding["severity"] != "note"}


@pytest.mark.parametrize(("change", "rule"), [("list", "volatile-state"), ("flag", "conditional-prefix")])
@pytest.mark.parametrize(("file", "holder"), HOLDERS)
def test_state_that_a_tool_writes_fails(project, file, holder, change, rule):
    assert failing(project, file, program(file, holder, change)) == {rule}


@pytest.mark.parametrize("change", ["list", "flag"])
@pytest.mark.parametrize(("file", "holder"), HOLDERS)
def test_state_that_only_set_up_writes_passes(project, file, holder, change):
    code = re.sub(r"(?m)^.*(HANDLERS|handlers).*$", "jot('Be brief.')", program(file, holder, change))
    assert failing(project, file, code) == set()


@pytest.mark.parametrize(("name", "coverage"), [("name", "1 with unknown parts"), ("'other'", "1 proved stable")])
def test_a_field_is_unknown_once_any_may_be_set(project, name, coverage):
    code = f"""
class Desk:
    def __init__(self):
        self.room = "the hall"
    def change(self, name, value):
        setattr(self, {name}, value)
    def ask(self, client, history):
        client.responses.create(model="gpt-5.5", instructions="You sell tickets in " + self.room, input=history)
"""
    project.write({"app.py": code})
    assert coverage in project.run("check", "--no-cache").out


@pytest.mark.parametrize("use", ['(" Only read for now." if self.mode == "plan" else "")', "self.mode"])
@pytest.mark.parametrize(
    ("where", "coverage"),
    [("def toggle(self):", "1 with unknown parts"), ("    if os.getenv('PLAN'):", "1 proved stable")],
)
def test_a_mode_is_unknown_if_it_may_be_set_after_set_up(project, use, where, coverage):
    code = f"""
import os
class Desk:
    def __init__(self):
        self.mode = "act"
    {where}
            self.mode = "plan"
    def ask(self, client, history):
        client.responses.create(model="gpt-5.5", instructions="You sell tickets." + {use}, input=history)
"""
    project.write({"app.py": code})
    assert coverage in project.run("check", "--no-cache").out
