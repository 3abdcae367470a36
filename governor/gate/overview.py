"""The report for people: what this change adds, the largest items, every client and folder, and the cost."""

from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from prefixlint.core.terminal import plural, printable
from prefixlint.core.tokens import TOKENIZER

from ..floor.measure import DEFAULT_CLIENT
from ..items import Item
from .base import Comparison
from .grid import LEGEND, client_grid
from .outcome import Outcome
from .remedies import describe_dormant, remedies, saving_of, still_sent_lines
from .wording import floor_name, some, where

_BAR_WIDTH = 20
_ID_WIDTH = 48
_MAX_ROWS = 12
_MAX_SLEEPING = 3
_STATUS_STYLES = {"dormant": "bold red", "pinned": "cyan", "active": "green"}


def write_overview(outcome: Outcome, console: Console, *, every_item: bool = False, verdict: bool = False) -> None:
    """With `verdict`, the findings follow, and what they say is not said here too."""
    block, most = "█" if console.encoding.startswith("utf") else "#", None if every_item else _MAX_ROWS
    reported = {finding.rule for finding in outcome.findings} if verdict else set()
    paragraphs = (
        _change_lines(outcome, outcome.base, most) if outcome.base else [],
        [_headline(outcome)],
        _item_lines(outcome, block, most),
        _sleeping_lines(outcome, most),
        _grid_lines(outcome, most),
        _advice_lines(outcome, reported),
        _remark_lines(outcome, most),
    )
    for paragraph in paragraphs:
        if lines := [line if isinstance(line, Text) else Text(printable(line)) for line in paragraph]:
            console.print(Text("\n").join(lines), end="\n\n")


def describe_change(base: Comparison) -> str:
    """Such as `+120 tokens, from 400`. Growth for another client or folder must not read as no change."""
    own, largest = f"{base.delta:+,} tokens, from {base.tokens:,}", base.largest
    if largest.delta <= max(base.delta, 0) or (base.delta > 0 and largest.delta < 2 * base.delta):
        return own
    return f"{largest.delta:+,} tokens for {where(largest.after)}, and {base.delta:+,} for {where(base.primary.after)}"


def dormant_line(outcome: Outcome) -> str | None:
    floor, standings = outcome.floor, outcome.assessment.standings
    dormant = [item for item in floor.items if standings[item.id].status == "dormant"]
    if not dormant:
        return None
    command, by_command, _ = remedies(floor, (item for item in dormant if item.id in outcome.assessment.evicted))
    saving = floor.tokens - floor.tokens_without([item.id for item in by_command])
    offer = f" `{command}` puts {len(by_command)} to sleep, and saves {saving:,}." if by_command else ""
    return f"{describe_dormant(dormant, standings)}. {saving_of(floor, dormant)}.{offer}"


def _change_lines(outcome: Outcome, base: Comparison, most: int | None) -> Iterator[Text | str]:
    yield Text(printable(f"Since {base.ref}: {describe_change(base)}"), "bold")
    changes, budget = base.changes, outcome.settings.token_budget
    shown = set(sorted(changes, key=lambda change: -abs(change.delta))[:most])
    for change, floor in changes.items():
        if change in shown:
            place = "" if change.id.endswith(change.path) else f" in {change.path}"
            whose = "" if floor is outcome.floor else f", for {where(floor)}"
            yield f"  {change.delta:>+8,}  {change.id} ({change.kind}{place}{whose})"
    yield from _more(len(changes) - len(shown), "smaller change")
    if base.budget != budget:
        yield f"  The budget is {'raised' if base.budget_raised else 'lowered'} from {base.budget:,} to {budget:,}."
    yield from (f"  New pin: {pin}" for pin in base.new_pins)
    yield from (f"  {remark}" for remark in (*base.loosened, *base.remarks))


def _headline(outcome: Outcome) -> Text:
    floor, budget = outcome.floor, outcome.budget
    size = f"{'' if floor.complete else 'at least '}{'' if floor.exact else 'about '}{floor.tokens:,} tokens"
    gap = floor.tokens - budget
    verdict = (f"over by {gap:,}", "bold red") if gap > 0 else (f"{-gap:,} to spare", "green")
    name = printable(floor_name(floor).removeprefix("the floor"))
    whose = "Your floor" if floor.survey.reader.personal else "Floor"
    meaning = f"\nThe floor is what this project adds to every request of {floor.client.title}."
    caveat = "" if floor.client.version else " This count is unverified: it was not compared with a real request."
    title = (f"{whose}{name}: {size}", "bold")
    return Text.assemble(title, f", budget {budget:,}, ", verdict, (meaning + caveat, "dim"))


