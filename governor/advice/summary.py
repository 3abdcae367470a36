"""The best advice in one sentence, for a finding."""

from ..floor.measure import DEFAULT_CLIENT, Floor, Meter
from .adviser import Adviser

_COUNT = 3


def best_advice(meter: Meter, floor: Floor) -> str:
    """Return nothing if there is no advice."""
    client = floor.client.name
    pieces = [] if meter.reader.personal else Adviser(meter, floor.survey.start, [client]).best(_COUNT)
    command = "prefixlint governor advise" + ("" if client == DEFAULT_CLIENT else f" --client {client}")
    listed = "; ".join(f"{piece.action} (saves {piece.saving:,})" for piece in pieces)
    return listed and f"The edits that save most: {listed}. `{command}` explains them"
