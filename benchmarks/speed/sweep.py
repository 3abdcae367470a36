"""Run the lint on published packages, cold and then from its cache.

A package fails on a crash, on a file that is refused, or if the two reports differ.
"""

import argparse
import sys
import tempfile

from benchmarks import linters
from benchmarks.accuracy import corpus
from benchmarks.packages import Package, add_store_option, unpacked

# Long expressions, large tables, generated code and unusual syntax, which agent packages have little of.
STRAINING = {"black": "25.1.0", "pygments": "2.19.1", "sympy": "1.14.0", "anthropic": "0.69.0", "pyparsing": "3.2.3"}


def pinned():
    return [*corpus.load().projects, *(Package("pypi", *pin) for pin in STRAINING.items())]


def faults(tree):
    with tempfile.TemporaryDirectory() as home:
        cold, cached = linters.prefixlint(tree, home), linters.prefixlint(tree, home)
    if crash := cold.crash or cached.crash:
        return cold, [crash]
    found = [f"{error['path']}: {error['message']}" for error in cold.errors]
    if not cold.stats["files"]:
        found.append("no file was read")
    if (cold.findings, cold.errors) != (cached.findings, cached.errors):
        found.append("the cached run and the cold one disagree")
    return cold, found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="only the packages of these names")
    add_store_option(parser)
    args = parser.parse_args()
    packages = [package for package in pinned() if not args.only or package.name in args.only]
    if not packages:
        parser.error("no such package is pinned")
    clean = files = 0
    for package in packages:
        cold, found = faults(unpacked(package, args.store, args.clones))
        clean += not found
        files += cold.stats.get("files", 0)
        print(f"{package}: {'FAILED' if found else 'ok'}, {cold.seconds:.1f} s", *found, sep="\n  ", flush=True)
    print(f"{clean} of {len(packages)} packages clean, {files:,} files read")
    return int(clean < len(packages))


if __name__ == "__main__":
    sys.exit(main())
