"""The report for people: each finding with the code at both ends of its flow."""

from itertools import islice
from pathlib import Path

from rich.console import Console
from rich.text import Text

from prefixlint.core.findings import Finding, Report, Step
from prefixlint.core.formats import stakes, verdict
from prefixlint.core.terminal import printable

_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold cyan"}
_CODE_WIDTH = 160


def write(report: Report, console: Console) -> None:
    write_findings(report, console)
    if report.remarks:
        console.print(Text("\n".join([*map(printable, report.remarks), ""])))
    console.print(Text.assemble((f"{verdict(report)}.", "bold"), printable(f" {report.summary}".rstrip())))
    for line in report.details:
        console.print(Text(printable(line)))


def write_findings(report: Report, console: Console) -> None:
    for finding in report.findings:
        for line in _finding_lines(finding, report.root):
            console.print(line)
        console.print()
    for error in report.errors:
        console.print(Text.assemble(("error", _STYLES["error"]), ": ", printable(f"{error.path}: {error.message}")))


def _finding_lines(finding: Finding, root: Path) -> list[Text]:
    title = (f"{finding.severity}[{finding.rule}]", _STYLES[finding.severity])
    lines = [
        Text.assemble(title, (f": {printable(finding.message)}", "bold")),
        Text.assemble(("  --> ", "blue"), printable(f"{finding.path}:{finding.line}:{finding.column}")),
    ]
    for step in finding.key_steps:
        lines.append(Text.assemble((printable(f"  {step.path}:{step.line}"), "blue"), "  ", printable(step.message)))
        if code := step.code or _code_at(root, step):
            shown = code if len(code) <= _CODE_WIDTH else code[: _CODE_WIDTH - 3] + "..."
            lines.append(Text.assemble(("      | ", "blue"), printable(shown)))
    if stakes(finding):
        lines.append(Text(printable(f"  {stakes(finding)}")))
    lines += [Text.assemble(("  doubt: ", "cyan"), printable(doubt)) for doubt in finding.evidence]
    if finding.help:
        lines.append(Text.assemble(("  help: ", "green"), printable(finding.help)))
    return lines


def _code_at(root: Path, step: Step) -> str:
    path = (root / step.path).resolve()
    if not path.is_relative_to(root.resolve()):
        return ""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return next(islice(file, max(step.line - 1, 0), None), "").strip()
    except OSError:
        return ""
