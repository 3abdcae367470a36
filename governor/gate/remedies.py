"""What lowers the floor for a dormant item. `apply` cannot put every kind to sleep."""

from collections.abc import Iterable
from typing import NamedTuple

from ..enforcement.switches import obstacle
from ..floor.measure import Floor
from ..items import Item


class Remedies(NamedTuple):
    command: str
    by_command: list[Item]
    by_hand: list[Item]


def remedies(floor: Floor, items: Iterable[Item]) -> Remedies:
    team = not floor.survey.reader.personal
    found = Remedies("prefixlint governor apply" + (" --team" if team else ""), [], [])
    for item in items:
        (found.by_hand if obstacle(item, team) else found.by_command).append(item)
    return found
