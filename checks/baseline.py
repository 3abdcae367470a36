"""Findings that a team has accepted for now. An entry has no line number, so it survives moved code."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec

from prefixlint.core.errors import UsageError
from prefixlint.core.files import replace_file
from prefixlint.core.findings import Finding

FILE_NAME = ".prefixlint-baseline.json"
VERSION = 1


class Key(NamedTuple):
    path: str
    rule: str
    code: str
    """The enclosing definition, and the line without its spaces."""


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    path: str
    rule: str
    code: str
    count: Annotated[int, msgspec.Meta(ge=0)] = 1


class _Versioned(msgspec.Struct):
    version: Annotated[int, msgspec.Meta(ge=1)]


class _Baseline(_Versioned):
    findings: list[_Entry]


def key_of(finding: Finding) -> Key:
    return Key(finding.path, finding.rule, finding.identity or finding.message)


def read(root: Path) -> Counter[Key]:
    path = root / FILE_NAME
    if not path.exists():
        return Counter()
    try:
        document = json.loads(path.read_bytes())
        if (version := msgspec.convert(document, _Versioned).version) > VERSION:
            raise UsageError(f"{FILE_NAME}: version {version} needs a newer prefixlint; this one reads {VERSION}")
        entries = msgspec.convert(document, _Baseline).findings
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise UsageError(f"{FILE_NAME}: {error}. Mend it, or delete it and run --write-baseline") from None
    accepted: Counter[Key] = Counter()
    for entry in entries:
        accepted[Key(entry.path, entry.rule, entry.code)] += entry.count
    return accepted


def write(root: Path, accepted: Counter[Key]) -> None:
    entries = [{**key._asdict(), "count": count} for key, count in sorted(accepted.items())]
    text = json.dumps({"version": VERSION, "findings": entries}, indent=2)
    replace_file(root / FILE_NAME, f"{text}\n".encode())


def apply(root: Path, accepted: Counter[Key], findings: list[Finding]) -> list[Finding]:
    """Return the findings that are new, and use up the entries of the others. A renamed file keeps its entries."""
    orphans = [key for key in accepted if not (root / key.path).exists()]
    new = []
    for finding in findings:
        own = key_of(finding)
        candidates = (own, *(key for key in orphans if (key.rule, key.code) == (own.rule, own.code)))
        match = next((key for key in candidates if accepted[key] > 0), None)
        if match and finding.severity != "note":
            accepted[match] -= 1
        else:
            new.append(finding)
    return new
