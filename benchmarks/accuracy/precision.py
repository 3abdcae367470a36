"""The share of failing findings that are real, from a seeded sample and its model-labelled verdicts."""

import hashlib
import json
from collections import Counter
from typing import NamedTuple

from benchmarks.accuracy.pinned import HERE
from benchmarks.packages import unpacked

SEED = "prefixlint"
SAMPLE_SIZE = 60
CONTEXT_LINES = 3


class Key(NamedTuple):
    package: str
    path: str
    line: int
    rule: str


def verdicts(language):
    """Whether each finding that has been read is real."""
    path = HERE / "verdicts" / f"{language}.jsonl"
    real = {}
    for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
        verdict = json.loads(line)
        key = Key(*(verdict[name] for name in Key._fields))
        if key in real or not isinstance(verdict["real"], bool) or not verdict["reason"]:
            raise SystemExit(f"{path.name}:{number}: a finding has one verdict, true or false, with a reason")
        real[key] = verdict["real"]
    return real


def sample(keys):
    """Ranked by a hash of the key, so that one finding more or less changes one member at most."""
    return sorted(
        sorted(keys, key=lambda key: hashlib.sha256(json.dumps([SEED, *key]).encode()).digest())[:SAMPLE_SIZE]
    )


def measure(packages, lint, real, store):
    """Print precision per rule and overall. Return the latter, or None while the sample is empty or not all read."""
    failing = {
        Key(str(package), finding["path"], finding["line"], finding["rule"]): (package, finding)
        for package in packages
        for finding in lint(package).failing
    }
    chosen = sample(failing)
    unlabelled = [key for key in chosen if key not in real]
    for key in unlabelled:
        package, finding = failing[key]
        _show(key, finding, unpacked(package, store))
    print(f"\n{'rule':22}{'failing':>8}{'sampled':>8}{'read':>6}{'real':>6}{'precision':>11}")
    for rule, count in sorted(Counter(key.rule for key in failing).items()):
        _row(rule, count, [key for key in chosen if key.rule == rule], real)
    _row("all", len(failing), chosen, real)
    if unlabelled:
        print(f"{len(unlabelled)} sampled findings have no verdict, so the figures are incomplete")
    return sum(real[key] for key in chosen) / len(chosen) if chosen and not unlabelled else None


def _row(name, failing, sampled, real):
    read = [real[key] for key in sampled if key in real]
    share = f"{sum(read) / len(read):.1%}" if read else "NO DATA"
    print(f"{name:22}{failing:8}{len(sampled):8}{len(read):6}{sum(read):6}{share:>11}")


def _show(key, finding, tree):
    print(f"\nUNLABELLED {json.dumps(key._asdict() | {'real': None, 'reason': ''})}")
    print(f"{finding['severity']}: {finding['message']}")
    for step in finding["trace"]:
        print(f"  {step['path']}:{step['line']}: {step['message']}")
        _quote(tree / step["path"], step["line"], 0)
    print(f"  in {tree / key.path}:")
    _quote(tree / key.path, key.line, CONTEXT_LINES)


def _quote(path, line, context):
    lines = path.read_text("utf-8-sig", "replace").split("\n")
    for number in range(max(1, line - context), min(len(lines), line + context) + 1):
        print(f"    {number:5}{'>' if context and number == line else ' '} {lines[number - 1][:200]}")
