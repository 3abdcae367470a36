"""Do what the hook says to accept a finding. The commit must then pass, and the prompt must be the same."""

import ast
import json
import re

import jinja2
import pytest

SEND = 'def reply(client, history):\n    client.responses.create(model="m", instructions={}, input=history)\n'
SEND_TS = (
    'import OpenAI from "openai";\nconst client = new OpenAI();\nexport function reply(input) {{\n{}\n'
    '  return client.responses.create({{ model: "m", instructions: text, input }});\n}}\n'
)
ADVICE = re.compile(r"(end|add this line above) (\S+):(\d+)(?: with)?:  (.*)")


def python(body, imports="import time\n"):
    return imports + SEND.format("text").replace("\n", f"\n{body}\n", 1)


def blocked(project):
    project.git("add", "-A")
    result = project.run("check", "--staged")
    assert result.code == 1, result
    return result.out


def follow(project):
    """Return the places that the advice named."""
    advice = ADVICE.findall(blocked(project))
    for how, path, line, comment in sorted(advice, key=lambda each: -int(each[2])):
        lines, row = (project.root / path).read_text().split("\n"), int(line) - 1
        gap = "" if comment.startswith("{") else "  "
        lines[row] = f"{lines[row]}{gap}{comment}" if how == "end" else f"{comment}\n{lines[row]}"
        (project.root / path).write_text("\n".join(lines))
    project.git("add", "-A")
    assert project.run("check", "--staged", "--all", "--format", "json").json["findings"] == []
    return [f"{how.split()[-1]} {path}:{line}" for how, path, line, _ in advice]


@pytest.mark.parametrize(
    ("body", "place"),
    [
        ('    text = f"It is {time.time()}."  # why', "end app.py:3"),
        ('    text = f"""Hello.\nIt is {time.time()}.\nBye."""', "above app.py:3"),
        ('    text = f"""It is {time.time()}.\nBye."""', "above app.py:3"),
        ('    text = f"""\\\nIt is {time.time()}.\n\n"""', "above app.py:3"),
        ('    text = """a\n""" + f"""\n{time.time()}\n""" + """\nb"""', "above app.py:3"),
        ('    text = "Hello." \\\n        f"It is {time.time()}." \\\n        "Bye."', "above app.py:3"),
        ('    text = (\n        "Hello."\n        f"It is {time.time()}."\n    )', "end app.py:5"),
    ],
)
def test_python(project, body, place):
    project.write({"app.py": python(body).replace("\n", "\r\n").encode("utf-8-sig")})
    assert follow(project) == [place]
    assert ast.dump(ast.parse((project.root / "app.py").read_bytes())) == ast.dump(ast.parse(python(body)))


@pytest.mark.parametrize(
    ("body", "place"),
    [
        ("  const text = `It is ${Date.now()}.`;", "end app.ts:4"),
        ("  const text = `Hello.\nIt is ${Date.now()}.\nBye.`;", "above app.ts:4"),
        ('  const text = `Hello.\n${[`a\n${Date.now()}\n`].join("")}\nBye.`;', "above app.ts:4"),
    ],
)
def test_typescript(project, body, place):
    project.write({"app.ts": SEND_TS.format(body).encode()})
    assert follow(project) == [place]


@pytest.mark.parametrize("name", ["prompt.md", "prompt.j2"])
@pytest.mark.parametrize("fill", ["Template(source).render(now=now)", 'source.replace("{{ now }}", now)'])
def test_a_prompt_file_that_is_handed_the_value_is_left_alone(project, name, fill):
    body = f'    now = str(time.time())\n    source = open("{name}").read()\n    text = {fill}'
    project.write({"app.py": python(body, "import time\nfrom jinja2 import Template\n"), name: "Hi.\n{{ now }}.\n"})
    (place,) = follow(project)
    assert place.startswith("end app.py:")


JINJA = 'import jinja2, time\nenv = jinja2.Environment(loader=jinja2.FileSystemLoader("."))\n'
RENDER = 'env.get_template("prompt.j2").render(now=time.time)'


@pytest.mark.parametrize(
    ("line", "place"),
    [
        ("It is {{ now() }}.", "end prompt.j2:2"),
        ("It is {{ now() -}}", "end prompt.j2:2"),
        ("{% if true %}{{ now() }}{% endif %}", "end prompt.j2:2"),
        ("It is {{ now()\n}}.", "end app.py:4"),
    ],
)
def test_a_template_that_reads_the_clock_itself_renders_as_before(project, line, place):
    template = f"Hello.\n{line}\nBye.\n"
    project.write({"app.py": python(f"    text = {RENDER}", JINJA), "prompt.j2": template})
    assert follow(project) == [place]
    for trim in (False, True):
        texts = template, (project.root / "prompt.j2").read_text()
        before, after = (jinja2.Template(text, trim_blocks=trim).render(now=int) for text in texts)
        assert before == after


def test_a_change_to_the_request_alone_is_accepted_on_an_earlier_line(project):
    code = python('    text = f"It is {time.time()}."')
    project.write({"app.py": code.replace("=text", '="Hello."')})
    project.commit()
    project.write({"app.py": code})
    assert follow(project) == ["end app.py:3"]


def test_a_notebook_is_told_its_cell(project):
    def write(code):
        cells = [{"cell_type": "code", "source": source} for source in ("import time", code)]
        project.write({"app.ipynb": json.dumps({"cells": cells})})

    lines = python('    text = f"""Hello.\n{time.time()}\n"""', "").split("\n")
    write("\n".join(lines))
    comment = blocked(project).partition("add this line above line 2 of cell 2 in app.ipynb:  ")[2].strip()
    write("\n".join([lines[0], comment, *lines[1:]]))
    project.git("add", "-A")
    assert project.run("check", "--staged").code == 0


def test_where_no_comment_fits_the_baseline_is_offered(project):
    project.write({"app.py": JINJA + SEND.format(RENDER), "prompt.j2": "It is {{ now()\n}}.\n"})
    assert "run `prefixlint check --write-baseline`" in blocked(project)
    project.run("check", "--write-baseline")
    project.git("add", "-A")
    assert project.run("check", "--staged").code == 0


def test_no_comment_is_offered_for_a_finding_about_a_comment(project):
    unused = "answer = 1  # prefixlint: ignore[volatile-time]\n"
    project.write({"app.py": unused, "prefixlint.toml": 'severity = {unused-ignore = "warning"}'})
    assert "if it is intended" not in blocked(project)
