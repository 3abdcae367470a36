import pytest

CLOCK = """\
from datetime import datetime


def reply(client, history):
    instructions = f"You are helpful. It is {datetime.now()}."
    return client.responses.create(model="gpt-5.5", instructions=instructions, input=history)
"""


@pytest.fixture
def clock():
    """A program with `volatile-time` on line 5."""
    return CLOCK


@pytest.fixture
def steady():
    """The same program, mended."""
    return CLOCK.replace(" It is {datetime.now()}.", "")


@pytest.fixture
def found(project):
    """Run the lint, and give each finding as `path:line rule`."""

    def found(*options):
        report = project.run("check", "--format", "json", *options).json
        assert report["errors"] == []
        return [f"{finding['path']}:{finding['line']} {finding['rule']}" for finding in report["findings"]]

    return found
