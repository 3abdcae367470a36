import msgspec
import pytest

from prefixlint.traffic.templates import Template

TURNS = ["q1", "a1", "q2"]


@pytest.mark.parametrize(
    ("name", "source", "template"),
    [
        ("agent.py", 'import x\nprompt = RULES + f"\\nThe current time is {now()}."\n', "\nThe current time is {}."),
        ("agent.py", 'import x\nprompt = f"{RULES}\\nNow: {now()}"\n', "\nNow: {}"),
        ("agent.py", 'import x\nprompt = RULES + "Clock reading: " + now()\n', "Clock reading: {}"),
        (
            "agent.py",
            'import x\nprompt = f"{RULES}\\n{now()} is when this request began"\n',
            "\n{} is when this request began",
        ),
        ("é b/agent.ts", "import x\r\nconst p = `Hello ${name}, it is now ${now()}`\r\n", "Hello you, it is now {}"),
        ("system.j2", "# Context\nLocal time: {{ now }}\n", "\n# Context\nLocal time: {}"),
    ],
)
def test_the_line_that_holds_the_text_around_the_change(project, diff, bodies, name, source, template):
    project.write({name: source.encode(), "tests/test_agent.py": source.encode(), "other.py": "print('Now')"})
    pair = [bodies.anthropic(template.format(f"2026-03-02 10:00:0{n}"), TURNS) for n in (1, 2)]
    finding = diff(*pair).json["findings"][0]
    assert (finding["path"], finding["line"], finding["trace"][0]["path"]) == (name, 2, name)


def test_a_tool_and_a_model_are_found_by_name(project, diff, bodies):
    project.write({"agent.py": 'tools = []\nif admin: tools += ["delete"]\nmodel = "claude-opus-4-5"\n'})
    assert (
        diff(bodies.anthropic(), bodies.anthropic(tools=("read", "write", "delete"))).json["findings"][0]["line"] == 2
    )
    assert diff(bodies.anthropic(), bodies.anthropic(model="claude-opus-4-5")).json["findings"][0]["line"] == 3


def test_ignored_linked_and_ambiguous_files_give_no_source_line(project, diff, bodies, tmp_path):
    line = 'prompt = f"The current time is {now()}"'
    (tmp_path / "outside.py").write_text(line)
    (project.root / "link.py").symlink_to(tmp_path / "outside.py")
    (project.root / "loop").symlink_to(project.root)
    project.write({".gitignore": "build/\n", "build/a.py": line, "env/pyvenv.cfg": "", "env/a.py": line})
    pair = [bodies.anthropic(f"\nThe current time is 10:0{n}") for n in (1, 2)]
    assert diff(*pair).json["findings"][0]["path"] == "1.json"
    project.write({"a.py": line})
    assert diff(*pair).json["findings"][0]["path"] == "a.py"
    project.write({"b.py": line})
    assert diff(*pair).json["findings"][0]["path"] == "1.json"


def part(rate, line, label="", path="prompt.py", **more):
    return {"tier": "system", "rate": rate, "path": path, "line": line, "label": label, **more}


CLOCK = part("request", 4, trace=[{"path": "clock.py", "line": 9, "message": "the clock is read here"}])
PARTS = [part("fixed", 1, "Answer briefly, cite the…"), part("turn", 2), part("fixed", 3, "Shift notes:"), CLOCK]
PARTS += [part("user", 5), part("fixed", 6, "Thank you."), part("request", 7)]


@pytest.mark.parametrize(
    ("parts", "place"),
    [(PARTS, [("clock.py", 9), ("prompt.py", 4)]), ([part("fixed", 1, "You review code."), CLOCK], [])],
)
def test_the_template_of_the_same_request_gives_the_part_and_its_origin(
    project, diff, bodies, monkeypatch, parts, place
):
    templates = msgspec.convert([{"path": "prompt.py", "line": 1, "parts": parts}], list[Template])
    monkeypatch.setattr("prefixlint.cli.explaining.request_templates", lambda root: templates)
    project.write({"prompt.py": "pass"})
    pair = [bodies.anthropic(f"todo Shift\nnotes: 10:0{n} Ann Thank you. 9:00", TURNS) for n in (1, 2)]
    assert [(step["path"], step["line"]) for step in diff(*pair).json["findings"][0]["trace"]] == place


def test_the_lint_places_a_miss_that_a_search_for_its_text_cannot(project, diff):
    agent = """
        from openai import OpenAI
        from clock import stamp


        def reply(rules, history):
            sections = ["You run the depot for a parcel firm."]
            sections.append(rules)
            sections.append(stamp())
            return OpenAI().responses.create(model="gpt-5.5", instructions="\\n".join(sections), input=history)
    """
    clock = "from datetime import datetime\n\n\ndef stamp():\n    return str(datetime.now())\n"
    project.write({"agent.py": agent, "clock.py": clock})
    lead = "You run the depot for a parcel firm.\n" + "Weigh each crate. " * 900
    pair = [{"model": "gpt-5.5", "instructions": f"{lead}\n10:00:0{n}", "input": "hi"} for n in (1, 2)]
    finding = diff(*pair).json["findings"][0]
    assert [(step["path"], step["line"]) for step in finding["trace"]] == [("clock.py", 5), ("agent.py", 9)]
