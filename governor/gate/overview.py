"""The floor for people: its size, its largest items, what to sleep, and what it costs."""

from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from prefixlint.core.terminal import plural, printable
from prefixlint.core.tokens import TOKENIZER

from ..floor.measure import is_missing
from ..items import Item
from .base import Comparison
from .outcome import Outcome
from .remedies import remedies

_BAR_WIDTH = 20
_ID_WIDTH = 48
_LARGEST = 12
_STATUS_STYLES = {"dormant": "bold red", "pinned": "cyan", "active": "green", "unknown": "dim"}


def write_overview(outcome: Outcome, console: Console, *, every_item: bool = False) -> None:
    block = "█" if console.encoding.startswith("utf") else "#"
    paragraphs = (
        [_headline(outcome)],
        _item_lines(outcome, block, every_item),
        _sleeping_lines(outcome),
        _base_lines(outcome.base, outcome.settings.token_budget, every_item) if outcome.base else [],
        _advice_lines(outcome),
        _remark_lines(outcome, every_item),
    )
    for paragraph in paragraphs:
        if lines := [line if isinstance(line, Text) else Text(printable(line)) for line in paragraph]:
            console.print(Text("\n").join(lines), end="\n\n")


def _headline(outcome: Outcome) -> Text:
    floor, budget = outcome.floor, outcome.settings.token_budget
    size = f"{'' if floor.complete else 'at least '}{'' if floor.exact else 'about '}{floor.tokens:,} tokens"
    gap = floor.tokens - budget
    verdict = (f"over by {gap:,}", "bold red") if gap > 0 else (f"{-gap:,} to spare", "green")
    start = floor.survey.reader.shown(floor.survey.start)
    where = "" if start == "." else printable(f" from {start}")
    whose = "Your floor" if floor.survey.reader.personal else "Floor"
    return Text.assemble((f"{whose}{where}: {size}", "bold"), f", budget {budget:,}, ", verdict)


def _item_lines(outcome: Outcome, block: str, every_item: bool) -> Iterator[Text | str]:
    awake = [item for item in outcome.floor.items if not item.asleep]
    evicted = set(outcome.assessment.evicted)
    shown = [item for rank, item in enumerate(awake) if every_item or rank < _LARGEST or item.id in evicted]
    width = min(max((cell_len(printable(item.id)) for item in shown), default=0), _ID_WIDTH)
    for item in shown:
        name = printable(item.id)
        bar = block * -(-_BAR_WIDTH * item.tokens // max(awake[0].tokens, 1))
        padding = " " * (width - cell_len(name))
        yield Text.assemble(
            f"  {name}{padding} {item.tokens:>8,}  ", (f"{bar:{_BAR_WIDTH}}  ", "blue"), _status(outcome, item)
        )
    if hidden := len(awake) - len(shown):
        tokens = sum(item.tokens for item in awake) - sum(item.tokens for item in shown)
        yield f"  and {plural(hidden, 'smaller item')} with {tokens:,} tokens; --all lists them"
    for cause, tokens in outcome.floor.layout.adjustments:
        yield f"  the client's own text changes by {tokens:+,}: {cause}"
    if not awake:
        yield "  Nothing loads at startup: found no instruction file, skill, agent, hook, server, plugin or manifest."


def _status(outcome: Outcome, item: Item) -> Text:
    standing = outcome.assessment.standings[item.id]
    idle = "" if standing.idle_days is None else f", idle {plural(standing.idle_days, 'day')}"
    caveats = ("" if item.measured else ", not indexed") + (", personal" if item.scope == "personal" else "")
    return Text.assemble((standing.status, _STATUS_STYLES[standing.status]), idle, caveats)


def _sleeping_lines(outcome: Outcome) -> Iterator[str]:
    for item in outcome.floor.items:
        if item.asleep:
            standing = outcome.assessment.standings[item.id]
            wake = f"; wake it with `{standing.wake_command}`" if standing.wake_command else ""
            yield f"  {item.id} is asleep ({item.tokens:,} tokens): {standing.reason}{wake}"


def _base_lines(base: Comparison, budget: int, every_item: bool) -> Iterator[Text | str]:
    yield Text(printable(f"Since {base.ref}: {base.delta:+,} tokens, from {base.tokens:,}"), "bold")
    largest = set(sorted(base.changes, key=lambda change: -abs(change.delta))[: None if every_item else 4 * _LARGEST])
    yield from (f"  {change.delta:>+8,}  {change.id} ({change.kind})" for change in base.changes if change in largest)
    if hidden := len(base.changes) - len(largest):
        yield f"  and {plural(hidden, 'smaller change')}; --all lists them"
    if base.budget != budget:
        yield f"  The budget is {'raised' if base.budget_raised else 'lowered'} from {base.budget:,} to {budget:,}."
    yield from (f"  New pin: {pin}" for pin in base.new_pins)
    yield from (f"  {remark}" for remark in base.remarks)


def _eviction_lines(outcome: Outcome) -> Iterator[str]:
    floor, evicted = outcome.floor, outcome.assessment.evicted
    command, by_command, by_hand = remedies(floor, (item for item in floor.items if item.id in evicted))
    yield f"Would be evicted: {', '.join(evicted)}"
    left = floor.tokens_without([item.id for item in by_command])
    if by_command:
        yield f"  `{command}` saves {floor.tokens - left:,} tokens and leaves {left:,}."
    if by_hand:
        rest = floor.tokens - outcome.saving
        names = ", ".join(item.id for item in by_hand)
        yield f"  Removing {names}, which `{command}` skips, saves {left - rest:,} tokens and leaves {rest:,}."


def _advice_lines(outcome: Outcome) -> Iterator[str]:
    floor, cost = outcome.floor, outcome.cost
    if outcome.assessment.evicted:
        yield from _eviction_lines(outcome)
    if missing := [probe.id for probe in floor.probes if is_missing(probe) or probe.is_stale]:
        yield f"Not indexed, or changed since: {', '.join(missing)}. `prefixlint governor index` measures them."
    if cost.cached_usd is None:
        yield f"Cost: NO DATA, as no price is on record for {cost.model}."
    elif floor.tokens:
        volume = f"{plural(cost.requests_per_month, 'request')} a month on {cost.model}"
        yield f"Cost at {volume}: ${cost.cached_usd:,.2f} if all read the cache, ${cost.uncached_usd:,.2f} if none do."
    yield f"Counts are {TOKENIZER} tokens; a Claude bill counts more."
    yield from outcome.assessment.evidence.notes


def _remark_lines(outcome: Outcome, every_item: bool) -> Iterator[str]:
    remarks = outcome.floor.remarks
    shown = remarks[: None if every_item else _LARGEST]
    yield from (f"{remark.path}: {remark.message}" for remark in shown)
    if len(shown) < len(remarks):
        yield f"and {plural(len(remarks) - len(shown), 'more remark')}; --all lists them"
