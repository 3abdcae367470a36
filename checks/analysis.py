"""Finds the requests in a group of files, one function at a time, and gives the rules what they ask about each."""

import gc
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from prefixlint.core.providers import Providers

from .evaluate.frames import Frame
from .evaluate.values import Taint
from .evaluate.walk import FOR_ROUTES, Walk
from .history import converters
from .index.project import File, Project, Routine
from .ir.nodes import NONE
from .models import Models
from .rates.flows import flow_of
from .rates.parts import RatedPart, rated_parts
from .rates.positions import PlacedFlow, placed_flows
from .rates.sources import semantics
from .requests import declarations, hoisting, hooks, library_sinks, mcp_tools, preambles, project_sinks, seeds
from .requests.layout import RequestTemplate
from .requests.parts import parts_of
from .requests.routes import library_request
from .requests.system_messages import carriers_of

_BUDGETS_IF_STABLE = 8
"""There a part that is left unread fails, and few prompts are declared."""


@dataclass
class Analysis:
    """One function."""

    frame: Frame
    topics: set[str]
    """What a text search suggests that it holds."""
    providers: Providers
    calls: list[library_sinks.ModelledCall] = field(default_factory=list)
    prompts: list[RequestTemplate] = field(default_factory=list)

    @property
    def walk(self) -> Walk:
        return self.frame.walk

    @property
    def requests(self) -> list[RequestTemplate]:
        return [prompt for prompt in self.prompts if prompt.is_request]

    @cached_property
    def rated(self) -> list[tuple[RequestTemplate, list[RatedPart]]]:
        return [(prompt, rated_parts(prompt)) for prompt in self.prompts]

    @cached_property
    def flows(self) -> list[PlacedFlow]:
        found = [flow for prompt, parts in self.rated for flow in placed_flows(prompt, parts, self.providers)]
        for prompt in self.prompts:
            keys = parts_of(self.walk, prompt.cache_key)
            found += (
                PlacedFlow(flow_of(key.atom, key.trail), prompt, "cache key")
                for key in keys
                if isinstance(key.atom, Taint)
            )
        return found

    def in_prefix(self, *kinds: str) -> list[PlacedFlow]:
        """The flows of these kinds that may lose cache."""
        return [each for each in self.flows if each.kind in kinds and not each.is_harmless and each.tier != "cache key"]

    def in_cache_key(self, kind: str) -> list[PlacedFlow]:
        return [each for each in self.flows if each.kind == kind and each.tier == "cache key"]


@dataclass
class Analyser:
    project: Project
    models: Models
    providers: Providers
    provider: str = ""
    """The user's setting, for sinks that do not name their own."""
    unmatched: list[tuple[File, int]] = field(default_factory=list)
    """The `prefixlint: stable` comments that stand above nothing, each with its line."""

    def analyse(self, files: list[File], judge: Callable[[Analysis], None]) -> None:
        """Hand `judge` an analysis of each function that may hold a sink. It must keep none of them."""
        resolver = Walk(self.project, self.models, semantics())
        walk = Walk(self.project, self.models, semantics(), resolver)
        for file in files:
            declared = (
                list(declarations.declarations_in(self.project, file)) if seeds.DECLARATIONS in file.seeds else []
            )
            self.unmatched += [(file, each.line) for each in declared if each.routine is None]
            topics = self._topics(resolver, file)
            topics |= {each.routine: topics.get(each.routine, set()) for each in declared if each.routine}
            for routine, found in topics.items():
                judge(self._analysis(walk, routine, found, [each.node for each in declared if each.routine is routine]))
                self.project.cuts.update(walk.cuts)
                if walk.cuts:  # a result that a budget cut short is never used again
                    walk.end()
                    walk = Walk(self.project, self.models, semantics(), resolver)
                    gc.collect(0)  # at once, while the walk's objects are still in the processor's cache

    def _analysis(self, walk: Walk, routine: Routine, topics: set[str], stable: list[int]) -> Analysis:
        walk.begin(routine, _BUDGETS_IF_STABLE if stable else 1)
        analysis = Analysis(walk.open(routine), topics, self.providers)
        analysis.prompts += [declarations.prompt_of(analysis.frame, node) for node in stable]
        self._find_prompts(analysis)
        return analysis

    def _topics(self, resolver: Walk, file: File) -> dict[Routine, set[str]]:
        found: dict[Routine, set[str]] = {}
        for unit, topic in sorted((unit, topic) for topic, units in file.seeds.items() for unit in units):
            if topic == seeds.TEMPLATES and not self.project.mentioning(library_sinks.CHAT_TEMPLATE, file):
                continue
            if topic == seeds.CONVERTERS and not converters.may_invent(resolver, file, unit):
                continue
            for routine in self.project.routines(file, unit):
                found.setdefault(routine, set()).add(topic)
        return found

    def _find_prompts(self, analysis: Analysis) -> None:
        frame, topics, prompts = analysis.frame, analysis.topics, analysis.prompts
        if seeds.SINKS in topics or seeds.TEMPLATES in topics:
            decorations = list(library_sinks.decorations(frame))
            candidates = (index for index in frame.routine.calls if index not in frame.routine.function.decorators)
            calls = list(filter(None, (library_sinks.modelled_call(frame, index) for index in candidates)))
            found = {
                call.index: prompt for call in calls if (prompt := library_sinks.prompt_of_call(call, self.providers))
            }
            analysis.calls += [*decorations, *calls]
            prompts += [*filter(None, map(library_sinks.prompt_of_decoration, decorations)), *found.values()]
            prompts += hooks.prompts_in(frame)
            if not any(not call.sink.tool for call in decorations):
                own = list(project_sinks.prompts_in(frame, set(found)))
                prompts += [*own, *filter(None, map(hoisting.hoisted, own))]
        for topic, finder in _FINDERS.items():
            prompts += finder(frame) if topic in topics else ()
        for prompt in prompts:
            prompt.provider = prompt.provider or (self.provider if prompt.is_request else "")
            if prompt.message != NONE and not prompt.doubt and any(block.content.wording for block in prompt.blocks):
                frame.walk.grant(FOR_ROUTES)
                prompt.sent_at = library_request(frame.walk, frame.routine, carriers_of(frame, prompt.message))


_FINDERS = {
    seeds.PREAMBLES: preambles.prompts_in,
    seeds.CATALOGUES: mcp_tools.prompts_in,
    seeds.CONVERTERS: converters.prompts_in,
}
