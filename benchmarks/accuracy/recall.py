"""Cache bugs that real projects reported, and their fixes.

A bug is found when a failing finding of the right rule has the line at fault as its place or in its trace.
A fix is clean when no such finding touches the fixed line. pcdlint's rules differ from ours, so any of them counts.
"""

from benchmarks.accuracy.corpus import package_of_bug, touches


def score(bugs, lint, *, any_rule=False):
    """Print a verdict for each bug, and return the totals."""
    found = notes = clean = 0
    for bug in bugs:
        rules = None if any_rule else bug["rules"]
        result, place = lint(package_of_bug(bug, "buggy")), (bug["buggy"]["path"], bug["buggy"]["lines"])
        is_seen = touches(result.findings, rules, *place)
        is_found = is_seen if bug["note_is_enough"] else touches(result.failing, rules, *place)
        found += is_found
        notes += is_seen and not is_found
        verdict = "found" if is_found else "MISSED (only a note)" if is_seen else "MISSED"
        if fixed := bug["fixed"]:
            result = lint(package_of_bug(bug, "fixed"))
            is_clean = not result.crash and not touches(result.failing, rules, fixed["path"], fixed["lines"])
            clean += is_clean
            verdict += ", fix clean" if is_clean else ", FIX NOT CHECKED" if result.crash else ", FIX FLAGGED"
        print(f"{bug['id']}: {verdict}", flush=True)
    fixes = sum(bool(bug["fixed"]) for bug in bugs)
    return f"found {found}/{len(bugs)} reported bugs ({notes} more are notes), {clean}/{fixes} fixes clean"
