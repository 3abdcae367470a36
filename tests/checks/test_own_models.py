"""A source, sink or sanitizer in the settings that could never apply is refused by name."""

import pytest


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ('sources = [{kind = "time"}]', "sources[0] needs a `call` or a `name`"),
        ('sources = [{call = "kit.now"}]', "missing required field `kind`"),
        ('sources = [{call = "kit.now", kind = "clock"}]', "unknown kind 'clock' in `kind`; use one of time, date"),
        ('sources = [{name = "shop_(id", kind = "identity"}]', "sources[0] has a `name` that is no regular expression"),
        ('sources = [{call = "kit.now()", kind = "time"}]', "sources[0] has 'kit.now()', which is no dotted name"),
        ('sinks = [{call = "kit.a", system = 0}, {system = 0}]', "sinks[1] needs a `call` or a `decorator`"),
        ('sinks = [{call = "kit.send"}]', "sinks[0] names no part of the prompt"),
        ('sinks = [{call = "kit.send", sytem = 0}]', "unknown key 'sytem'; the nearest known one is 'system'"),
        ('sinks = [{call = "kit.send", system = -1}]', ">= 0 - at `$.sinks[0].system`"),
        ('sinks = [{call = "kit.send", advice = {rule = "time", message = "x"}}]', "unknown rule 'time'"),
        ('sanitizers = [{call = ""}]', "sanitizers[0] has '', which is no dotted name"),
        ("sanitizers = [{call = []}]", "sanitizers[0] needs a `call`"),
        ('sanitizers = [{call = "kit.fix", clears = ["sets"]}]', "unknown kind 'sets' in `clears`"),
    ],
)
def test_an_unusable_entry_is_refused(project, settings, said):
    project.write({"prefixlint.toml": settings, "app.py": "import kit\nkit.send(kit.now())\n"})
    result = project.run("check", "--no-cache")
    assert result.code == 2
    assert result.err.count("\n") == 1
    assert "prefixlint.toml" in result.err
    assert said in result.err
