import json

import pytest

FILE = ".prefixlint-baseline.json"


@pytest.fixture
def accepted(project, clock):
    project.write({"app.py": clock})
    assert project.run("check").code == 1
    assert project.run("check", "--write-baseline").code == 0
    return lambda: [entry["path"] for entry in json.loads((project.root / FILE).read_text())["findings"]]


def test_it_holds_after_lines_move_and_a_new_bug_still_fails(project, found, accepted, clock):
    moved = "# a heading\n\n" + clock.replace("    ", "\t").replace('."\n', '."  # why\n').replace('"', "'")
    project.write({"app.py": moved.replace("\n", "\r\n").encode("utf-8-sig")})
    result = project.run("check")
    assert result.code == 0 and "The baseline hides 1 finding" in result.out
    assert found("--no-baseline") == ["app.py:7 volatile-time"]

    project.write({"app.py": clock.replace("reply", "greet") + clock})
    assert found() == ["app.py:5 volatile-time"]


def test_a_second_copy_of_an_accepted_line_is_new(project, found, accepted, clock):
    body = clock.partition(":\n")[2]
    project.write({"app.py": clock.replace("return ", "") + body})
    assert found() == ["app.py:7 volatile-time"]


def test_a_renamed_file_keeps_its_entries_and_a_copy_does_not(project, found, accepted, clock):
    project.write({"agent/app.py": clock})
    assert found() == ["agent/app.py:5 volatile-time"]
    (project.root / "app.py").unlink()
    assert found() == []


def test_a_mended_finding_is_mentioned_and_pruned(project, accepted, steady):
    project.write({"app.py": steady})
    assert "1 finding that the code no longer has" in project.run("check").out
    project.run("check", "--write-baseline")
    assert accepted() == []


@pytest.mark.parametrize("options", [["other.py"], ["--select", "unstable-order"]])
def test_a_partial_run_keeps_the_other_entries(project, accepted, options):
    project.write({"other.py": ""})
    assert "that the code no longer has" not in project.run("check", "--write-baseline", *options).out
    assert accepted() == ["app.py"]


def test_a_syntax_error_loses_no_entry(project, accepted):
    project.commit()
    project.write({"app.py": "def broken(:\n"})
    assert project.run("check", "--write-baseline").code == 1
    assert accepted() == ["app.py"]


def test_it_is_found_from_a_subfolder_and_saved_by_any_editor(project, found, accepted, monkeypatch):
    project.write({FILE: (project.root / FILE).read_text().replace("\n", "\r\n").encode("utf-16"), "sub/a.py": ""})
    monkeypatch.chdir("sub")
    assert found() == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"version": 3, "entries": {}}', "version 3 needs a newer prefixlint"),
        ('{"version": 1,\n<<<<<<< HEAD\n', "line 2"),
        ('{"version": 1, "findings": [{"path": "a.py"}]}', "rule"),
        ("", "delete it"),
    ],
)
@pytest.mark.parametrize("options", [[], ["--write-baseline"], ["--fix"]])
def test_a_bad_file_is_refused_and_left_alone(project, content, cause, options):
    project.write({FILE: content})
    result = project.run("check", *options)
    assert result.code == 2 and FILE in result.err and cause in result.err
    assert (project.root / FILE).read_text() == content


TWO_ENDS = """\
    import time
    from datetime import datetime

    def status():
        parts = [str(datetime.now())]
        {more}
        return parts

    def prompt():
        return f"You are helpful. Status: {{status()}}"

    def reply(client, history):
        return client.responses.create(model="gpt-5.5", instructions=prompt(), input=history)
    {request}
"""
SECOND_REQUEST = """
    def review(client, history):
        return client.responses.create(model="gpt-5.5", instructions=prompt(), input=history)"""


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        ({"more": "parts.append(str(time.time()))"}, "time.time()"),
        ({"request": SECOND_REQUEST}, "this many requests"),
        ({"more": "parts.append(1)"}, None),
    ],
)
def test_a_new_source_or_request_for_an_accepted_line_is_new(project, change, shown):
    project.write({"app.py": TWO_ENDS.format(more="", request="")})
    project.run("check", "--write-baseline")
    project.write({"app.py": TWO_ENDS.format_map({"more": "", "request": ""} | change)})
    result = project.run("check")
    assert "that the code no longer has" not in result.out
    assert (
        (result.code == 1 and shown in result.out and "accepts this line" in result.out) if shown else result.code == 0
    )
    project.run("check", "--write-baseline")
    project.write({"app.py": TWO_ENDS.format(more="", request="")})
    assert project.run("check").code == 0, "a finding that loses a source or a request stays accepted"
