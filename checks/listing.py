"""The requests of a project as people read them: each once, the most valuable first, with lines in place of offsets."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from prefixlint.core.findings import Step

from .index.project import File, Project
from .index.trails import Place
from .ir.nodes import NONE
from .models import Models
from .rates.parts import BYTES_PER_TOKEN
from .summaries import PartSummary, Spot, TemplateSummary

_MAY_NAME_LIBRARY = re.compile(
    rb"openai|anthropic|llm|lang|genai| ai |pydantic_ai|mistral|ollama|bedrock|agent|crewai|llama"
)
Verdict = Literal["stable", "changing", "unknown"]


@dataclass
class Part:
    tier: str
    rate: str
    tokens: int | None
    """An estimate, for a fixed part."""
    cached: bool
    path: str
    line: int
    label: str
    reason: str = ""
    tokens_at_risk: int | None = None
    breakpoint: bool = False
    """A cache breakpoint follows this part."""
    trace: list[Step] = field(default_factory=list)


@dataclass
class Request:
    path: str
    line: int
    function: str
    provider: str | None
    model: str | None
    call: str | None
    """The library's call, if the prompt was followed to one."""
    sent_at: str | None
    """The place of that call, where it is in another function."""
    partial: bool
    """It is a prompt builder or an agent's set-up, with no whole request in view."""
    declared_stable: bool
    verdict: Verdict
    parts: list[Part]

    def seen_from(self, folder: str) -> "Request":
        """The request of a package, with its paths seen from the project around it."""
        parts = [
            replace(
                part, path=folder + part.path, trace=[replace(step, path=folder + step.path) for step in part.trace]
            )
            for part in self.parts
        ]
        return replace(self, path=folder + self.path, sent_at=self.sent_at and folder + self.sent_at, parts=parts)


def distinct(templates: Iterable[TemplateSummary]) -> list[TemplateSummary]:
    """Leaves out a builder whose text is part of a larger template, and a wrapper that a prompt was followed to.

    A request that only repeats the text of another, as each provider's adapter does, goes to the end.
    """
    ranked = sorted(filter(_is_worth_listing, templates), key=_value)
    reached = {template.sent_at for template in ranked}
    kept: list[TemplateSummary] = []
    repeats: list[TemplateSummary] = []
    listed: set[tuple[str, str]] = set()
    holding: dict[int, list[set[int]]] = {}
    for template in ranked:
        texts = set(template.texts)
        is_fragment = bool(texts) and any(texts <= other for other in holding.get(template.texts[0], ()))
        is_wrapper = template.spot in reached and not any(part.tier == "system" for part in template.parts)
        home = (template.spot.path, template.function)
        is_fragment |= home in listed and all(part.rate == "fixed" for part in template.parts)  # one of many fields
        if template.is_declared_stable or not (is_wrapper or (is_fragment and not template.is_request)):
            listed.add(home)
            (repeats if is_fragment and texts else kept).append(template)
            for text in texts:
                holding.setdefault(text, []).append(texts)
    return kept + repeats


def _is_worth_listing(template: TemplateSummary) -> bool:
    """A name alone, with no wording and no source behind it, is no prompt. Nor is one tool with a fixed definition."""
    if template.is_request or template.is_declared_stable or template.is_notice:
        return not template.is_notice
    changes = any(part.rate not in ("fixed", "unknown") for part in _prefix(template))
    return changes or (any(part.tier == "system" for part in template.parts) and bool(template.texts or template.call))


def _value(template: TemplateSummary) -> tuple[object, ...]:
    """A conversation sends its prefix again and again, so it is worth more than a one-shot call of the same size."""
    size = sum(part.size for part in template.parts if part.tier != "messages")
    has_history = any(part.label == "history" for part in template.parts)
    weight = size * (3 if has_history else 1) * (2 if template.is_request else 1)
    return -weight, -len(template.texts), -template.rank, template.spot.path, template.spot.unit, template.spot.at


def _prefix(template: TemplateSummary) -> list[PartSummary]:
    return [part for part in template.parts if part.tier != "messages" or (part.is_cached and part.trace)]


def verdict_of(template: TemplateSummary) -> Verdict:
    """With no system text in view, the messages that were not read may hold it."""
    rates = {part.rate for part in _prefix(template)}
    if rates - {"fixed", "day", "unknown"}:
        return "changing"
    has_system = any(part.tier == "system" for part in template.parts)
    may_hide_system = not has_system and any(part.label == "history" for part in template.parts)
    return "unknown" if "unknown" in rates or may_hide_system else "stable"


def coverage(templates: list[TemplateSummary]) -> dict[str, int]:
    verdicts = Counter(map(verdict_of, templates))
    return {"total": len(templates), **{name: verdicts[name] for name in ("stable", "changing", "unknown")}}


def llm_libraries(files: Iterable[File], models: Models) -> list[str]:
    """The LLM libraries that these files import."""
    modules = (
        module for file in files if file.mentions_any(_MAY_NAME_LIBRARY) for module, _ in file.outline.imports.values()
    )
    return sorted(
        {
            module
            for module in modules
            if models.says("llm_library", module.replace(".", "_").replace("/", "_").lstrip("@"))
        }
    )


def resolved(template: TemplateSummary, project: Project) -> Request:
    def line(spot: Spot) -> int:
        file = project.files.get(spot.path) or project.text_file(spot.path)
        start = file.outline.units[spot.unit].start if file and spot.unit != NONE else 0
        return file.position(Place(file, start, spot.at))[0] if file else 1

    def part(each: PartSummary) -> Part:
        tokens = -(-each.size // BYTES_PER_TOKEN) if each.rate == "fixed" else None
        trace = list(dict.fromkeys(Step(spot.path, line(spot), note) for spot, note in each.trace))
        return Part(
            each.tier,
            each.rate,
            tokens,
            each.is_cached,
            each.spot.path,
            line(each.spot),
            each.label,
            each.reason,
            each.tokens_at_risk,
            each.has_breakpoint,
            trace,
        )

    sent = template.sent_at
    return Request(
        template.spot.path,
        line(template.spot),
        template.function,
        template.provider or None,
        template.model,
        template.call or None,
        f"{sent.path}:{line(sent)}" if sent else None,
        not template.is_request,
        template.is_declared_stable,
        verdict_of(template),
        list(map(part, template.parts)),
    )
