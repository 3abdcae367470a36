"""Cache bugs that real projects reported, and their fixes.

A bug is found when a failing finding of the right rule has the line at fault as its place or in its trace.
A fix is clean when no such finding touches the mended line. pcdlint's rules differ from ours, so any of them counts.
"""

from benchmarks.accuracy.pinned import package_of


def score(bugs, lint, *, any_rule=False):
    """Print a verdict for each bug. Return how many were found, and whether every fix is clean."""
    found = clean = 0
    for bug in bugs:
        rules = None if any_rule else bug["rules"]
        result = lint(package_of(bug, "buggy"))
        hit = _touches(result.findings if bug["note_is_enough"] else result.failing, rules, bug["buggy"])
        found += hit
        verdict = "found" if hit else "MISSED"
        if bug["fixed"]:
            result = lint(package_of(bug, "fixed"))
            quiet = not result.crash and not _touches(result.failing, rules, bug["fixed"])
            clean += quiet
            verdict += ", fix clean" if quiet else ", FIX NOT CHECKED" if result.crash else ", FIX FLAGGED"
        print(f"{bug['id']}: {verdict}")
    fixes = sum(bool(bug["fixed"]) for bug in bugs)
    print(f"found {found}/{len(bugs)} bugs, {clean}/{fixes} fixes clean")
    return found, clean == fixes


def _touches(findings, rules, place):
    return any(
        step["path"] == place["path"] and step["line"] in place["lines"]
        for finding in findings
        if rules is None or finding["rule"] in rules
        for step in (finding, *finding["trace"])
    )
