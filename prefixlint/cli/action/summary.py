"""The job summary's paragraphs on what a change does to the prompts and to the floor."""

from collections.abc import Iterator

from prefixlint.cli import comparing
from prefixlint.core.formats.markdown import table, text
from prefixlint.core.terminal import plural
from prefixlint.core.tokens import TOKENIZER
from prefixlint.governor.gate.base import Comparison
from prefixlint.governor.gate.grid import LEGEND, client_grid
from prefixlint.governor.gate.outcome import Outcome
from prefixlint.governor.gate.overview import describe_change, dormant_line
from prefixlint.governor.gate.wording import where


def prefix_paragraphs(comparison: comparing.Comparison) -> Iterator[str]:
    if not comparison.requests:
        yield f"{comparison.headline}."
        return
    yield (
        f"**{comparison.headline}.** Whenever such a part changes, the tokens after it miss the cache. "
        "The lint could not follow an `unknown` part, so check how often it changes."
    )
    rows = (
        (
            f"{part.path}:{part.line}",
            part.label,
            f"{part.rate} ({part.reason})" if part.reason else part.rate,
            "" if part.tokens_at_risk is None else f"{part.tokens_at_risk:,}",
            f"{part.request} ({part.tier})",
        )
        for part in comparison.added_parts
    )
    yield table(("Where", "Part", "Rate", "Tokens behind", "Request"), rows, numeric=("Tokens behind",))


def floor_paragraphs(outcome: Outcome, base_label: str) -> Iterator[str]:
    floor, budget = outcome.floor, outcome.budget
    gap = f"over by {floor.tokens - budget:,}" if floor.tokens > budget else f"{budget - floor.tokens:,} to spare"
    if outcome.base and base_label:
        yield from _comparison(outcome.base, base_label, outcome.settings.token_budget)
    yield f"**Floor: {'' if floor.complete else 'at least '}{floor.tokens:,} tokens**, budget {budget:,}, {gap}."
    if all(finding.rule != "dormant-over-budget" for finding in outcome.findings) and (line := dormant_line(outcome)):
        yield text(line)
    yield from _clients(outcome)
    if floor.items:
        rows = (
            (
                item.id,
                f"{item.tokens:,}",
                standing.status,
                "" if standing.idle_days is None else str(standing.idle_days),
            )
            for item in floor.items
            for standing in [outcome.assessment.standings[item.id]]
        )
        items = table(("Item", "Tokens", "Status", "Idle days"), rows, numeric=("Tokens", "Idle days"))
        yield f"<details><summary>{plural(len(floor.items), 'item')}</summary>\n\n{items}\n\n</details>"
    if floor.exact:
        yield f"Counts are `{TOKENIZER}` tokens. Claude's own tokenizer counts more."


def _clients(outcome: Outcome) -> Iterator[str]:
    header, *rows = client_grid(outcome.table, outcome.settings)
    if len(header) > 2 or len(rows) > 1:
        cells = "".join(cell for row in (header, *rows) for cell in row[1:])
        legend = " ".join(f"`{mark}` {text(meaning)}." for mark, meaning in LEGEND.items() if mark in cells)
        grid = table(header, rows, numeric=header[1:])
        yield f"<details><summary>The floor of each client, by folder</summary>\n\n{grid}\n\n{legend}\n\n</details>"


def _comparison(base: Comparison, label: str, budget: int) -> Iterator[str]:
    size, _, rest = describe_change(base).partition(" tokens")
    yield f"Against {text(label)}: **{size} tokens**{text(rest)}."
    if changes := base.changes:
        rows = (
            (each.id, each.kind, where(floor), f"{each.before or 0:,}", f"{each.after or 0:,}", f"{each.delta:+,}")
            for each, floor in changes.items()
        )
        figures = ("Before", "After", "Tokens")
        yield table(("Item", "Change", "Counted for", *figures), rows, numeric=figures)
    yield from (f"**{text(sentence)}**" for sentence in base.loosened)
    if base.budget != budget:
        yield f"**The budget is {'raised' if base.budget_raised else 'lowered'}** from {base.budget:,} to {budget:,}."
    if base.new_pins:
        yield f"**Newly pinned:** {text(', '.join(base.new_pins))}"
    if base.remarks:
        yield f"Not measured: {text('; '.join(base.remarks))}"
