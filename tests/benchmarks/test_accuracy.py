"""The accuracy benchmark's scoring, on a small project of our own."""

import importlib

import pytest


@pytest.fixture
def part(checkout, monkeypatch):
    monkeypatch.syspath_prepend(checkout)
    return lambda name: importlib.import_module(f"benchmarks.{name}")


def test_every_label_belongs_to_a_project_of_the_set(part):
    projects = {str(project) for project in part("accuracy.corpus").load().projects}
    labelled = {place.project for place in part("accuracy.precision").labels()}
    assert labelled and labelled <= projects


def test_a_plant_in_the_prompt_is_blocked_and_one_in_a_log_line_is_not(part, project, steady):
    project.write({"app.py": steady.replace("    return", '    line = "asked"\n    print(line)\n    return')})
    site = {"source": "pypi", "name": "own", "version": "1", "path": "app.py"}
    sites = [site | {"line": 5, "expect": "prefix"}, site | {"line": 6, "expect": "safe"}]
    totals = part("accuracy.plants").score(sites, lambda package: project.root, part("linters").prefixlint)
    assert totals == "blocked 1/1 prefix plants (0 more are notes), and 0/1 safe ones"


def test_precision_counts_labelled_findings_and_lists_the_rest(part, capsys):
    def finding(line, severity):
        return {"path": "a.py", "line": line, "rule": "volatile-time", "severity": severity, "confidence": "high"}

    findings = [finding(line, "error" if line <= 3 else "note") for line in range(1, 20)]
    real = {("own", "a.py", 1): True, ("own", "a.py", 2): False, ("own", "a.py", 19): False}
    totals = part("accuracy.precision").measure(["own"], lambda _: part("linters").Result(0, findings), None, real)
    assert totals == "1/2 labelled failing findings are real (50%); 1 failing findings and 5 notes lack a label"
    assert capsys.readouterr().out.count("UNLABELLED") == 6
