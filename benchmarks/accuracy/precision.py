"""The share of findings that are real, from model-labelled verdicts that are stored by place.

Every failing finding needs a label, and so do up to six notes in each project.
"""

import hashlib
import json
from collections import defaultdict
from typing import NamedTuple

from benchmarks.accuracy.corpus import HERE

LABELS = HERE / "labels.jsonl"
NOTES_PER_PROJECT = 6
CONTEXT_LINES = 3


class Place(NamedTuple):
    project: str
    path: str
    line: int


def labels(path=LABELS):
    """Whether the finding at each labelled place is real."""
    real = {}
    for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
        label = json.loads(line)
        place = Place(*(label[name] for name in Place._fields))
        if place in real or not isinstance(label["real"], bool) or not label["reason"]:
            raise SystemExit(f"{path.name}:{number}: a place has one label, true or false, with a reason")
        real[place] = label["real"]
    return real


def to_judge(project, findings, real):
    """The failing findings and the sampled notes, by place. Labelled notes come first, so few need a new label."""

    def rank(place):
        return place not in real, hashlib.sha256(json.dumps(place).encode()).digest()

    failing, notes = {}, {}
    for finding in findings:
        group = notes if finding["severity"] == "note" else failing
        group.setdefault(Place(str(project), finding["path"], finding["line"]), finding)
    sample = sorted(notes.keys() - failing.keys(), key=rank)[:NOTES_PER_PROJECT]
    return failing | {place: notes[place] for place in sorted(sample)}


def measure(projects, lint, tree_of, real, *, show_code=False):
    """Print what has no label, and precision by rule and by confidence. Return the totals."""
    by_rule, by_confidence, failing = defaultdict(list), defaultdict(list), []
    for project in projects:
        for place, finding in to_judge(project, lint(project).findings, real).items():
            verdict = real.get(place)
            if verdict is None:
                _show(place, finding, tree_of(project) if show_code else None)
            is_note = finding["severity"] == "note"
            by_confidence[f"{'notes' if is_note else 'failing'}, {finding.get('confidence') or 'unrated'}"] += [verdict]
            if not is_note:
                by_rule[finding["rule"]].append(verdict)
                failing.append(verdict)
    for title, groups in (("failing, by rule", by_rule), ("by confidence", by_confidence)):
        print(f"\n{title:24}{'findings':>9}{'labelled':>9}{'real':>6}{'precision':>11}")
        for name, verdicts in sorted(groups.items()):
            read = len(verdicts) - verdicts.count(None)
            print(f"{name:24}{len(verdicts):9}{read:9}{verdicts.count(True):6}{_share(verdicts):>11}")
    unlabelled = sum(verdicts.count(None) for verdicts in by_confidence.values())
    total = f"{failing.count(True)}/{len(failing) - failing.count(None)} labelled failing findings are real"
    notes = unlabelled - failing.count(None)
    return f"{total} ({_share(failing)}); {failing.count(None)} failing findings and {notes} notes lack a label"


def _share(verdicts):
    read = len(verdicts) - verdicts.count(None)
    return f"{verdicts.count(True) / read:.0%}" if read else "NO DATA"


def _show(place, finding, tree):
    print(f"UNLABELLED {json.dumps(place._asdict() | {'rule': finding['rule'], 'real': None, 'reason': ''})}")
    if tree is None:
        return
    print(f"{finding['severity']}: {finding['message']}", *finding.get("evidence", ()), sep="\n  doubt: ")
    for step in finding["trace"]:
        print(f"  {step['path']}:{step['line']}: {step['message']}")
        _quote(tree / step["path"], step["line"], 0)
    print(f"  in {tree / place.path}:")
    _quote(tree / place.path, place.line, CONTEXT_LINES)
    print()


def _quote(path, line, context):
    lines = path.read_text("utf-8-sig", "replace").split("\n")
    for number in range(max(1, line - context), min(len(lines), line + context) + 1):
        print(f"    {number:5}{'>' if context and number == line else ' '} {lines[number - 1][:200]}")
