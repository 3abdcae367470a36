"""A file that the lint cannot read is named with the cause, and the rest is checked."""

import builtins
import json
import os
import shutil
import subprocess
import sys

import pytest

READER = """\
from datetime import datetime

import yaml

def reply(client, history):
    instructions = yaml.safe_load(open("{}"))["system"].format(now=datetime.now())
    return client.responses.create(model="gpt-5.5", instructions=instructions, input=history)
"""
BOMB = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 9}]}}\n" for n in range(12))
MEMORY_CAP = "import resource; resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))"


def request(instructions):
    return f"def reply(client, x):\n    client.responses.create(model='m', input=x, instructions={instructions})\n"


BROKEN = {
    "syntax.py": ("x = 1\ndef f(:\n", "syntax error near line 2"),
    "no_body.py": ("def f():\nreturn 1\n", "syntax error near line 2"),
    "dedent.py": ("def f():\n        a = 1\n    b = 2\n", "syntax error near line 3"),
    "conflict.py": ("<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> topic\n", "syntax error near line 1"),
    "number.py": (request("9" * 10_000), "syntax error"),
    "nul.py": ("x = 1\0\n", "NUL bytes"),
    "coding.py": ("# coding: none\n", "unknown encoding"),
    "syntax.ts": ("const a = (1;\n", "syntax error near line 1"),
    "utf16.yaml": ("system: hi".encode("utf-16"), "save it as UTF-8"),
}
PAST_A_LIMIT = {
    "brackets.py": (request("(" * 20_000 + ")" * 20_000), "nested over 100 deep"),
    "masked.py": (request("(')'," * 20_000 + ")" * 20_000), "nested over 1,500"),
    "chain.py": (request("x + " * 20_000 + "x"), "nested over 1,500"),
    "elif.py": (request("x") + "    if x: pass\n" + "    elif x: pass\n" * 20_000, "nested over 1,500"),
    "blocks.py": ("".join(" " * depth + "if x:\n" for depth in range(500)) + " " * 500 + "y = 1\n", "nested too deep"),
    "wide.py": (request("[" + "1," * 100_001 + "]"), "over 100,000 elements"),
    "line.py": (request(repr("a" * 5_000_000)), "over 5 MB"),
    "brackets.ts": ("x = " + "[" * 20_000 + "]" * 20_000, "nested over 1,500"),
    "bomb.yaml": (BOMB, "aliases expand"),
    "deep.yaml": ("a: " + "[" * 20_000 + "]" * 20_000, "nested deeper"),
    "deep.json": ("[" * 20_000 + "]" * 20_000, "nested over 1,500"),
    "huge.yaml": ("system: " + "a" * 5_000_000, "over 5 MB"),
}


def write(project, cases):
    for name, (content, _) in cases.items():
        project.write({name: content if isinstance(content, bytes) else content.encode()})
        if name.endswith((".yaml", ".json")):
            project.write({f"reads_{name.replace('.', '_')}.py": READER.format(name)})


def assert_named(report, cases):
    causes = {error["path"]: error["message"] for error in report["errors"]}
    assert causes.keys() == cases.keys()
    assert {name: causes[name] for name, (_, cause) in cases.items() if cause not in causes[name]} == {}
    assert "app.py" in [finding["path"] for finding in report["findings"]]


def test_a_broken_file_is_named_on_every_run(project, clock):
    project.write({"app.py": clock})
    write(project, BROKEN)
    for _ in ("cold", "cached"):
        assert_named(project.run("check", "--format", "json").json, BROKEN)


def test_a_broken_file_alone_fails_the_run_until_it_is_excluded(project, steady):
    project.write({"app.py": steady, "old.py": "def f(:\n"})
    result = project.run("check")
    assert result.code == 1 and "old.py" in result.out
    project.write({"prefixlint.toml": 'exclude = ["old.py"]'})
    assert project.run("check").code == 0


