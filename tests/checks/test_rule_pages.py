import pytest
from prefixlint.checks.rules import RULES


def rules_raised(project, code):
    project.write({"app.py": code})
    return [finding["rule"] for finding in project.run("check", "--all", "--format", "json").json["findings"]]


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_the_bad_example_raises_its_rule_and_the_good_one_nothing(project, rule):
    assert rules_raised(project, rule.bad) == [rule.id]
    assert rules_raised(project, rule.good) == []
