"""What every judging command produces."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
Confidence = Literal["high", "medium", "low"]
CONFIDENCES: tuple[Confidence, ...] = ("high", "medium", "low")


@dataclass(frozen=True)
class Step:
    """One line on the way from a source to a sink."""

    path: str
    line: int
    message: str
    code: str = field(default="", compare=False)
    """The line as it was checked, which for staged files or a commit is not what the disk holds."""


Trace = tuple[Step, ...]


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
    trace: Trace = ()
    identity: str = ""
    """What stays the same when lines move or figures change; the message stands in when it is empty."""
    confidence: Confidence | None = None
    """How sure the lint is. None for what was measured and not inferred, such as a floor over budget."""
    evidence: tuple[str, ...] = ()
    """Each guess that lowered the confidence, as a sentence that names its place."""
    tokens_at_risk: int | None = None
    """The known tokens behind the changing part, which lose their cache."""
    model: str | None = None
    """The model that the request names, for the price."""
    cost_per_1000_requests: float | None = None
    """US dollars. The command line works it out from the two fields above."""
    merged_traces: tuple[Trace, ...] = ()
    """Where several flows were merged into this finding, the trace of each. The baseline and `--base` compare them."""
    is_partial: bool = False
    """The analysis of a request that it reaches ran out of budget, so a run on other code may see other flows."""

    @property
    def flows(self) -> tuple[Trace, ...]:
        """Each flow's own trace, from its source to its request."""
        return self.merged_traces or (self.trace or (Step(self.path, self.line, self.message),),)

    def with_steps(self, change: Callable[[Step], Step]) -> "Finding":
        """The finding with every step changed, and its own place moved as a step there would be."""
        place = change(Step(self.path, self.line, ""))
        trace, *merged = (tuple(map(change, trace)) for trace in (self.trace, *self.merged_traces))
        return replace(self, path=place.path, line=place.line, trace=trace, merged_traces=tuple(merged))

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
    """What was examined. Text output prints it after the verdict, on the same line."""
    remarks: list[str] = field(default_factory=list)
    """Lines that text output prints after the findings."""
    details: list[str] = field(default_factory=list)
    """The rest of the summary, such as what was skipped. Text output ends with these, one to a line."""

    @property
    def full_summary(self) -> str:
        return " ".join([self.summary, *self.details])

    def count(self, severity: Severity) -> int:
        return sum(finding.severity == severity for finding in self.findings)

    def fails(self, fail_on: Severity = "warning") -> bool:
        failing = SEVERITIES[: SEVERITIES.index(fail_on) + 1]
        return bool(self.errors) or any(finding.severity in failing for finding in self.findings)
