"""Time the lint beside pcdlint in one run, and measure its memory and how it scales. Exit 1 means a missed target."""

import argparse
import compileall
import os
import platform
import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks import linters
from benchmarks.packages import Package, add_store_option, unpacked
from benchmarks.speed.memory import peak_megabytes

COPIES = 10
MAX_COPIES_RATIO = 11
MAX_MEGABYTES = 400
TARGETS = {"cold": 0.33, "after one edit": 0.10, "after adding a file": 0.06, "nothing changed": 0.03}
"""Shares of pcdlint's time."""


class Subject(NamedTuple):
    package: Package
    prompt_file: str = ""
    """The file to edit. With none, only memory is measured."""
    prompt_text: str = ""
    has_targets: bool = True
    """Starting Python is most of a small project's time, so there it need only match pcdlint."""


SUBJECTS = {
    subject.package.name: subject
    for subject in (
        Subject(Package("pypi", "nanobot-ai", "0.1.4"), "nanobot/agent/context.py", "You are nanobot", False),
        Subject(Package("pypi", "letta", "0.11.6"), "letta/prompts/prompt_generator.py", "} previous messages"),
        Subject(
            Package("pypi", "litellm", "1.79.1"),
            "litellm/litellm_core_utils/prompt_templates/factory.py",
            "Produce JSON OUTPUT ONLY",
        ),
        Subject(Package("pypi", "homeassistant", "2025.10.4")),
    )
}


def checked(result):
    if result.crash:
        sys.exit(f"a run gave no report: {result.crash}")
    return result


def median(results):
    return statistics.median(checked(result).seconds for result in results)


def edit(subject, tree):
    """Change the prompt's wording, so that neither the file nor its function is in the cache."""
    path, text = tree / subject.prompt_file, subject.prompt_text.encode()
    before = path.read_bytes()
    if text not in before:
        sys.exit(f"{subject.prompt_file} does not hold {subject.prompt_text!r}")
    path.write_bytes(before.replace(text, text + b" now", 1))


def renamed_copies(tree, name, count, target):
    """Each copy imports itself under its own name. Compound names change too, so that fewer functions are alike."""
    for number in range(count):
        new_name = f"{name}{number}"
        for path in filter(Path.is_file, (tree / name).rglob("*")):
            copy = target / path.relative_to(tree).as_posix().replace(name, new_name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(path.read_bytes().replace(name.encode(), new_name.encode()))
    return target


def add_file(subject, tree, number):
    helper = f"def area_{number}(width, height):\n    return width * height\n"
    (tree / subject.prompt_file).with_name(f"geometry_{number}.py").write_text(helper)


def times(subject, tree, store, rounds, scratch):
    tree, theirs, ours = shutil.copytree(tree, scratch / "edited"), [], {label: [] for label in TARGETS}
    for number in range(rounds):  # interleaved, so that a busy moment slows all alike
        home = scratch / f"home-{number}"
        theirs.append(linters.pcdlint(tree, store))
        ours["cold"].append(linters.prefixlint(tree, home))
        edit(subject, tree)
        ours["after one edit"].append(linters.prefixlint(tree, home))
        add_file(subject, tree, number)
        ours["after adding a file"].append(linters.prefixlint(tree, home))
        ours["nothing changed"].append(last := linters.prefixlint(tree, home))
    if checked(linters.prefixlint(tree)).findings != last.findings:
        sys.exit("the run from the cache and a cold run disagree")
    base = median(theirs)
    print(f"  {'pcdlint':22}{base:8.2f} s")
    for label, results in ours.items():
        target = TARGETS[label] if subject.has_targets else 1
        yield label, f"{median(results):8.2f} s", median(results) / base, "of pcdlint", target


def scaling(subject, tree, rounds, scratch):
    name = subject.prompt_file.partition("/")[0]
    trees = [renamed_copies(tree, name, count, scratch / f"copies-{count}") for count in (1, COPIES)]
    one, many = zip(*(map(linters.prefixlint, trees) for _ in range(rounds)), strict=True)
    print(f"  {'one renamed copy':22}{median(one):8.2f} s  {len(one[0].findings)} findings")
    yield f"{COPIES} renamed copies", f"{median(many):8.2f} s", median(many) / median(one), "of one", MAX_COPIES_RATIO
    if len(many[0].findings) != COPIES * len(one[0].findings):
        print(f"  the copies gave {len(many[0].findings)} findings, which is not {COPIES} times as many")


def memory(tree, scratch):
    environment = linters.environment(scratch / "home-memory")
    for label in ("peak memory, cold", "peak memory, cached"):
        peak = peak_megabytes(linters.PREFIXLINT, tree, environment)
        yield label, f"{peak:7.0f} MB", peak / MAX_MEGABYTES, f"of {MAX_MEGABYTES} MB", 1


def measurements(subject, args, scratch):
    tree = unpacked(subject.package, args.store)
    if subject.prompt_file and "time" in args.measure:
        yield from times(subject, tree, args.store, args.rounds, scratch)
    if "memory" in args.measure:
        yield from memory(tree, scratch)
    if subject.prompt_file and "scaling" in args.measure:
        yield from scaling(subject, tree, args.rounds, scratch)


def main():
    kinds = ("time", "memory", "scaling")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SUBJECTS, default=list(SUBJECTS))
    parser.add_argument("--measure", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--rounds", type=int, default=3, help="each time is the median of this many (%(default)s)")
    add_store_option(parser)
    args = parser.parse_args()
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    # pip compiles what it installs, as it did pcdlint. A checkout may be barred from writing its own bytecode.
    for package in ("checks", "prefixlint"):
        compileall.compile_dir(Path(__file__).parents[2] / package, quiet=1)
    met = []
    for subject in map(SUBJECTS.get, args.only):
        print(subject.package, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            for label, amount, ratio, base, target in measurements(subject, args, Path(scratch)):
                met.append(ratio <= target)
                verdict = "met" if met[-1] else "NOT MET"
                print(f"  {label:22}{amount}  {ratio:5.2f} {base:12} target {target:<5}{verdict}", flush=True)
    print(f"{sum(met)} of {len(met)} targets met" if met else "NO DATA")
    return int(not (met and all(met)))


if __name__ == "__main__":
    sys.exit(main())
