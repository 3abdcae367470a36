"""Runs the rules on a group of files. No survey sees another, so they can run side by side and be cached apart."""

import gc
import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from prefixlint.core.errors import DEBUG_VARIABLE, UsageError
from prefixlint.core.providers import Providers

from .analysis import Analysis
from .cache import FileUse, Survey, Units
from .findings import candidate_of, ruling_of
from .flow.walk import MAX_NESTING, Walk
from .frontends.limits import deep_stack
from .loading import Loader
from .models import Models
from .rules import RULES, options
from .rules.rule import Alarm
from .settings import Settings

_FRAMES_PER_EVALUATION = 25
_OBJECTS_WORTH_COLLECTING = 700_000


class Surveyed(NamedTuple):
    survey: Survey
    units: Units
    errors: dict[str, str]


def _on_roomy_stack(survey: Callable[[list[str]], Survey], paths: list[str]) -> Survey:
    """CPython maps and unmaps a small block each time that a deep recursion crosses into it, which is all the time.

    This frame claims to be huge, so it gets a block with as much room again, in which the walk's frames then fit.
    """
    return survey(paths)


_on_roomy_stack.__code__ = _on_roomy_stack.__code__.replace(co_stacksize=2**18)


@dataclass
class Surveyor:
    loader: Loader
    settings: Settings
    providers: Providers
    _models: dict[str, Models] = field(default_factory=dict)

    def __call__(self, paths: list[str]) -> Surveyed:
        gc.disable()  # a walk frees nothing until it ends
        try:
            survey = _on_roomy_stack(self._survey, paths)
        except Exception as error:  # a fault of ours in one folder must not cost the findings of the others
            if isinstance(error, OSError | UsageError) or os.environ.get(DEBUG_VARIABLE):
                raise
            survey = Survey([], [], {}, {}, {}, {}, [])
            cause = f"not checked, because of a fault in prefixlint ({error!r}); please report it"
            self.loader.errors |= dict.fromkeys(paths, cause)
        if gc.get_count()[0] > _OBJECTS_WORTH_COLLECTING:
            gc.collect(0)
        units, self.loader.units = self.loader.units, {}
        return Surveyed(survey, units, self.loader.errors)

    @deep_stack(MAX_NESTING * _FRAMES_PER_EVALUATION)
    def _survey(self, paths: list[str]) -> Survey:
        loader, project, language = self.loader, self.loader.project, self.loader.sources[paths[0]]
        if language not in self._models:
            self._models[language] = Models.of(language, self.settings.own_models)
        project.start_afresh()
        files = [project.files[path] for path in paths]
        analysis = Analysis(Walk(project, self._models[language]), files, self.providers, self.settings.provider)
        analysis.find_prompts()
        candidates = [candidate_of(rule, alarm, self.settings) for rule, alarm in self._alarms(analysis)]
        rulings = list(dict.fromkeys(map(ruling_of, analysis.flows_into_prompts)))
        reading = project.reading
        opened = {*paths, *reading.opened, *reading.whole, *reading.units, *loader.import_settings}
        return Survey(
            list(dict.fromkeys(candidates)),
            rulings,
            dict(Counter(prompt.frame.routine.file.path for prompt in analysis.prompts)),
            dict(project.cuts),
            {path: self._use_of(path) for path in opened if path in loader.sources},
            {path: loader.text_digests[path] for path in opened if path in loader.text_digests},
            [word.encode() for word in reading.words],
            len(analysis.walk.memos),
        )

    def _use_of(self, path: str) -> FileUse:
        reading = self.loader.project.reading
        sought = [word.encode() for word in reading.sought.get(path, ())]
        return FileUse(path in reading.whole, list(reading.units.get(path, ())), sought)

    def _alarms(self, analysis: Analysis) -> Iterator[tuple[str, Alarm]]:
        for rule in RULES.values():
            if self.settings.enables(rule.id):
                yield from ((rule.id, alarm) for alarm in rule.check(analysis))
        yield from (found for found in options.check(analysis) if self.settings.enables(found[0]))
