"""The best advice in a few sentences, for a finding."""

from collections.abc import Collection, Mapping

from ..floor.measure import DEFAULT_CLIENT, Floor, Meter
from .adviser import Adviser
from .edits import Advice

_COUNT = 3


def best_advice(meter: Meter, floor: Floor, new_lines: Mapping[str, Collection[int]]) -> list[str]:
    """Return sentences, or nothing if there is no advice. Edits to `new_lines`, which a change wrote, come first."""
    if meter.reader.personal:
        return []
    client = floor.client.name
    adviser = Adviser(meter, floor.survey.start, [client])

    def is_new(piece: Advice) -> bool:
        return piece.path in new_lines and adviser.is_mostly_within(piece, new_lines[piece.path])

    new, old = adviser.best(_COUNT, is_new), adviser.best(_COUNT, lambda piece: not is_new(piece))
    about_old = "In older text, the edits that save most" if new_lines else "The edits that save most"
    groups = {"To keep the new text but load less of it": new, about_old: old}
    sentences = [f"{lead}: {_listed(pieces)}" for lead, pieces in groups.items() if pieces]
    command = "prefixlint governor advise" + ("" if client == DEFAULT_CLIENT else f" --client {client}")
    return [*sentences, f"`{command}` explains these edits"] if sentences else []


def _listed(pieces: list[Advice]) -> str:
    return "; ".join(f"{piece.action} (saves {piece.saving:,})" for piece in pieces)