def test_a_file_past_a_limit_is_refused_under_a_memory_cap(project, clock):
    """In a process of its own, as the fault would be a crash of the interpreter."""
    project.write({"app.py": clock})
    project.write(
        {"long.py": "import jinja2\n" + request("jinja2.Template('{{ x" + " + x" * 20_000 + " }}').render()")}
    )
    write(project, PAST_A_LIMIT)
    cap = MEMORY_CAP if sys.platform == "linux" else ""
    program = f"{cap}\nfrom prefixlint.cli import main\nraise SystemExit(main(['check', '--format', 'json']))"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (1, "")
    assert_named(json.loads(done.stdout), PAST_A_LIMIT)


@pytest.mark.parametrize(
    "code",
    [
        "x = " + "(" * 100 + "1" + ")" * 100,
        "x = '" + "(" * 500 + "'  # " + "[" * 500,
        "if x: pass\n" + "elif x: pass\n" * 1000,
        "x = [" + "1," * 100_000 + "]",
        "a = 1; b = 2\n    # indented\ndef f(): ...",
    ],
    ids=["brackets", "brackets in text", "elif", "wide", "one line"],
)
def test_a_file_within_the_limits_is_checked(project, found, clock, code):
    project.write({"app.py": f"{clock}{code}\n".encode()})
    assert found() == ["app.py:5 volatile-time"]


def test_folders_past_the_limit_are_named(project, clock):
    shutil.rmtree(project.root / ".git")  # git has no such limit
    project.write({"app.py": clock, "d/" * 101 + "x.py": ""})
    assert_named(project.run("check", "--format", "json").json, {"d/" * 101: (None, "nested over 100 deep")})


def test_links_in_a_loop_or_out_of_the_project_are_counted_and_not_followed(project, clock, tmp_path):
    project.write({"app.py": clock})
    (tmp_path / "outside.py").write_text(clock)
    for name, target in {"a.py": "b.py", "b.py": "a.py", "up": ".", "out.py": "../outside.py"}.items():
        (project.root / name).symlink_to(target)
    report = project.run("check", "--format", "json").json
    assert_named(report, {})
    assert (len(report["findings"]), report["stats"]["skipped"]) == (1, {"links": 4})
    named = project.run("check", "a.py")
    assert named.code == 2 and "a.py" in named.err


def test_import_cycles_end(project, found):
    project.write(
        {
            "a.py": "from b import *\nfrom b import lost, text\n" + request("lost + text(x)"),
            "b.py": "import time\nfrom a import *\nfrom a import lost\n"
            "def text(n):\n    return text(n - 1) if n else f'{time.time()}'\n",
        }
    )
    assert [finding.split()[1] for finding in found()] == ["volatile-time"]


def test_an_unreadable_file_or_folder_is_named_though_the_cache_knows_it(project, clock, monkeypatch):
    """Permissions do not stop root, nor work alike on Windows, so the refusal is the system call's."""

    def refusing(real):
        def call(path, *arguments, **options):
            if os.path.basename(str(path)).startswith("secret"):
                raise PermissionError(13, "Permission denied")
            return real(path, *arguments, **options)

        return call

    shutil.rmtree(project.root / ".git")
    project.write({"app.py": clock, "secret.py": clock, "secrets/a.py": clock})
    assert len(project.run("check", "--format", "json").json["findings"]) == 3
    with monkeypatch.context() as patch:
        patch.setattr(builtins, "open", refusing(open))
        patch.setattr(os, "scandir", refusing(os.scandir))
        report = project.run("check", "--format", "json").json
    assert_named(report, dict.fromkeys(("secret.py", "secrets/"), (None, "Permission denied")))
    assert len(report["findings"]) == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("selct = []", "unknown key 'selct'; the nearest known one is 'select'"),
        ('ignore = ["volatile_time"]', "the nearest known one is 'volatile-time'"),
        ("exclude = [", "prefixlint.toml: "),
        ("exclude = " + "[" * 20_000, "prefixlint.toml: "),
    ],
    ids=range(4),
)
def test_bad_settings_exit_2_and_name_the_cause(project, settings, message):
    project.write({"prefixlint.toml": settings})
    result = project.run("check")
    assert result.code == 2 and message in result.err
