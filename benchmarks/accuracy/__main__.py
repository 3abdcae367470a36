"""Measure the lint on published packages: reported bugs, packages with no prompts, and precision.

  python -m benchmarks.accuracy                      every part but `further-bugs` and the slow one, `tuned`
  python -m benchmarks.accuracy bugs --only letta    the bugs of one package
  python -m benchmarks.accuracy held-out             precision, listing the sampled findings that have no verdict

A verdict is one line of verdicts/LANGUAGE.jsonl, in the form that the listing prints.
Exit 1 means a missed target, a crash, or a sample that is not all read.
"""

import argparse
import functools
import sys

from benchmarks import linters
from benchmarks.accuracy import pinned, precision, recall
from benchmarks.packages import REGISTRY_OF_LANGUAGE, add_store_option, unpacked

USUAL_PARTS = ("bugs", "pcdlint", "quiet", "corpus", "held-out")
PARTS = (*USUAL_PARTS, "further-bugs", "tuned")
MIN_FOUND = {"python": 17, "typescript": 3}
MIN_SHARE_FOUND = 17 / 20
MIN_PRECISION = 0.9


class Benchmark:
    def __init__(self, language, store, only):
        self.language, self.store, self.only = language, store, only
        self.bug_sets = {
            name: [bug for bug in bugs if not only or bug["name"] in only]
            for name, bugs in pinned.bug_sets(language).items()
        }
        self.bugs = self.bug_sets["bugs"]
        self.sets = {
            name: [package for package in packages if not only or package.name in only]
            for name, packages in pinned.package_sets(language).items()
        }
        self.crashed = []
        self.lint = functools.cache(self._lint)

    def _lint(self, package):
        result = linters.prefixlint(unpacked(package, self.store))
        print(f"  {package}: {result}", flush=True)
        if result.crash:
            self.crashed.append(f"no crash on {package}")
        return result

    def _pcdlint(self, package):
        result = linters.pcdlint(unpacked(package, self.store), self.store)
        print(f"  {package}: {result}", flush=True)
        return result

    def missed_targets(self, part):
        if part == "bugs":
            found, fixes_clean = recall.score(self.bugs, self.lint)
            wanted = len(self.bugs) if self.only else MIN_FOUND[self.language]
            if found < wanted or not fixes_clean:
                yield f"{wanted} bugs found and every fix clean"
        elif part == "further-bugs":
            found, fixes_clean = recall.score(self.bug_sets[part], self.lint)
            if found < MIN_SHARE_FOUND * len(self.bug_sets[part]) or not fixes_clean:
                yield f"{MIN_SHARE_FOUND:.0%} of the further bugs found and every fix clean"
        elif part == "pcdlint":
            if self.language == "python":
                recall.score(self.bugs, functools.cache(self._pcdlint), any_rule=True)
            else:
                print("not measured: pcdlint reads only Python")
        elif part == "quiet":
            for package in self.sets[part]:
                result = self.lint(package)
                for finding in result.failing:
                    print(f"    {finding['path']}:{finding['line']}: {finding['rule']}: {finding['message']}")
                if result.failing or not result.stats.get("files"):
                    yield f"{package} read, with no failing finding"
        else:
            share = precision.measure(self.sets[part], self.lint, precision.verdicts(self.language), self.store)
            if share is None or share < MIN_PRECISION:
                yield f"{MIN_PRECISION:.0%} of the {part} sample read and real"

    def packages(self, part):
        if part in self.sets:
            return self.sets[part]
        bugs = self.bug_sets.get(part, self.bugs)
        return [pinned.package_of(bug, side) for bug in bugs for side in ("buggy", "fixed") if bug[side]]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: the first five)")
    parser.add_argument("--language", choices=REGISTRY_OF_LANGUAGE, default="python")
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="only the packages of these names")
    parser.add_argument("--download", action="store_true", help="fetch the packages and check nothing")
    add_store_option(parser)
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no part named {min(unknown)}")
    benchmark = Benchmark(args.language, args.store, args.only)
    missed = []
    for part in args.parts or USUAL_PARTS:
        print(f"\n== {part} ==", flush=True)
        if not benchmark.packages(part):
            missed.append(f"{part} has packages to check")
        elif args.download:
            for package in benchmark.packages(part):
                print(unpacked(package, args.store), flush=True)
        else:
            missed += benchmark.missed_targets(part)
    for target in missed + benchmark.crashed:
        print(f"NOT MET: {target}")
    return int(bool(missed or benchmark.crashed))


if __name__ == "__main__":
    sys.exit(main())
