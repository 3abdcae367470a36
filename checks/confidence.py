"""The only place that decides whether a candidate fails.

Each kind of evidence has a weight, and counts once however often it occurs. So the length of a path is no input.
Severity says what a finding costs, and confidence says how sure we are of it.
"""

from collections.abc import Iterable

from prefixlint.core.findings import Confidence, Severity

from .evidence import Evidence

_SLIGHT, _SOME, _STRONG, _DECISIVE = 1, 2, 3, 4
_WEIGHTS = {
    Evidence.NAME_MATCH: _SLIGHT,
    Evidence.AMBIGUOUS_CALL: _SOME,
    Evidence.MERGED_OBJECTS: _SOME,
    Evidence.UNKNOWN_CALL: _SLIGHT,
    Evidence.UNREAD_CALL: _SOME,
    Evidence.INDIRECT: _STRONG,
    Evidence.LOOKUP_KEY: _DECISIVE,
    Evidence.MAY_NOT_ARRIVE: _DECISIVE,
    Evidence.NAMED_SOURCE: _SLIGHT,
    Evidence.USERS_DATA: _SLIGHT,
    Evidence.MAY_BE_CONSTANT: _DECISIVE,
    Evidence.FALLBACK: _DECISIVE,
    Evidence.SETTLED: _DECISIVE,
    Evidence.RARE_PATH: _DECISIVE,
    Evidence.TOOL_WRITE: _SOME,
    Evidence.UNSEEN_WRITE: _SOME,
    Evidence.UNREAD_WRITE: _STRONG,
    Evidence.NAME_HINT: _STRONG,
    Evidence.PARTIAL_TEMPLATE: _SLIGHT,
    Evidence.NAMED_SINK: _SLIGHT,
    Evidence.NO_HISTORY: _DECISIVE,
    Evidence.ONE_SHOT: _DECISIVE,
    Evidence.NOT_CACHED: _DECISIVE,
    Evidence.NOT_IN_PREFIX: _DECISIVE,
}


def weight_of(evidence: Iterable[Evidence]) -> int:
    return sum(_WEIGHTS[kind] for kind in set(evidence))


def confidence_of(evidence: Iterable[Evidence]) -> Confidence:
    weight = weight_of(evidence)
    return "high" if not weight else "medium" if weight < _DECISIVE else "low"


def reported_as(severity: Severity, confidence: Confidence) -> Severity:
    """A finding of low confidence is a note, whatever it would cost."""
    return "note" if confidence == "low" else severity
