"""What lowers the floor for a dormant item. Sleep edits only Claude Code's settings, and not for every kind of item."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from prefixlint.core.terminal import plural

from ..dormancy.assess import Standing
from ..enforcement.switches import obstacle
from ..floor.measure import DEFAULT_CLIENT, Floor
from ..items import Item
from ..settings import SETTINGS_PATH
from .wording import some

_MAX_NAMED = 3


class Remedies(NamedTuple):
    command: str
    by_command: list[Item]
    by_hand: list[Item]


def remedies(floor: Floor, items: Iterable[Item]) -> Remedies:
    team = not floor.survey.reader.personal
    found = Remedies("prefixlint governor apply" + (" --team" if team else ""), [], [])
    for item in items:
        can_sleep = floor.client.name == DEFAULT_CLIENT and not obstacle(item, team)
        (found.by_command if can_sleep else found.by_hand).append(item)
    return found


def describe_dormant(items: list[Item], standings: Mapping[str, Standing]) -> str:
    named = (f"{item.id} (idle {plural(standings[item.id].idle_days or 0, 'day')})" for item in items)
    return f"Dormant: {some(named, _MAX_NAMED)}"


def saving_of(floor: Floor, items: list[Item]) -> str:
    saving = floor.tokens - floor.tokens_without([item.id for item in items])
    effect = f"saves {plural(saving, 'token')}" if saving > 0 else "makes room in the skill listing"
    return f"Removing {'it' if len(items) == 1 else 'them'} {effect}"


def dormant_help(floor: Floor, dormant: list[Item]) -> str:
    command, by_command, by_hand = remedies(floor, dormant)
    steps = []
    if by_command:
        saving = floor.tokens - floor.tokens_without([item.id for item in by_command])
        commit = "" if floor.survey.reader.personal else " and commit the result"
        steps.append(f"run `{command}`{commit}" + (f", which saves {saving:,} of these tokens" if by_hand else ""))
    if by_hand and floor.client.name == DEFAULT_CLIENT:
        places = some(dict.fromkeys(item.path for item in by_hand), _MAX_NAMED)
        steps.append(f"edit {places} by hand, as `{command}` cannot put that kind of item to sleep")
    elif by_hand:
        others = ", and likewise for the others" if by_hand[1:] else ""
        steps.append(f"to switch {by_hand[0].id} off, {floor.client.switch(by_hand[0])}{others}")
    return "; ".join([*steps, f'to keep an item, add its id to "pinned" in {SETTINGS_PATH}'])


def still_sent(floors: Iterable[Floor], ids: Collection[str]) -> Iterator[tuple[Floor, list[Item]]]:
    """Yield each client other than Claude Code that sends some of these items, with those items."""
    for floor in floors if ids else ():
        items = [item for item in floor.items if item.id in ids and item.tokens and not item.asleep]
        if items and floor.client.name != DEFAULT_CLIENT:
            yield floor, items


def still_sent_lines(floors: Iterable[Floor], ids: Collection[str]) -> Iterator[str]:
    for floor, items in still_sent(floors, ids):
        names, which = some((item.id for item in items), _MAX_NAMED), "it" if len(items) == 1 else items[0].id
        yield (
            f"{floor.client.title} still sends {names}, so nothing is saved for that client. "
            f"To switch {which} off, {floor.client.switch(items[0])}."
        )
