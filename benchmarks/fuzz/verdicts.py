"""Rewrite every Python case of the lint without changing its meaning, and list those whose verdict changes."""

import argparse
import ast
import sys
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from prefixlint.checks import run, settings
from rewrites import REWRITES, Files
from seeds import projects

from prefixlint.core.findings import Report


def lint(files: Files) -> Report:
    with TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text.encode())
        return run.check(run.Scope(root, [], settings.load(root, run.KNOWN_IDS)), use_cache=False).report


def verdict(files: Files) -> set[tuple[str, str]]:
    """Which rules fail, and how badly. Findings may move, merge or split."""
    report = lint(files)
    failing = {(finding.severity, finding.rule) for finding in report.findings if finding.severity != "note"}
    return failing | {("unreadable", error.path) for error in report.errors}


def is_rewritable(files: Files) -> bool:
    """The rewrites use this interpreter's parser, and lose comments."""
    sources = [text for name, text in files.items() if name.endswith(".py")]
    try:
        for text in sources:
            ast.parse(text)
    except SyntaxError:
        return False
    return bool(sources) and not any("prefixlint: " in text for text in sources)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="GLOB", help="files in tests/checks/cases (default: all)")
    parser.add_argument("--rewrite", choices=REWRITES, action="append")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print each rewritten project whose verdict changed")
    args = parser.parse_args()
    tried, changed = Counter[str](), Counter[str]()
    for title, files in projects(*args.patterns).items():
        if not is_rewritable(files):
            continue
        expected = verdict(files)
        for name in args.rewrite or REWRITES:
            for round_ in range(args.rounds):
                rewritten = REWRITES[name](files, Random(f"{title} {round_}"))
                tried[name] += 1
                if (found := verdict(rewritten)) != expected:
                    changed[name] += 1
                    lost, gained = sorted(expected - found), sorted(found - expected)
                    print(f"{name} {round_}, {title}: lost {lost}, gained {gained}")
                    if args.show:
                        print(*(f"# {path}\n{text}" for path, text in rewritten.items()), sep="\n")
    for name, count in tried.items():
        print(f"{name}: {changed[name]} of {count} verdicts changed")
    return int(changed.total() > 0)


if __name__ == "__main__":
    sys.exit(main())
