"""A write that the lint cannot follow leaves an unknown part at its line. Each case has a twin with no such write."""

import textwrap

import pytest

HEAD = """\
import csv, functools, io, json, logging, os, time
from xml.etree import ElementTree
import plugins

def stamp():
    os.environ["NOW"] = time.ctime()

class Writer:
    def __init__(self, lines):
        self.lines = lines
    def line(self, text):
        self.lines.append(text)
    @property
    def last(self):
        return self.lines
    @last.setter
    def last(self, text):
        self.lines = text

def fill(lines):
    lines.append(time.ctime())

def validate(body):
    body["lines"].append(time.ctime())

def count(lines):
    return len(lines)

def each(callback):
    callback(time.ctime())

@functools.singledispatch
def shown(value):
    return "nothing"

def reply(client, history, desk):
    parts = ["You sell tickets to all stations."]
    out = io.StringIO()
"""
SEND = '    return client.responses.create(model="gpt-5.5", instructions=f"Be brief. {text}", input=history)\n'
JOIN = "text = ' '.join(parts)"
# A line that starts with + is in the case alone, and one that starts with - is in its twin alone.
PYTHON = {
    "a library fills a list": f"+plugins.contribute(parts)\n-logging.info('%s', parts)\n{JOIN}",
    "a library's result is kept": f"+plugins.contribute(parts)\n-size = plugins.measure(parts)\n{JOIN}",
    "an empty list": f"parts = []\n+plugins.contribute(parts)\n-print(parts)\n{JOIN}",
    "an empty mapping": "slots = {}\n+plugins.enrich(context=slots)\ntext = ' '.join(slots.values())",
    "a buffer is filled": "+json.dump(time.time(), out)\n-print('Be kind.', file=out)\ntext = out.getvalue()",
    "a buffer is wrapped": "+writer = csv.writer(out)\n-writer = csv.writer(desk)\ntext = out.getvalue()",
    "a closure": f"def add(line): parts.append(line)\n+each(add)\n{JOIN}",
    "a lambda": f"+each(lambda line: parts.append(line))\n-each(lambda line: parts.count(line))\n{JOIN}",
    "a variable": "text = 'Be kind.'\ndef add(line):\n    nonlocal text\n    text += line\n+each(add)",
    "a wrapper": f"writer = Writer(parts)\n+writer.line(time.ctime())\n{JOIN}",
    "a wrapper with no name": f"+Writer(parts).line(time.ctime())\n-Writer([*parts]).line(time.ctime())\n{JOIN}",
    "a list in a list": "both = [parts]\n-parts = []\n!parts.append(time.ctime())\ntext = ' '.join(both[0])",
    "a list that was added": "both = []\nboth.append(parts)\n+parts.append(time.ctime())\ntext = ' '.join(both[0])",
    "another key": "body = {'a': ['Be kind.'], 'b': parts}\n!parts.append(time.ctime())\n"
    "+text = ' '.join(body['b'])\n-text = ' '.join(body['a'])",
    "through its holder": "body = {'a': parts, 'b': []}\n+body['a'].append(time.ctime())\n"
    f"-body['b'].append(time.ctime())\n{JOIN}",
    "a loop adds": "both = [['Be kind.']]\nfor lines in both:\n+    lines.append(time.ctime())\n-    print(lines)\n"
    "text = ' '.join(both[0])",
    "a loop stores": "rows = [{'line': 'Be kind.'}]\nfor row in rows:\n+    row['line'] += time.ctime()\n"
    "-    print(row)\ntext = rows[0]['line']",
    "an entry that was taken out": "body = {'a': parts}\n+lines = body.get('a')\n-lines = list(body['a'])\n"
    "!lines.append(time.ctime())\ntext = ' '.join(body['a'])",
    "inside an argument": f"+plugins.enrich({{'lines': parts}})\n-logging.info({{'lines': parts}})\n{JOIN}",
    "a member as the argument": "body = {'a': ['Be kind.']}\n+fill(body['a'])\n-count(body['a'])\n"
    "text = ' '.join(body['a'])",
    "a helper named as a reader": f"+validate({{'lines': parts}})\n-count({{'lines': parts}})\n{JOIN}",
    "a key named edited": "body = {'edited': parts}\n+parts.append(time.ctime())\ntext = ' '.join(body['edited'])",
    "a thread": f"job = plugins.Thread(target=fill, args=(parts,))\n+job.start()\n{JOIN}",
    "a setter": "writer = Writer('Be kind.')\n+writer.last = time.ctime()\n-writer.other = time.ctime()\n"
    "text = writer.lines",
    "__dict__": "writer = Writer('Be kind.')\n+writer.__dict__.update(lines=time.ctime())\ntext = writer.lines",
    "an XML tree": "+tree = ElementTree.Element('context')\n-tree = 'context'\ntext = ElementTree.tostring(tree)",
    "singledispatch": "+text = shown(3)\n-text = 'nothing'",
}
TYPESCRIPT = {
    "a library fills a list": "+contribute(parts);\n-console.log(parts);",
    "a callback": "+each((line) => parts.push(line));\n-each((line) => parts.includes(line));",
    "a closure": "const add = (line) => { parts.push(line); };\n+each(add);",
    "an options object": "+contribute({ parts });\n-console.log({ parts });",
    "through its holder": "const body = { parts };\n+body.parts.push(String(Date.now()));",
}


