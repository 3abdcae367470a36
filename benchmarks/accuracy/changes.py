"""The findings that appeared, went or changed severity since another commit of prefixlint."""

import json
import subprocess
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from benchmarks import linters
from benchmarks.accuracy.corpus import HERE
from benchmarks.accuracy.precision import Place

_VERDICTS = {True: "real", False: "false", None: "unlabelled"}


def earlier_lint(revision, store, tree_of):
    """The lint of that commit, in an environment of its own. Its reports are kept, as they cannot change."""
    asked = ["git", "rev-parse", "--show-toplevel", "--verify", f"{revision}^{{commit}}"]
    checkout, commit = subprocess.run(
        asked, cwd=HERE, check=True, stdout=subprocess.PIPE, text=True
    ).stdout.splitlines()
    folder = store / "tools" / f"prefixlint-{commit[:12]}"

    def lint(project):
        saved = folder / f"{tree_of(project).name}.json"
        if saved.exists():
            return linters.Result(**json.loads(saved.read_bytes()))
        executable = linters.installed(folder, "prefixlint", f"git+{Path(checkout).as_uri()}@{commit}")
        result = linters.prefixlint(tree_of(project), executable=executable)
        if result.crash:
            raise SystemExit(f"{revision} gives no report for {project}: {result.crash}")
        saved.write_text(json.dumps(asdict(result)))
        return result

    return lint


def compare(projects, before, now, real):
    """Print each difference, and return the totals."""
    counts = Counter()
    for project in projects:
        old, new = (_severities(lint(project)) for lint in (before, now))
        for key in sorted(old.keys() | new.keys()):
            was, becomes = old.get(key, "nothing"), new.get(key, "nothing")
            if was != becomes:
                path, line, rule = key
                verdict = _VERDICTS[real.get(Place(str(project), path, line))]
                print(f"{project} {path}:{line} {rule}: {was} -> {becomes} ({verdict})")
                fails = [severity in ("error", "warning") for severity in (was, becomes)]
                counts["other" if fails[0] == fails[1] else "lost" if fails[0] else "gained"] += 1
    return (
        f"{counts['gained']} findings now fail, {counts['lost']} no longer fail, and {counts['other']} others changed"
    )


def _severities(result):
    return {(finding["path"], finding["line"], finding["rule"]): finding["severity"] for finding in result.findings}
