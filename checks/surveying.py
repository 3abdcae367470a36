"""Runs the rules on a group of files. No survey sees another, so they can run side by side and be cached apart."""

import gc
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from prefixlint.core.errors import DEBUG_VARIABLE, UsageError
from prefixlint.core.providers import Providers

from .analysis import Analyser, Analysis
from .cache import FileUse, Proposal, Ruling, Survey, Units
from .confidence import weight_of
from .declared import unmatched_comment
from .evaluate.walk import MAX_NESTING
from .findings import proposal_of, ruling_of
from .frontends.limits import deep_stack
from .loading import Loader
from .models import Models
from .models.schema import listed
from .rules import RULES, options
from .rules.rule import Candidate
from .settings import Settings
from .summaries import TemplateSummary
from .summarising import summary_of

_FRAMES_PER_EVALUATION = 25


class Surveyed(NamedTuple):
    survey: Survey
    units: Units
    errors: dict[str, str]


@dataclass
class Surveyor:
    loader: Loader
    settings: Settings
    providers: Providers
    _models: dict[str, Models] = field(default_factory=dict)

    def __call__(self, paths: list[str]) -> Surveyed:
        gc.disable()  # a walk frees nothing until it ends
        try:
            survey = self._survey(paths)
        except Exception as error:  # a fault of ours in one folder must not cost the findings of the others
            if isinstance(error, OSError | UsageError) or os.environ.get(DEBUG_VARIABLE):
                raise
            survey = Survey([], [], [], [], {}, {}, {}, {}, [])
            cause = f"not checked, because of a fault in prefixlint ({error!r}); please report it"
            self.loader.errors |= dict.fromkeys(paths, cause)
        gc.collect(1)
        units, self.loader.units = self.loader.units, {}
        return Surveyed(survey, units, self.loader.errors)

    @deep_stack(MAX_NESTING * _FRAMES_PER_EVALUATION)
    def _survey(self, paths: list[str]) -> Survey:
        loader, project, language = self.loader, self.loader.project, self.loader.sources[paths[0]]
        if language not in self._models:
            self._models[language] = Models.of(language, self.settings.own_models)
        project.start_afresh()
        files = [project.files[path] for path in paths]
        analyser = Analyser(project, self._models[language], self.providers, self.settings.provider)
        rulings: list[Ruling] = []
        proposals: list[Proposal] = []
        templates: list[TemplateSummary] = []
        matched: set[str] = set()

        def judge(analysis: Analysis) -> None:
            for rule, candidate in _distinct(self._candidates(analysis)):
                proposals.append(proposal_of(rule, candidate, self.settings, is_partial=bool(analysis.walk.cuts)))
            rulings.extend(map(ruling_of, analysis.flows))
            templates.extend(summary_of(prompt, parts) for prompt, parts in analysis.rated)
            for call in analysis.calls:
                matched.update(listed(call.sink.call), listed(call.sink.decorator))

        analyser.analyse(files, judge)
        proposals += [Proposal(unmatched_comment(file.path, line), False) for file, line in analyser.unmatched]
        reading = project.reading
        opened = {*paths, *reading.opened, *reading.whole, *reading.units, *loader.import_settings}
        return Survey(
            list(dict.fromkeys(proposals)),
            list(dict.fromkeys(rulings)),
            templates,
            sorted(matched) if self.settings.sinks else [],
            dict(Counter(template.spot.path for template in templates)),
            {budget: count for budget, count in project.cuts.items() if count},
            {path: self._use_of(path) for path in opened if path in loader.sources},
            {path: loader.text_digests[path] for path in opened if path in loader.text_digests},
            [word.encode() for word in reading.words],
            [(*key, path) for key, path in reading.imports.items()],
            sum(map(len, reading.units.values())),
        )

    def _use_of(self, path: str) -> FileUse:
        reading = self.loader.project.reading
        sought = [word.encode() for word in reading.sought.get(path, ())]
        return FileUse(path in reading.whole, list(reading.units.get(path, ())), sought)

    def _candidates(self, analysis: Analysis) -> Iterator[tuple[str, Candidate]]:
        for rule in RULES.values():
            if self.settings.enables(rule.id):
                yield from ((rule.id, candidate) for candidate in rule.check(analysis))
        yield from (found for found in options.check(analysis) if self.settings.enables(found[0]))


def _distinct(candidates: Iterator[tuple[str, Candidate]]) -> Iterable[tuple[str, Candidate]]:
    """The surest way from each source to each place, for each sink."""
    ranked = sorted(candidates, key=lambda found: weight_of(doubt.kind for doubt in found[1].doubts))
    best: dict[object, tuple[str, Candidate]] = {}
    for rule, each in ranked:
        ends = (each.at.place, each.trace[0].place, each.trace[-1].place)
        best.setdefault((rule, each.severity, each.message, *ends), (rule, each))
    return best.values()
