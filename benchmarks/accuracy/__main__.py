"""Measure the lint on a fixed set of real projects. They are downloaded and read, never installed or run.

  python -m benchmarks.accuracy --quick                 a few small projects, for every day
  python -m benchmarks.accuracy                         reported bugs, plants, precision, projects without prompts
  python -m benchmarks.accuracy changes --since main    the findings that differ from those of another commit
  python -m benchmarks.accuracy precision --show-code   each finding that lacks a label, with its code
  python -m benchmarks.accuracy replay --commits 50     how many real commits would have been blocked

To label a finding, fill in the JSON after UNLABELLED and add it to labels.jsonl.
Exit 1 means a crash, or a failing finding in a project without prompts.
"""

import argparse
import functools
import sys

from benchmarks import linters
from benchmarks.accuracy import changes, corpus, plants, precision, recall, replay
from benchmarks.packages import add_store_option, clone_of, unpacked

USUAL_PARTS = ("bugs", "plants", "precision", "quiet")
PARTS = (*USUAL_PARTS, "changes", "replay", "pcdlint")


class Benchmark:
    """Each part is a method that prints its details and returns a line of totals."""

    def __init__(self, args):
        self.args = args
        self.corpus = corpus.load([*args.only, *(corpus.QUICK if args.quick else ())])
        self.faults = []
        self.lint = functools.cache(self._lint)

    def tree_of(self, package):
        return unpacked(package, self.args.store, self.args.clones)

    def lint_tree(self, tree, home=None, *options):
        result = linters.prefixlint(tree, home, *options, executable=self.args.command)
        if result.crash:
            self.faults.append(f"a crash on {tree}: {result.crash}")
        return result

    def _lint(self, package):
        result = self.lint_tree(self.tree_of(package))
        print(f"  {package}: {result}", flush=True)
        return result

    def bugs(self):
        return recall.score(self.corpus.bugs, self.lint)

    def plants(self):
        return plants.score(self.corpus.sites, self.tree_of, self.lint_tree)

    def precision(self):
        real = precision.labels()
        return precision.measure(self.corpus.projects, self.lint, self.tree_of, real, show_code=self.args.show_code)

    def quiet(self):
        noisy = [p for p in self.corpus.quiet if self.lint(p).failing or not self.lint(p).stats.get("files")]
        self.faults += [f"{package} has no prompts, yet it fails or was not read" for package in noisy]
        return f"{len(self.corpus.quiet) - len(noisy)}/{len(self.corpus.quiet)} projects without prompts pass"

    def changes(self):
        before = changes.earlier_lint(self.args.since, self.args.store, self.tree_of)
        return changes.compare(self.corpus.projects, before, self.lint, precision.labels())

    def replay(self):
        projects = [project for project in self.corpus.projects if project.registry == "git"]
        clone = functools.partial(clone_of, store=self.args.store, clones=self.args.clones)
        return replay.score(projects, self.args.commits, clone, self.lint_tree)

    def pcdlint(self):
        lint = functools.cache(lambda package: linters.pcdlint(self.tree_of(package), self.args.store))
        return recall.score([bug for bug in self.corpus.bugs if bug["language"] == "python"], lint, any_rule=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: the first four)")
    parser.add_argument("--quick", action="store_true", help="only a few small projects")
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="only the projects of these names")
    parser.add_argument("--since", metavar="REV", help="the commit of prefixlint to compare with; adds `changes`")
    parser.add_argument("--commits", type=int, default=40, help="how many commits of each project to replay")
    parser.add_argument("--show-code", action="store_true", help="print the code of findings that lack a label")
    parser.add_argument("--command", help="the prefixlint executable to measure (default: this environment's)")
    add_store_option(parser)
    args = parser.parse_args()
    parts = dict.fromkeys([*(args.parts or USUAL_PARTS), *(["changes"] if args.since else [])])
    if unknown := parts.keys() - set(PARTS):
        parser.error(f"no part is named {min(unknown)}")
    if "changes" in parts and not args.since:
        parser.error("`changes` needs --since")
    benchmark = Benchmark(args)
    for part in parts:
        print(f"\n== {part} ==", flush=True)
        parts[part] = getattr(benchmark, part)()
    print("\n== totals ==", *(f"{part}: {totals}" for part, totals in parts.items()), sep="\n")
    for fault in benchmark.faults:
        print(f"FAULT: {fault}")
    return int(bool(benchmark.faults))


if __name__ == "__main__":
    sys.exit(main())
