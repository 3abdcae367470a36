import json
import os
import textwrap
from types import SimpleNamespace

import pytest

HEAD = 'import glob, json, os\nfrom pathlib import Path\nimport requests\n\nNAMES = {"b", "a"}\n\n'
SEND = '    return client.responses.create(model="gpt-5.5", instructions=text, input=history)\n'


def program(body, top=""):
    return f"{HEAD}{top}\ndef reply(client, history, db):\n{textwrap.indent(body, '    ')}\n{SEND}"


def marked(body):
    """`«` and `»` enclose what the fix inserts."""
    pieces = body.replace("»", "«").split("«")
    return program("".join(pieces[::2])), program("".join(pieces))


FIXED = [
    'text = ", ".join(«sorted(»NAMES«)»)',
    'text = "é😀 " + ", ".join(«sorted(»NAMES«)»)  # é',
    "text = f\"Use {', '.join(«sorted(»NAMES«)»)}.\"",
    'text = f"""Use\n{", ".join(«sorted(»NAMES«)»)}\n."""',
    'text = ", ".join(«sorted(»(NAMES | {"c"})«)»)',
    'text = ", ".join(«sorted(»list(NAMES)«)»)',
    'text = ", ".join(«sorted(»map(str, {1, "a", None})«)»)',
    'text = ", ".join(«sorted(»str(item) for item in {1, "a", None}«)»)',
    'text = ", ".join(\n    «sorted(»[f"- {name}" for name in NAMES if name]«)»,  # why\n)',
    'text = ", ".join(«sorted(»set(db.tags())«)»)',
    'text = ", ".join(«sorted(»NAMES«)») + ", ".join(«sorted(»os.listdir(".")«)»)',
    'text = ""\nfor name in «sorted(»os.listdir("skills")«)»:\n    text += name',
    'text = ""\nfor name in «sorted(»NAMES«)»:\n    text += name',
    'text = ""\nfor path in «sorted(»Path("skills").glob("*.md")«)»:\n    text += path.read_text()',
    'parts = [open(name).read() for name in «sorted(»glob.glob("*.md")«)»]\ntext = "\\n".join(["Skills:", *parts])',
    'text = f"Use {list(«sorted(»NAMES«)»)}"',
    'text = json.dumps(requests.get("u").json()«, sort_keys=True»)',
    'data = requests.get("u").json()\ntext = json.dumps(\n    (data),\n    indent=2«, sort_keys=True»,  # why\n)',
    "text = json.dumps(«json.loads(json.dumps(»db.fetch_catalogue()«)), sort_keys=True»)",
    "text = json.dumps(«json.loads(json.dumps(»db.fetch_catalogue()«, default=str))», default=str«, sort_keys=True»)",
]


@pytest.mark.parametrize("body", FIXED)
def test_a_fix_inserts_only_this_and_converges(project, found, body):
    before, after = marked(body)
    project.write({"app.py": before})
    assert found()
    assert found("--fix") == []
    assert (project.root / "app.py").read_text("utf-8") == after
    assert project.run("check", "--diff").code == 0


LEFT = {
    "items of unknown type": ('text = ""\nfor tag in set(db.tags()):\n    text += str(tag)', ""),
    "items of mixed types": ('text = ""\nfor tag in {"a", None}:\n    text += str(tag)', ""),
    "a set that grew": ('tags = {"a", "b"}\ntags.add(None)\ntext = ""\nfor tag in tags:\n    text += str(tag)', ""),
    "entries do not compare": ('text = ""\nfor entry in os.scandir("."):\n    text += entry.name', ""),
    "numbered": ('text = ", ".join(f"{i}. {name}" for i, name in enumerate(NAMES))', ""),
    "cut before the join": ('text = ", ".join(list(set(db.tags()))[:1])', ""),
    "a heading in the list": ('text = "\\n".join(["Tools:", *NAMES])', ""),
    "a heading added": ('text = "\\n".join(["Tools:"] + os.listdir("."))', ""),
    "a heading inserted": ('parts = os.listdir(".")\nparts.insert(0, "Tools:")\ntext = "\\n".join(parts)', ""),
    "a list extended": ('parts = ["Tools:"]\nparts.extend(NAMES)\ntext = "\\n".join(parts)', ""),
    "a list added to": ('parts = ["Tools:"]\nparts += NAMES\ntext = "\\n".join(parts)', ""),
    "a heading from a helper": (
        'text = "\\n".join(parts())',
        'def parts():\n    return ["Tools:"] + os.listdir(".")\n',
    ),
    "a heading spread by a helper": ('text = "\\n".join(parts())', 'def parts():\n    return ["Tools:", *NAMES]\n'),
    "a helper that others call": (
        'text = bullets(NAMES) + bullets(["think", "act"])',
        'def bullets(items):\n    return "\\n".join(items)\n',
    ),
    "a serialiser that others call": (
        "text = encode(db.fetch_catalogue())",
        "def encode(data):\n    return json.dumps(data)\n\ndef replay(call):\n    return encode(call.arguments)\n",
    ),
    "sorted is shadowed": ('sorted = True\ntext = ", ".join(NAMES)', ""),
    "options from elsewhere": ("text = json.dumps(db.fetch_catalogue(), cls=db.Encoder)", ""),
    "keys unsorted on purpose": ('text = json.dumps(requests.get("u").json(), sort_keys=False)', ""),
}