def _item_lines(outcome: Outcome, block: str, most: int | None) -> Iterator[Text | str]:
    floor = outcome.floor
    changed = {change.id for change in outcome.base.changes} if outcome.base and most else set()
    awake = [item for item in floor.items if not item.asleep]
    older = [item for item in awake if item.id not in changed]
    shown = older[: most // 2 if most and changed else most]
    if len(older) < len(awake) and older:
        yield "  Besides the changed items:"
    width = min(max((cell_len(printable(item.id)) for item in shown), default=0), _ID_WIDTH)
    # A full bar is the budget, so an item's bar does not grow when larger ones are listed elsewhere.
    full_bar = max(outcome.budget, *(item.tokens for item in awake), 1)
    for item in shown:
        name = printable(item.id)
        bar = block * -(-_BAR_WIDTH * item.tokens // full_bar)
        padding = " " * (width - cell_len(name))
        row = Text.assemble(f"  {name}{padding} {item.tokens:>8,}  ", (f"{bar:{_BAR_WIDTH}}  ", "blue"))
        row.append(_status(outcome, item)).rstrip()
        yield row
    hidden = older[len(shown) :]
    yield from _more(len(hidden), "smaller item", f" with {sum(item.tokens for item in hidden):,} tokens")
    for cause, tokens in floor.adjustments:
        yield f"  the client's built-in prompt changes by {tokens:+,}: {cause}"
    if not awake and floor.complete:
        has_others = any(each.tokens for each in outcome.table.floors)
        yield f"  {floor.client.title} loads nothing from this folder." + (
            "" if has_others else " No instruction file, skill, agent, hook, server, plugin or manifest was found."
        )


def _status(outcome: Outcome, item: Item) -> Text:
    """An instruction file is always in use, and without evidence nothing is known, so neither gets a status."""
    standing = outcome.assessment.standings[item.id]
    words = [Text(standing.status, _STATUS_STYLES.get(standing.status, ""))] if standing.idle_days is not None else []
    words += [Text("pinned", "cyan")] if standing.status == "pinned" and not words else []
    if standing.idle_days:
        words.append(Text(f"idle {plural(standing.idle_days, 'day')}"))
    caveats = (("not indexed", not item.measured), ("personal", item.scope == "personal"))
    return Text(", ").join([*words, *(Text(caveat) for caveat, applies in caveats if applies)])


def _sleeping_lines(outcome: Outcome, most: int | None) -> Iterator[str]:
    asleep = [item for item in outcome.floor.items if item.asleep]
    if most and len(asleep) > _MAX_SLEEPING:
        yield f"  Asleep, and not counted: {some((item.id for item in asleep), _MAX_SLEEPING)}; --all says why"
    else:
        for item in asleep:
            standing = outcome.assessment.standings[item.id]
            wake = f"; wake it with `{standing.wake_command}`" if standing.wake_command else ""
            yield f"  {item.id} is asleep ({item.tokens:,} tokens): {standing.reason}{wake}"
    if outcome.floor.client.name == DEFAULT_CLIENT:
        yield from (f"  {line}" for line in still_sent_lines(outcome.table.at_start, {item.id for item in asleep}))


def _grid_lines(outcome: Outcome, most: int | None) -> Iterator[Text | str]:
    header, *rows = client_grid(outcome.table, outcome.settings)
    if len(header) <= 2 and len(rows) <= 1:
        return
    yield Text("The floor of each client, by the folder in which it starts", "bold")
    shown = [[printable(cell) for cell in row] for row in (header, *rows[:most])]
    widths = [max(map(cell_len, column)) for column in zip(*shown, strict=True)]
    for row in shown:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        yield f"  {row[0]}{gaps[0]}" + "".join(f"  {gap}{cell}" for gap, cell in zip(gaps[1:], row[1:], strict=True))
    yield from _more(len(rows) - len(shown) + 1, "smaller folder")
    cells = "".join(cell for row in shown for cell in row[1:])
    yield from (Text(f"  {mark} {meaning}", "dim") for mark, meaning in LEGEND.items() if mark in cells)


def _advice_lines(outcome: Outcome, reported: set[str]) -> Iterator[str]:
    floor, cost = outcome.floor, outcome.cost
    if "dormant-over-budget" not in reported and (line := dormant_line(outcome)):
        yield line
    missing = {probe.id: None for each in outcome.table.at_start for probe in each.probes if probe.needs_index}
    if missing and reported.isdisjoint(("not-indexed", "unmeasured")):
        yield f"Not measured yet, or changed since: {', '.join(missing)}. `prefixlint governor index` measures them."
    if cost.usd is None:
        yield f"Cost: NO DATA, as no price is on record for {cost.model}."
    elif floor.tokens:
        volume = f"{plural(cost.requests_per_month, 'request')} to {cost.model}"
        ratio = f"{'the measured' if cost.hit_ratio_measured else 'an assumed'} cache hit ratio of {cost.hit_ratio:.0%}"
        yield f"Cost: ${cost.usd:,.2f} a month for {volume}, at {ratio}."
    if floor.exact:
        yield f"Counts are {TOKENIZER} tokens. Claude's own tokenizer counts more."
    yield from outcome.assessment.evidence.notes


def _remark_lines(outcome: Outcome, most: int | None) -> Iterator[str]:
    remarks = outcome.remarks
    yield from (f"{remark.path}: {remark.message}" for remark in remarks[:most])
    yield from _more(len(remarks[most or len(remarks) :]), "more remark")


def _more(count: int, what: str, detail: str = "") -> Iterator[str]:
    if count:
        yield f"  and {plural(count, what)}{detail}; --all lists them"
