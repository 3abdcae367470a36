"""What the rules ask about the sinks of a group of files in one language."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from prefixlint.core.providers import Providers

from .flow.frames import Frame
from .flow.project import File
from .flow.walk import Walk
from .prompts import catalogues, hoisting, hooks, markers, modelled, preambles, seeds
from .prompts.exposures import HARMLESS, Exposure, exposures_in
from .prompts.layout import Prompt


@dataclass
class Analysis:
    walk: Walk
    files: list[File]
    providers: Providers
    provider: str = ""
    """The user's setting, for sinks that do not name their own."""
    calls: list[modelled.ModelledCall] = field(default_factory=list)
    prompts: list[Prompt] = field(default_factory=list)

    def frames(self, *topics: str, where: Callable[[File, int], bool] = lambda file, unit: True) -> Iterator[Frame]:
        """An open frame for each function that a text search found for one of the topics."""
        project = self.walk.project
        for file in self.files:
            wanted = (
                topic
                for topic in topics
                if topic in file.seeds
                if topic != seeds.TEMPLATES or project.mentioning(modelled.CHAT_TEMPLATE, file)
            )
            for unit in sorted({unit for topic in wanted for unit in file.seeds[topic]}):
                for routine in project.routines(file, unit) if where(file, unit) else ():
                    self.walk.begin()
                    yield self.walk.open(routine)

    def find_prompts(self) -> None:
        for frame in self.frames(seeds.SINKS, seeds.TEMPLATES):
            decorations = list(modelled.decorations(frame))
            candidates = (index for index in frame.routine.calls if index not in frame.routine.function.decorators)
            calls = list(filter(None, (modelled.modelled_call(frame, index) for index in candidates)))
            found = {call.index: prompt for call in calls if (prompt := modelled.prompt_of_call(call))}
            self.calls += [*decorations, *calls]
            self.prompts += [*filter(None, map(modelled.prompt_of_decoration, decorations)), *found.values()]
            self.prompts += hooks.prompts_in(frame)
            if not any(not call.sink.tool for call in decorations):
                own = list(markers.prompts_in(frame, set(found)))
                self.prompts += [*own, *filter(None, map(hoisting.hoisted, own))]
        for frame in self.frames(seeds.PREAMBLES):
            self.prompts += preambles.prompts_in(frame)
        for frame in self.frames(seeds.CATALOGUES):
            self.prompts += catalogues.prompts_in(frame)
        for prompt in self.prompts:
            prompt.provider = prompt.provider or (self.provider if prompt.is_request else "")

    @cached_property
    def flows_into_prompts(self) -> list[Exposure]:
        return [exposure for prompt in self.prompts for exposure in exposures_in(prompt, self.providers)]

    @cached_property
    def exposures(self) -> list[Exposure]:
        return [exposure for exposure in self.flows_into_prompts if exposure.doubt != HARMLESS]

    def exposed(self, *kinds: str) -> list[Exposure]:
        """Sources of these kinds in a cached prefix."""
        return [exposure for exposure in self.exposures if exposure.kind in kinds and exposure.tier != "cache key"]

    @property
    def requests(self) -> list[Prompt]:
        return [prompt for prompt in self.prompts if prompt.is_request]
