"""Replay real commits, and count those that would have been blocked. The code is checked out and never run.

Each commit is checked in both ways that a team would meet it: against a baseline that was written at the commit
before it, as the hook does, and with `--base`, as the action does. Files that do not parse are not counted.
"""

import subprocess
import tempfile
from collections import Counter
from pathlib import Path

_SOURCE = ("*.py", "*.ts", "*.tsx", "*.js")


def score(projects, count, clone_of, lint_tree):
    """Replay the commits that lead up to each project's pinned one. Print those that fail, and return the totals."""
    totals = Counter()
    for project in projects:
        with tempfile.TemporaryDirectory() as scratch:
            for commit, results in _replayed(clone_of(project), project.version, count, Path(scratch), lint_tree):
                totals["commits"] += 1
                for way, result in results.items():
                    causes = [f"{found['rule']} {found['path']}:{found['line']}" for found in result.failing]
                    totals[way] += bool(causes)
                    if causes:
                        print(f"{project.name} {commit[:10]}, {way}: {'; '.join(causes)}", flush=True)
    return (
        f"of {totals['commits']} commits, the baseline blocks {totals['baseline']} and --base blocks {totals['--base']}"
    )


def _replayed(clone, last, count, scratch, lint_tree):
    tree, home = scratch / "tree", scratch / "home"

    def git(*arguments, check=True):
        return subprocess.run(["git", *arguments], cwd=tree, check=check, capture_output=True, text=True).stdout

    tree.mkdir()
    git("clone", "-q", "--shared", "--no-checkout", clone, ".")
    parent, *commits = git("log", "--first-parent", "--format=%H", f"-{count + 1}", last, "--", *_SOURCE).split()[::-1]
    git("checkout", "-qf", parent, check=False)  # a clone may lack its largest files
    for commit in commits:
        lint_tree(tree, home, "--write-baseline")
        git("checkout", "-qf", commit, check=False)
        if git("rev-parse", "HEAD").strip() != commit:
            raise SystemExit(f"cannot check out {commit} of {clone}")
        with_base = lint_tree(tree, home, "--no-baseline", "--base", parent)
        yield commit, {"baseline": lint_tree(tree, home), "--base": with_base}
        parent = commit
