"""Edit each case of the lint at random, and list the edits after which a cached run differs from an uncached one."""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from prefixlint.checks import run, settings
from seeds import projects

from prefixlint.core.errors import UsageError


def edited(path: Path, first: str, others: list[str], random: Random) -> str:
    """Make one edit, and name it."""
    lines = (path.read_text("utf-8") if path.exists() else first).split("\n")
    row = random.randrange(len(lines))
    name, text = random.choice(
        [
            ("deleted", None),
            ("restored", first),
            ("restored", first),
            ("replaced", random.choice(others)),
            (f"lost line {row + 1}", "\n".join(lines[:row] + lines[row + 1 :])),
            (f"gained line {row + 1}", "\n".join([*lines[:row], "", *lines[row:]])),
        ]
    )
    path.unlink(missing_ok=True)
    if text is not None:
        path.write_bytes(text.encode())
    return f"{path.name} {name}"


def result(root: Path, use_cache: bool) -> object:
    try:
        report = run.check(run.Scope(root, [], settings.load(root, run.KNOWN_IDS)), use_cache=use_cache).report
    except UsageError as error:
        return str(error)
    return report.findings, report.errors, report.stats


def disagreements(root: Path, files: dict[str, str], random: Random, edits: int) -> Iterator[str]:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    result(root, use_cache=True)
    history = []
    for _ in range(edits):
        name = random.choice(sorted(files))
        history.append(edited(root / name, files[name], list(files.values()), random))
        if result(root, use_cache=True) != result(root, use_cache=False):
            yield ", ".join(history)
            return


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="GLOB", help="files in tests/checks/cases (default: all)")
    parser.add_argument("--edits", type=int, default=10, help="for each case of several files")
    parser.add_argument("--seed", default="0")
    args = parser.parse_args()
    cases = {title: files for title, files in projects(*args.patterns).items() if len(files) > 1}
    failed = 0
    for title, files in cases.items():
        with TemporaryDirectory() as folder:
            os.environ["PREFIXLINT_CACHE_DIR"] = str(Path(folder, "cache"))
            root, random = Path(folder, "project").resolve(), Random(f"{title} {args.seed}")
            for history in disagreements(root, files, random, args.edits):
                failed += 1
                print(f"{title}: {history}")
    print(f"{failed} of {len(cases)} cases gave a stale result in {args.edits} edits")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
