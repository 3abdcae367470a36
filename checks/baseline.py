"""Findings that a team has accepted for now. An entry has no line number, so it survives moved code."""

from collections import Counter
from pathlib import Path

import msgspec

from prefixlint.core.errors import UsageError
from prefixlint.core.findings import Finding

FILE_NAME = ".prefixlint-baseline.json"
VERSION = 1
Key = tuple[str, str, str]


class _Entry(msgspec.Struct):
    path: str
    rule: str
    code: str
    """The enclosing definition, and the line without its spaces."""
    count: int = 1


class _Versioned(msgspec.Struct):
    version: int


class _Baseline(_Versioned):
    findings: list[_Entry]


def key_of(finding: Finding) -> Key:
    return finding.path, finding.rule, finding.identity


def read(root: Path) -> Counter[Key]:
    path = root / FILE_NAME
    if not path.exists():
        return Counter()
    try:
        text = path.read_text("utf-8-sig")
        if (version := msgspec.json.decode(text, type=_Versioned).version) > VERSION:
            raise ValueError(f"version {version} needs a newer prefixlint, as this one reads version {VERSION}")
        entries = msgspec.json.decode(text, type=_Baseline).findings
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{FILE_NAME}: {error}") from None
    return Counter({(entry.path, entry.rule, entry.code): entry.count for entry in entries})


def write(root: Path, accepted: Counter[Key]) -> None:
    baseline = _Baseline(VERSION, [_Entry(*key, count) for key, count in sorted(accepted.items())])
    (root / FILE_NAME).write_bytes(msgspec.json.format(msgspec.json.encode(baseline)) + b"\n")


def apply(accepted: Counter[Key], findings: list[Finding]) -> list[Finding]:
    """Return the findings that are new, and use up the entries of the others."""
    new = []
    for finding in findings:
        if finding.severity != "note" and accepted[key_of(finding)] > 0:
            accepted[key_of(finding)] -= 1
        else:
            new.append(finding)
    return new
