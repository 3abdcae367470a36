"""Safe edits to Python source. A fix only inserts text, so every other byte stays as it was."""

import io
import os
import re
import tokenize
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import libcst as cst

from prefixlint.core.files import replace_file
from prefixlint.core.findings import FileError, Finding

from ..frontends.limits import deep_stack
from .keys import sorted_keys
from .order import sorted_items
from .source import Insertion, Source

_FIXERS = {"unstable-order": sorted_items, "unsorted-json": sorted_keys}


@dataclass
class Fixes:
    changes: dict[str, tuple[bytes, bytes]] = field(default_factory=dict)
    """Each file's bytes before and after."""
    errors: list[FileError] = field(default_factory=list)


@deep_stack()
def plan(root: Path, findings: Iterable[Finding], project_paths: Iterable[str]) -> Fixes:
    by_path = defaultdict(list)
    for finding in findings:
        if finding.path.endswith(".py") and finding.rule in _FIXERS:
            by_path[finding.path].append(finding)
    count_matches = cache(partial(_count_matches, root, [path for path in project_paths if path.endswith(".py")]))
    fixes = Fixes()
    for path, found in sorted(by_path.items()):
        before = (root / path).read_bytes()
        try:
            encoding = tokenize.detect_encoding(io.BytesIO(before).readline)[0]
            lines = io.StringIO(before.decode(encoding), newline="").readlines()
            source = Source("".join(line.rstrip("\r\n") + "\n" for line in lines), count_matches)
            insertions = {edit for finding in found for edit in _FIXERS[finding.rule](source, finding)}
            if not insertions:
                continue
            if "".join(lines).encode(encoding) != before or not source.positions_are_exact(insertions):
                raise ValueError("an edit would change other bytes too")
            text = _inserted(lines, insertions)
            cst.parse_module(text)
            fixes.changes[path] = (before, text.encode(encoding))
        except (cst.ParserSyntaxError, SyntaxError, RecursionError, ValueError) as error:
            fixes.errors.append(FileError(path, f"not fixed: {str(error).splitlines()[0]}"))
    return fixes


def write(path: Path, data: bytes) -> None:
    if not os.access(path, os.W_OK):
        raise PermissionError(f"{path} is read-only")
    replace_file(path, data)


def _inserted(lines: list[str], insertions: set[Insertion]) -> str:
    lines = lines.copy()
    for line, column, text in sorted(insertions, reverse=True):
        lines[line - 1] = lines[line - 1][:column] + text + lines[line - 1][column:]
    return "".join(lines)


def _count_matches(root: Path, paths: list[str], pattern: str) -> int:
    return sum(len(re.findall(pattern, (root / path).read_text("utf-8", "replace"))) for path in paths)
