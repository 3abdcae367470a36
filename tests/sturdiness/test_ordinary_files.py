"""A file as people really save or type it gives the same findings as a clean one."""

import shutil

import pytest

HELPER = """\
from datetime import datetime


def stamp():
    # l'heure du café
    return f"{datetime.now()}"
"""
APP = """\
from helper import stamp


def reply(client, history):
    if history:
        instructions = "Café: " + stamp()
        return client.responses.create(model="gpt-5.5", instructions=instructions, input=history)
"""
SCRIPT = """\
export function reply(client, history) {
    const instructions = "Café: " + new Date().toISOString();
    return client.responses.create({ model: "gpt-5.5", instructions, input: history });
}
"""
SAVED = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 3).encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "spaces at line ends": lambda text: text.replace("\n", "  \n").encode(),
}
TEMPLATED = """\
from datetime import datetime

import jinja2

def reply(client, history):
    template = jinja2.Environment(loader=jinja2.FileSystemLoader(".")).get_template("prompt.j2")
    instructions = template.render(now=datetime.now())
    return client.responses.create(model="gpt-5.5", instructions=instructions, input=history)
"""


def findings(project, files):
    project.write(files)
    report = project.run("check", "--format", "json").json
    assert report["errors"] == []
    return report["findings"]


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize(
    "files",
    [{"app.py": APP, "helper.py": HELPER}, {"app.ts": SCRIPT}, {"app.py": TEMPLATED, "prompt.j2": "Hi.\n{{ now }}\n"}],
    ids=["Python", "TypeScript", "template"],
)
def test_source_as_editors_save_it(project, files, form):
    clean = findings(project, files)
    assert [finding["rule"] for finding in clean] == ["volatile-time"]
    assert findings(project, {name: SAVED[form](text) for name, text in files.items()}) == clean


def test_tabs_and_form_feeds(project, found):
    project.write({"app.py": APP.replace("    ", "\t").replace("\n\n\n", "\n\f\n\n").encode(), "helper.py": HELPER})
    assert found() == ["app.py:6 volatile-time"]


def test_a_coding_line(project):
    files = {"app.py": f"# coding: utf-8\n{APP}", "helper.py": f"# coding: utf-8\n{HELPER}"}
    latin = {name: text.replace("utf-8", "cp1252").encode("cp1252") for name, text in files.items()}
    assert findings(project, files) == findings(project, latin) != []


@pytest.mark.parametrize(("encoding", "cause"), [("cp1252", "cannot be decoded"), ("utf-16", "save it as UTF-8")])
def test_an_encoding_that_python_refuses_is_named(project, encoding, cause):
    project.write({"app.py": APP.encode(encoding)})
    (error,) = project.run("check", "--format", "json").json["errors"]
    assert error["path"] == "app.py" and cause in error["message"]


@pytest.mark.parametrize(
    "line",
    [
        "type Pair[T] = tuple[T, T]",
        "def first[T = int](items: list[T]) -> T: ...",
        'greeting = f"{history[0]["role"]}"',
        'query = t"SELECT {history}"',
        "try: pass\n    except KeyError, IndexError: pass",
        "flat = [*turn for turn in history]",
    ],
)
def test_syntax_newer_than_the_interpreter(project, found, clock, steady, line):
    for program, expected in ((clock, [f"app.py:{6 + line.count(chr(10))} volatile-time"]), (steady, [])):
        project.write(
            {"app.py": "lazy import json" + program.replace(":\n", f":\n    {line}\n").replace("from", "; from")}
        )
        assert found() == expected


@pytest.mark.parametrize("joint", [" + ", " "])
@pytest.mark.parametrize("position", [0, 599])
def test_a_concatenation_of_600_terms(project, found, clock, joint, position):
    for term, expected in (('f"{datetime.now()}"', ["app.py:5 volatile-time"]), ('"today"', [])):
        terms = joint.join(term if index == position else f'"line {index}"' for index in range(600))
        project.write({"app.py": clock.replace('f"You are helpful. It is {datetime.now()}."', terms)})
        assert found() == expected


def test_paths_with_spaces_and_accents(project, found, monkeypatch):
    folder = "mon projet/équipe [1]"
    project.write({f"{folder}/café noir.py": APP, f"{folder}/helper.py": HELPER})
    assert found() == found(f"{folder}/café noir.py") == [f"{folder}/café noir.py:6 volatile-time"]
    project.write({f"{folder}/prefixlint.toml": ""})
    monkeypatch.chdir(folder)
    assert found() == ["café noir.py:6 volatile-time"]


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("prefixlint.toml", '# café\n\nexclude = [\n"old/",\n]\n'),
        ("pyproject.toml", '[tool.prefixlint]\n# café\nexclude = [\n"old/",\n]\n'),
        (".gitignore", "# café\n\nold/\nbuild/\n"),
    ],
)
def test_settings_as_editors_save_them(project, found, clock, name, text, form):
    if (name, form) == (".gitignore", "CR"):
        shutil.rmtree(project.root / ".git")  # git itself reads that as one line
    project.write({"app.py": clock, "old/app.py": clock, name: SAVED[form](text)})
    assert found() == ["app.py:5 volatile-time"]


@pytest.mark.parametrize(("name", "table"), [("prefixlint.toml", ""), ("pyproject.toml", "[tool.prefixlint]\n")])
def test_settings_in_utf16_are_refused_and_not_passed_over(project, name, table):
    project.write({name: f'{table}ignore = ["volatile-time"]\n'.encode("utf-16")})
    result = project.run("check")
    assert result.code == 2 and name in result.err and "UTF-8" in result.err


def test_an_ignore_pattern_that_git_passes_over(project, found, clock):
    project.write({"app.py": clock, "old/app.py": clock, ".gitignore": "[z-a]\n\\\n!\nold/\n"})
    assert found() == ["app.py:5 volatile-time"]
    project.write({"prefixlint.toml": 'exclude = ["[z-a]"]'})
    result = project.run("check")
    assert result.code == 2 and "'[z-a]' is not a valid pattern" in result.err


@pytest.mark.parametrize(
    ("path", "command"),
    [
        ("{}app.py", ["check"]),
        (".claude-code/usage/{}one.json", ["governor", "check"]),
        ("plugins/{}search.json", ["governor", "check"]),
        ("logs/{}day.jsonl", ["usage", "logs"]),
    ],
)
def test_the_sidecar_files_of_macos_are_passed_over(project, path, command):
    content = b"\0\5\x16\7\0\2\0\0Mac OS X        \n"
    project.write({".claude-code/governance.json": {"manifests": ["plugins/*.json"]}, path.format("._"): content})
    assert path.format("._") not in project.run(*command).out
    project.write({path.format(""): content})
    assert path.format("") in project.run(*command).out