@pytest.mark.parametrize(("body", "top"), LEFT.values(), ids=LEFT)
def test_an_edit_that_could_raise_or_move_text_is_not_made(project, found, body, top):
    project.write({"app.py": program(body, top)})
    assert found("--fix")
    assert (project.root / "app.py").read_text() == program(body, top)


def test_a_helper_with_one_caller_is_fixed_in_its_own_file(project, found):
    helper = 'def bullets(items):\n    return "\\n".join(items)\n'
    project.write({"app.py": program("text = bullets(NAMES)", "from helper import bullets\n"), "helper.py": helper})
    assert found("--fix", "app.py") == ["helper.py:2 unstable-order"]
    assert found("--fix") == []
    assert "join(sorted(items))" in (project.root / "helper.py").read_text()


def test_a_set_that_another_module_can_add_to_is_not_sorted_in_a_loop(project, found):
    code = program('text = ""\nfor name in NAMES:\n    text += str(name)')
    project.write({"app.py": code, "plugin.py": "import app\n\napp.NAMES.add(None)\n"})
    assert found("--fix")
    assert (project.root / "app.py").read_text() == code


def test_keys_of_mixed_types_do_not_raise_after_the_fix(project, found):
    project.write({"app.py": program("text = json.dumps(db.fetch_catalogue())")})
    assert found("--fix") == []
    fixed = {}
    exec((project.root / "app.py").read_text(), fixed)
    client = SimpleNamespace(responses=SimpleNamespace(create=lambda **request: request["instructions"]))
    db = SimpleNamespace(fetch_catalogue=lambda: {"b": {None: 1, "a": 2}, 1: 0})
    assert fixed["reply"](client, [], db) == json.dumps({"1": 0, "b": {"a": 2, "null": 1}})


SAVED = {
    "crlf and bom": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 3).encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "tabs and a form feed": lambda text: text.replace("    ", "\t").replace("\n\ndef", "\n\f\ndef").encode(),
    "latin-1": lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_every_other_byte_is_kept(project, found, save):
    before, after = marked('# a note  \ntext = "é" + ", ".join( «sorted(»NAMES«)» )   # café')
    project.write({"app.py": save(before)})
    os.chmod(project.root / "app.py", 0o755)
    mode = (project.root / "app.py").stat().st_mode
    assert found("--fix") == []
    assert (project.root / "app.py").read_bytes() == save(after)
    assert (project.root / "app.py").stat().st_mode == mode
    assert sorted(path.name for path in project.root.iterdir()) == [".git", "app.py"]


@pytest.mark.parametrize("style", ["crlf and bom", "no last line end"])
def test_the_preview_writes_nothing_and_is_a_patch(project, style):
    before, after = map(SAVED[style], marked(FIXED[0]))
    project.write({"app.py": before})
    preview = project.run("check", "--diff")
    assert (preview.code, (project.root / "app.py").read_bytes()) == (1, before)
    project.write({"fix.patch": preview.out.encode()})
    project.git("apply", "fix.patch")
    assert (project.root / "app.py").read_bytes() == after


def test_a_long_chain_is_fixed(project, found):
    before, after = marked('text = ", ".join(«sorted(»NAMES«)»)' + ' + "x"' * 400)
    project.write({"app.py": before})
    assert found("--fix") == []
    assert (project.root / "app.py").read_text() == after


@pytest.mark.parametrize("option", ["--diff", "--fix"])
def test_a_fix_that_the_baseline_holds_back_is_mentioned(project, clock, option):
    for code, is_mentioned in ((clock, False), (marked(FIXED[0])[0], True)):
        project.write({"app.py": code})
        project.run("check", "--write-baseline")
        result = project.run("check", option)
        assert (result.code, "add --no-baseline" in result.err) == (0, is_mentioned)


def test_accepted_findings_are_fixed_only_on_request(project, found):
    before, after = marked(FIXED[0])
    ignored = before.replace("(NAMES)", "(NAMES)  # prefixlint: ignore[unstable-order] -- one process")
    project.write({"app.py": before, "other.py": ignored})
    project.run("check", "--write-baseline")
    assert found("--fix") == []
    assert (project.root / "app.py").read_text() == before
    assert found("--fix", "--no-baseline") == []
    assert [(project.root / name).read_text() for name in ("app.py", "other.py")] == [after, ignored]


def test_what_has_no_fix_still_fails(project, clock):
    project.write({"app.py": marked(FIXED[0])[0], "clock.py": clock})
    result = project.run("check", "--fix")
    assert result.code == 1
    assert "volatile-time" in result.out and "Fixed 1 file" in result.out
