"""The lint's test cases, as projects to start from."""

import re
from pathlib import Path

CASES = Path(__file__).parents[2] / "tests/checks/cases"
_FENCE = re.compile(r"^```(\w*) ?(\S*)\n(.*?)^```", re.M | re.S)
_DEFAULT_NAMES = {"python": "app.py", "ts": "app.ts", "js": "app.js", "toml": "prefixlint.toml"}


def projects(*patterns: str) -> dict[str, dict[str, str]]:
    """Each case's files, by its title."""
    found = {}
    for path in sorted(path for pattern in patterns or ["**/*.md"] for path in CASES.glob(pattern)):
        for section in path.read_text(encoding="utf-8").split("\n## ")[1:]:
            title = f"{path.relative_to(CASES).with_suffix('').as_posix()}: {section.splitlines()[0]}"
            found[title] = {
                name or _DEFAULT_NAMES[kind]: _before(code) if kind == "diff" else code
                for kind, name, code in _FENCE.findall(section)
            }
    return found


def _before(diff: str) -> str:
    return "".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] in "- ")
