"""What every judging command produces."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


@dataclass(frozen=True)
class Step:
    """One line on the way from a source to a sink."""

    path: str
    line: int
    message: str


@dataclass(frozen=True)
class Finding:
    """One cause. Paths are relative to the root, with forward slashes; lines and columns start at 1."""

    rule: str
    severity: Severity
    message: str
    help: str
    path: str
    line: int = 1
    column: int = 1
    trace: tuple[Step, ...] = ()
    identity: str = ""
    """What stays the same when lines move or figures change; the message stands in when it is empty."""

    @property
    def key_steps(self) -> list[Step]:
        """Both ends of the trace and the finding's own line; JSON and SARIF have every step."""
        return [
            step
            for index, step in enumerate(self.trace)
            if index in (0, len(self.trace) - 1) or (step.path, step.line) == (self.path, self.line)
        ]


@dataclass(frozen=True)
class FileError:
    """A file that could not be read, and why."""

    path: str
    message: str


@dataclass(frozen=True)
class RuleHelp:
    """A rule's one-line summary and its page in Markdown."""

    summary: str
    page: str


@dataclass
class Report:
    root: Path
    findings: list[Finding] = field(default_factory=list)
    errors: list[FileError] = field(default_factory=list)
    stats: dict[str, Any] = field(default_factory=dict)
    extra: dict[str, Any] = field(default_factory=dict)
    """Further top-level JSON keys."""
    rules: dict[str, RuleHelp] = field(default_factory=dict)
    summary: str = ""
    """What was examined and what was skipped, for the last line of text output."""

    def count(self, severity: Severity) -> int:
        return sum(finding.severity == severity for finding in self.findings)

    def fails(self, fail_on: Severity = "warning") -> bool:
        failing = SEVERITIES[: SEVERITIES.index(fail_on) + 1]
        return bool(self.errors) or any(finding.severity in failing for finding in self.findings)