def version(case, dropped):
    """The code, and the line of the write in it: the one marked with !, or else the first with +."""
    lines = [line for line in case.split("\n") if not line.startswith(dropped)]
    marked = [at for mark in "!+" for at, line in enumerate(lines, 1) if line.startswith(mark)]
    return "".join(f"{line.lstrip('+-!')}\n" for line in lines), next(iter(marked), None)


def unknown_lines(project):
    (request,) = project.run("prompts", "--format", "json").json["requests"]
    lines = [part["trace"][0]["line"] for part in request["parts"] if part["rate"] == "unknown"]
    assert request["verdict"] == ("unknown" if lines else "stable")
    return lines


@pytest.mark.parametrize("name", PYTHON)
def test_python(project, name):
    for dropped in "-+":
        code, line = version(PYTHON[name], dropped)
        project.write({"app.py": HEAD + textwrap.indent(code, "    ") + SEND})
        assert unknown_lines(project) == ([HEAD.count("\n") + line] if dropped == "-" else [])


@pytest.mark.parametrize("name", TYPESCRIPT)
def test_typescript(project, name):
    head = 'import { contribute, each } from "plugins";\nexport function reply(client, history) {\n'
    head += 'const parts = ["You sell tickets to all stations."];\n'
    send = 'return client.responses.create({ model: "gpt-5.5", instructions: parts.join(" "), input: history });\n}\n'
    for dropped in "-+":
        code, line = version(TYPESCRIPT[name], dropped)
        project.write({"app.ts": head + code + send})
        assert unknown_lines(project) == ([3 + line] if dropped == "-" else [])


@pytest.mark.parametrize("read", ["os.getenv(%r)", "os.environ[%r]", "os.environ.get(%r)"])
@pytest.mark.parametrize(("name", "lines"), [("NOW", [6]), ("REGION", [])])
def test_a_variable_that_the_project_sets_while_it_runs(project, read, name, lines):
    project.write({"app.py": f"{HEAD}    text = {read % name}\n{SEND}"})
    assert unknown_lines(project) == lines


def test_a_new_write_to_the_environment_reaches_a_cached_result(project):
    project.write({"app.py": f"{HEAD}    text = os.getenv('REGION')\n{SEND}"})
    assert unknown_lines(project) == []
    project.write({"move.py": "import os\ndef move(to):\n    os.environ['REGION'] = to\n"})
    assert unknown_lines(project) == [3]


def test_a_lost_write_fails_only_a_prompt_that_is_declared_stable(project, found):
    code = f"{HEAD}    plugins.contribute(parts)\n    # {{}}\n    {JOIN}\n{SEND}"
    project.write({"app.py": code.replace("{}", "the rules")})
    assert found() == []
    project.write({"app.py": code.replace("{}", "prefixlint: stable")})
    assert found() == [f"app.py:{len(HEAD.splitlines()) + 1} unproven-part"]
