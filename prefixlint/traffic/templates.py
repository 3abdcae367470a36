"""Match a miss to the part of the lint's request templates that makes the changed text."""

import re
from collections.abc import Iterator

import msgspec

from prefixlint.core.findings import Step
from prefixlint.traffic.misses import Miss

_SHORTEST_WORDING = 8
# How often a part must change to be the cause that a rule names. A part of unknown rate may be any.
_RATES = {
    "volatile-time": ("request", "turn", "day", "process"),
    "volatile-random": ("request", "process", "session"),
    "unstable-order": ("process", "request"),
    "unsorted-json": ("process", "request"),
    "identity-in-prefix": ("user", "session"),
}


class Part(msgspec.Struct):
    tier: str
    rate: str
    path: str
    line: int
    label: str = ""
    """For a fixed part, its opening words."""
    trace: tuple[Step, ...] = ()


class Template(msgspec.Struct):
    """One entry of `requests` in the JSON that `prefixlint prompts` prints."""

    path: str
    line: int
    parts: list[Part]


def changed_part(miss: Miss, templates: list[Template]) -> Part | None:
    """None if no template is shown to be this request's, or if several parts fit equally well."""
    ranked = [found for template in templates for found in _candidates(miss, template)]
    best = max((rank for rank, _ in ranked), default=None)
    parts = {(part.path, part.line): part for rank, part in reversed(ranked) if rank == best}
    return next(iter(parts.values())) if len(parts) == 1 else None


def _candidates(miss: Miss, template: Template) -> Iterator[tuple[tuple[int, ...], Part]]:
    """The run-time parts between the last fixed wording ahead of the change and the first one behind it."""
    request = miss.earlier or miss.later
    blocks = request.tier(miss.tier)
    text = "\n".join(block.text or "" for block in blocks)
    index = next((index for index, block in enumerate(blocks) if block.where == miss.where), len(blocks))
    change = sum(len(block.text or "") + 1 for block in blocks[:index]) + miss.change.offset
    system = "\n".join(block.text or "" for block in request.tier("system"))
    matches = sum(_find(part, system, 0) is not None for part in template.parts if part.tier == "system")
    is_call_site = (template.path, template.line) == (request.path, request.line)
    if not matches and not is_call_site:
        return
    between: list[Part] = []
    position = 0
    for part in (part for part in template.parts if part.tier == miss.tier):
        if part.rate != "fixed":
            between += [part] if part.trace or miss.tier != "messages" else []
        elif found := _find(part, text, position):
            if found.start() > change:
                break
            between, position = [], found.end()
    rates = _RATES.get(miss.cause.rule)
    for part in between:
        if part.rate == "unknown" or rates is None or part.rate in rates:
            yield (matches, is_call_site, part.rate != "unknown"), part


def _find(part: Part, text: str, start: int) -> re.Match[str] | None:
    wording = part.label.removesuffix("…").removesuffix("...")
    if part.rate != "fixed" or len(wording) < _SHORTEST_WORDING:
        return None
    return re.compile(r"\s+".join(map(re.escape, wording.split()))).search(text, start)
