"""The rule pages, the schemas, action.yml and the example workflows."""

import json
import runpy
import tomllib

import jsonschema
import pytest
import yaml

from prefixlint.cli.init import workflow


def test_the_generated_files_are_current(checkout):
    for name, text in runpy.run_path(str(checkout / "scripts/generate.py"))["generated"]().items():
        assert (checkout / name).read_text("utf-8") == text, "run `python scripts/generate.py`"


def test_explain_lists_both_halves_and_prints_a_page(project):
    listing = project.run("explain").out
    assert all(rule in listing for rule in ("volatile-time", "unused-ignore", "dormant-over-budget", "stale-usage"))
    assert "sorted(ALLOWED)" in project.run("explain", "unstable-order").out
    assert "apply --team" in project.run("explain", "dormant-over-budget", "--color", "always").out
    typo = project.run("explain", "volatile_time")
    assert typo.code == 2 and "'volatile-time'" in typo.err


def schema_accepts(checkout, name, document):
    schema = json.loads((checkout / f"schemas/{name}.schema.json").read_bytes())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema).is_valid(document)


@pytest.mark.parametrize(
    ("settings", "is_valid"),
    [
        ('version = 1\nselect = ["volatile-time"]\nexclude = ["a/"]\nprovider = "openai"', True),
        ('severity = {unused-ignore = "error"}', True),
        ('[[sinks]]\ncall = "llm.ask"\nsystem = ["system", 0]\n[[sources]]\nkind = "time"\ncall = "now"', True),
        ("version = 2", False),
        ('ignore = ["volatile"]', False),
        ('severity = {volatile-time = "fatal"}', False),
        ('exclude = "a/"', False),
        ('[[sinks]]\ncal = "llm.ask"', False),
    ],
)
def test_the_lints_schema_agrees_with_the_command(project, checkout, settings, is_valid):
    project.write({"prefixlint.toml": settings})
    assert project.run("check").code == (0 if is_valid else 2)
    assert schema_accepts(checkout, "prefixlint", tomllib.loads(settings)) == is_valid


def test_the_gates_schema_agrees_with_its_reader(checkout):
    from prefixlint.governor.settings import parse_settings

    from prefixlint.core.errors import UsageError

    keys = json.loads((checkout / "schemas/governance.schema.json").read_bytes())["properties"].keys() - {"$schema"}
    for key in (*keys, "budget"):
        for value in (0, 1, 2, 1.5, -1, 1e16, True, None, "", "growth", [], ["a"], [1], {}):
            try:
                is_read = bool(parse_settings(json.dumps({key: value}).encode()))
            except UsageError:
                is_read = False
            assert schema_accepts(checkout, "governance", {key: value}) == is_read, (key, value)


@pytest.fixture
def workflows(checkout):
    found = sorted(checkout.glob("examples/workflows/*.yml"))
    assert workflow.text(None) in [path.read_text() for path in found]
    return [*found, *checkout.glob(".github/workflows/*.yml")]


def test_github_schemas(tool, checkout, workflows):
    for schema, files in (("github-actions", [checkout / "action.yml"]), ("github-workflows", workflows)):
        run = tool("check-jsonschema", "--builtin-schema", f"vendor.{schema}", *files)
        assert run.returncode == 0, run.stdout


def test_zizmor(tool, checkout, workflows):
    run = tool("zizmor", "--offline", "--strict-collection", "--persona=pedantic", checkout / "action.yml", *workflows)
    assert run.returncode == 0, run.stdout


def test_actionlint(tool, workflows):
    run = tool("actionlint", *workflows)
    assert run.returncode == 0, run.stdout


def test_the_manual_has_every_input_and_output(checkout):
    action, manual = yaml.safe_load((checkout / "action.yml").read_text()), (checkout / "docs/action.md").read_text()
    assert [name for name in (*action["inputs"], *action["outputs"]) if f"| `{name}` |" not in manual] == []
