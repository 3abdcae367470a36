"""Seeded, quick runs of what `benchmarks/fuzz` tries at length. Ledger merges are in the governor's tests."""

import sys
from pathlib import Path
from random import Random

import pytest

sys.path.append(str(Path(__file__).parents[2] / "benchmarks" / "fuzz"))

from rewrites import REWRITES
from seeds import projects
from verdicts import is_rewritable, verdict

CASES = {
    title: files for title, files in projects("rules/*.md", "flow.md", "never-fail.md").items() if is_rewritable(files)
}
# The other rules can lose sight of a loop or a history that a helper splits; benchmarks.fuzz counts how often.
FOLLOWS_VALUES = (
    "flow",
    "never-fail",
    *(f"rules/{name}" for name in ("volatile-time", "volatile-random", "unstable-order", "unsorted-json", "identity")),
)


def assert_same_verdict(title, rewrite, rounds):
    expected = verdict(CASES[title])
    for round_ in range(rounds):
        rewritten = REWRITES[rewrite](CASES[title], Random(f"{title} {round_}"))
        assert verdict(rewritten) == expected, "\n".join(rewritten.values())


@pytest.mark.parametrize("title", CASES)
def test_reformatting_and_renaming_locals_change_no_verdict(title):
    assert_same_verdict(title, "reformat", 2)
    assert_same_verdict(title, "rename", 1)


@pytest.mark.parametrize("title", [title for title in CASES if title.startswith(FOLLOWS_VALUES)])
def test_moving_an_expression_to_another_file_changes_no_verdict(title):
    assert_same_verdict(title, "move", 4)


@pytest.mark.parametrize(
    ("rewrite", "is_gone"), [("reformat", '"You are'), ("rename", "instructions = "), ("move", "datetime.now()")]
)
def test_each_rewrite_changes_the_code(clock, rewrite, is_gone):
    rewritten = [REWRITES[rewrite]({"app.py": clock}, Random(seed)) for seed in range(4)]
    assert any(is_gone not in files["app.py"] for files in rewritten) and is_gone in clock
    assert all(verdict(files) == {("error", "volatile-time")} for files in rewritten)


ASK = "client.responses.create(model='gpt-5.5', input=history, instructions={})"
NOW = "import time\ndef stamp():\n    return time.ctime()\n"
FIXED = "def stamp():\n    return 'today'\n"
SCRIPT = "export const stamp = () => {};\n"
# Each file's possible contents, None for its absence. The files with one content hold the sinks, and never change.
STATES = {
    "app.py": [f"from clock import stamp\ndef ask(client, history):\n    {ASK.format('stamp()')}\n"],
    "clock.py": [FIXED, NOW, f"\n\n{NOW}", NOW[:-1] + "  # prefixlint: ignore[volatile-time]\n", "def stamp(:\n", None],
    "clock/__init__.py": [None, None, NOW, FIXED],
    "layer.py": [f"def send(client, history, text):\n    {ASK.format('text')}\n"],
    "caller.py": [None, "x = 1\n", "import uuid, layer\ndef go(c, h):\n    layer.send(c, h, str(uuid.uuid4()))\n"],
    "base.py": [
        "PARTS = []\nclass Agent:\n    def intro(self):\n        return 'Hi'\n    def ask(self, client, history):\n"
        "        " + ASK.format("self.intro() + ''.join(PARTS)") + "\n"
    ],
    "child.py": [
        None,
        "import time, base\nclass Child(base.Agent):\n    def intro(self):\n        return time.ctime()\n",
        "import os\nfrom base import PARTS\ndef load():\n    PARTS.extend(os.listdir('.'))\n",
    ],
    "render.py": [
        "import time, jinja2\ndef ask(client, history):\n"
        "    page = jinja2.Environment(loader=jinja2.FileSystemLoader('.')).get_template('main.j2')\n"
        f"    {ASK.format('page.render(now=time.ctime())')}\n"
    ],
    "main.j2": ["Hi", "{{ now }}", "{% include 'part.j2' %}", "{% include 'part.j2' %}", "Hi".encode("utf-16"), None],
    "part.j2": ["Hi", "{{ now }}", "\n{{ now }}", None],
    "own.py": ["import time, llm\ndef go():\n    llm.query(time.ctime())\n"],
    "web.ts": [
        "import { stamp } from '@/stamp';\nexport const ask = (client, input) =>\n"
        "  client.responses.create({ model: 'gpt-5.5', input, instructions: stamp() });\n"
    ],
    "a/stamp.ts": [SCRIPT.format("new Date().toISOString()"), SCRIPT.format("'today'")],
    "b/stamp.ts": [SCRIPT.format("crypto.randomUUID()"), None],
    "tsconfig.json": [*({"compilerOptions": {"paths": {"@/*": [f"{to}/*"]}}} for to in "ab"), "{", None],
    ".gitignore": [None, "caller.py\n", "*.j2\n"],
    "prefixlint.toml": [
        None,
        'ignore = ["volatile-time"]',
        'severity = {volatile-random = "note"}',
        'provider = "anthropic"',
        'exclude = ["child.py"]',
        '[[sinks]]\ncall = "llm.query"\nsystem = [0]',
    ],
}


@pytest.mark.parametrize("seed", range(4))
def test_cached_and_uncached_runs_agree_after_any_edit(project, seed):
    def edit(name):
        (project.root / name).unlink(missing_ok=True)
        if (content := random.choice(STATES[name])) is not None:
            project.write({name: content})

    random, reports = Random(seed), set()
    for name in STATES:
        edit(name)
    for _ in range(40):
        cached = project.run("check", "--all", "--format", "json")
        assert cached.json == project.run("check", "--all", "--format", "json", "--no-cache").json
        reports.add(cached.out)
        edit(random.choice([name for name in STATES if len(STATES[name]) > 1]))
    assert len(reports) > 10
