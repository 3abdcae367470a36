"""Runs the Markdown files in `cases/`.

Each `##` heading is a project, and each fenced block under it a file, named after its language (default: app.py).
`# error: RULE`, `# warning: RULE` or `# note: RULE` marks the line of an expected finding. Any other failing finding
fails the case; a note is checked only where it is marked.
A project with `diff` blocks runs twice: before the change with its marks, and after it with no failing finding.
"""

import re
from pathlib import Path

import pytest

FENCE = re.compile(r"^```(\w*) ?(\S*)\n(.*?)^```", re.M | re.S)
EXPECTED = re.compile(r"\b(error|warning|note): ([a-z]+(?:-[a-z]+)+)")
DEFAULT_NAMES = {"python": "app.py", "ts": "app.ts", "js": "app.js", "toml": "prefixlint.toml"}


def side(diff, sign):
    return "".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] in (sign, " "))


def cases():
    for path in sorted(Path(__file__).with_name("cases").rglob("*.md")):
        for section in path.read_text(encoding="utf-8").split("\n## ")[1:]:
            blocks, title = FENCE.findall(section), f"{path.stem}: {section.partition(chr(10))[0]}"
            files = {name or DEFAULT_NAMES[language]: code for language, name, code in blocks}
            diffs = {name: code for language, name, code in blocks if language == "diff"}
            yield pytest.param(files | {name: side(code, "-") for name, code in diffs.items()}, id=title)
            if diffs:
                fixed = files | {name: side(code, "+") for name, code in diffs.items()}
                yield pytest.param({name: EXPECTED.sub("", code) for name, code in fixed.items()}, id=f"{title}, fixed")


@pytest.mark.parametrize("files", list(cases()))
def test_case(project, files):
    expected = {
        (name, number, *mark)
        for name, code in files.items()
        for number, line in enumerate(code.split("\n"), 1)
        for mark in EXPECTED.findall(line)
    }
    project.write({name: code.encode() for name, code in files.items()})
    report = project.run("check", "--all", "--no-cache", "--format", "json").json
    found = {(each["path"], each["line"], each["severity"], each["rule"]) for each in report["findings"]}
    assert files
    assert report["errors"] == []
    assert {each for each in found if each[2] != "note" or each in expected} == expected
