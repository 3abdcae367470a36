"""Damage each kind of file that we read, and list every crash. A message and exit 0, 1 or 2 is a pass."""

import argparse
import faulthandler
import io
import os
import shutil
import sys
import time
import traceback
from collections import Counter
from contextlib import chdir, redirect_stderr, redirect_stdout
from itertools import count
from pathlib import Path
from random import Random
from tempfile import mkdtemp

from mutations import mutated
from targets import ROOT, Target, targets

from prefixlint.cli import main as prefixlint

_HANG_SECONDS = 120


def build(target: Target, root: Path, random: Random) -> str:
    """Write a project with one damaged file, and name that file."""
    choices = [(files, name) for files in target.projects for name in files if name.endswith(target.endings)]
    files, damaged = random.choice(choices)
    for name, data in files.items():
        data = data.replace(ROOT.encode(), root.as_posix().encode())
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(mutated(data, random) if name == damaged else data)
    return damaged


def crash_of(command: str, root: Path, statuses: Counter[int]) -> str | None:
    os.environ.update(HOME=str(root / "home"), USERPROFILE=str(root / "home"), PREFIXLINT_DEBUG="1")
    os.environ.update(CLAUDE_CONFIG_DIR=str(root / "home/.claude"), PREFIXLINT_LEDGER=str(root / "home/ledger.db"))
    output = io.TextIOWrapper(io.BytesIO(), "utf-8")
    faulthandler.dump_traceback_later(_HANG_SECONDS, exit=True)
    try:
        with chdir(root), redirect_stdout(output), redirect_stderr(output):
            statuses[prefixlint(command.split())] += 1
    except Exception as error:
        ours = [frame for frame in traceback.extract_tb(error.__traceback__) if "site-packages" not in frame.filename]
        return f"{type(error).__name__} at {ours[-1].filename}:{ours[-1].lineno}"
    finally:
        faulthandler.cancel_dump_traceback_later()
    return None


def fuzz(name: str, target: Target, seed: str, seconds: float, scratch: Path) -> int:
    crashes, statuses, deadline = set(), Counter[int](), time.monotonic() + seconds
    for number in count(1):
        root = scratch / f"{name}-{number}"
        damaged, known = build(target, root, Random(f"{seed} {number}")), len(crashes)
        for command in target.commands:
            if (crash := crash_of(command, root, statuses)) and crash not in crashes:
                crashes.add(crash)
                print(f"{crash}\n  from `prefixlint {command}` on {root / damaged}", flush=True)
        if len(crashes) == known:
            shutil.rmtree(root)
        if time.monotonic() > deadline:
            break
    print(
        f"{name}: {number:,} files, {len(crashes)} kinds of crash; exits {dict(sorted(statuses.items()))}", flush=True
    )
    return len(crashes)


def main() -> int:
    known = targets()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=known, action="append", help="default: all")
    parser.add_argument("--seconds", type=float, default=60, help="for each target")
    parser.add_argument("--seed", default="0")
    args = parser.parse_args()
    scratch = Path(mkdtemp(prefix="prefixlint-fuzz-")).resolve()
    print(f"Projects that crash stay in {scratch}", flush=True)
    return int(sum(fuzz(name, known[name], args.seed, args.seconds, scratch) for name in args.target or known) > 0)


if __name__ == "__main__":
    sys.exit(main())
