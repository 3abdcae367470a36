"""The floor's part of the job summary."""

from collections.abc import Iterator

from prefixlint.core.formats.markdown import table, text
from prefixlint.core.terminal import plural
from prefixlint.core.tokens import TOKENIZER
from prefixlint.governor.gate.base import Comparison
from prefixlint.governor.gate.outcome import Outcome


def floor_paragraphs(outcome: Outcome, base_label: str) -> Iterator[str]:
    floor, budget = outcome.floor, outcome.settings.token_budget
    gap = f"over by {floor.tokens - budget:,}" if floor.tokens > budget else f"{budget - floor.tokens:,} to spare"
    yield f"**Floor: {'' if floor.complete else 'at least '}{floor.tokens:,} tokens**, budget {budget:,}, {gap}."
    if outcome.base and base_label:
        yield from _comparison(outcome.base, base_label, budget)
    if evicted := outcome.assessment.evicted:
        yield f"Would be evicted: {text(', '.join(evicted))}. That saves {outcome.saving:,} tokens."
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
    yield f"Counts are `{TOKENIZER}` tokens; a Claude bill counts more."


def _comparison(base: Comparison, label: str, budget: int) -> Iterator[str]:
    yield f"Against {text(label)}: **{base.delta:+,} tokens**, from {base.tokens:,}."
    if base.changes:
        rows = (
            (change.id, change.kind, f"{change.before or 0:,}", f"{change.after or 0:,}", f"{change.delta:+,}")
            for change in base.changes
        )
        figures = ("Before", "After", "Tokens")
        yield table(("Item", "Change", *figures), rows, numeric=figures)
    if base.budget != budget:
        yield f"**The budget is {'raised' if base.budget_raised else 'lowered'}** from {base.budget:,} to {budget:,}."
    if base.new_pins:
        yield f"**Newly pinned:** {text(', '.join(base.new_pins))}"
    if base.remarks:
        yield f"Not measured: {text('; '.join(base.remarks))}"
