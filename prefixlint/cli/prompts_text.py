"""Request templates as text: one line for each part, in cache order."""

from collections.abc import Iterator
from itertools import groupby

from rich.text import Text

from prefixlint.checks.listing import Part, Request
from prefixlint.core.findings import Report
from prefixlint.core.terminal import console, printable

_STYLES = {"fixed": "green", "day": "cyan", "unknown": "magenta"}
_LABEL_WIDTH = 40
_MOST_IN_A_ROW = 4
_HISTORY = "history"


def write(requests: list[Request], report: Report, color: str) -> None:
    out = console(color)
    for request in requests:
        out.print(Text("\n").join([*request_lines(request), Text()]))
    for error in report.errors:
        out.print(Text.assemble(("error", "bold red"), ": ", printable(f"{error.path}: {error.message}")))
    out.print(Text(printable(report.summary), "bold"))


def request_lines(request: Request) -> Iterator[Text]:
    target = f" -> {request.call}" if request.call else " (SDK call not found)"
    target += f" at {request.sent_at}" if request.sent_at else ""
    target += ", declared stable" if request.declared_stable else ""
    place = printable(f"{request.path}:{request.line}")
    yield Text.assemble((place, "bold blue"), "  ", (printable(f"{request.function or '<module>'}{target}"), "bold"))
    tier = ""
    last_history = max((at for at, part in enumerate(request.parts) if part.label == _HISTORY), default=0)
    for _, run in groupby(enumerate(request.parts), lambda each: _run_of(*each)):
        parts = list(run)
        shown = parts if len(parts) <= _MOST_IN_A_ROW + 1 else parts[:_MOST_IN_A_ROW]
        for at, part in shown:
            yield _part_line(part, part.tier if part.tier != tier else "", has_history=at < last_history)
            tier = part.tier
        if more := len(parts) - len(shown):
            yield Text(f"{'':19}and {more} more unknown parts, which `--format json` lists", "dim")
        if part.breakpoint:
            yield Text("  \u2500\u2500 cache breakpoint \u2500\u2500", "dim")


def _run_of(position: int, part: Part) -> object:
    """Unknown parts that follow each other share a key."""
    return part.tier if part.rate == "unknown" and not part.breakpoint else position


def _part_line(part: Part, tier: str, *, has_history: bool) -> Text:
    label = part.label if len(part.label) <= _LABEL_WIDTH - 2 else f"{part.label[: _LABEL_WIDTH - 3]}\u2026"
    label = f'"{label}"' if part.rate == "fixed" else label
    head = f"  {tier:<9}{f'{part.tokens:,}' if part.tokens else '':>6}  "
    if part.tier == "messages" and not part.trace and part.rate != "fixed":
        return Text(printable(head + label))
    style = _STYLES.get(part.rate, "red" if part.cached else "")
    line = Text.assemble(head, (f"{part.rate:<9}", style), printable(f"{label:<{_LABEL_WIDTH}}  "))
    line.append(printable(f"{part.path}:{part.line}"), "blue")
    if remark := part.reason or _loss(part, has_history=has_history):
        line.append(printable(f"  {remark}"))
    return line


def _loss(part: Part, *, has_history: bool) -> str:
    if part.rate == "fixed" or not part.cached:
        return ""
    lost = [f"the {part.tokens_at_risk:,} tokens below"] if part.tokens_at_risk else []
    lost += ["the history"] if has_history else []
    return f"a change loses {', and '.join(lost)}" if lost else ""
