"""A small chart of the floor's history for the job summary."""

from collections.abc import Iterator
from pathlib import Path

from prefixlint.cli.action.base import deepen
from prefixlint.core.errors import UsageError
from prefixlint.core.formats.markdown import text
from prefixlint.governor.floor.measure import DEFAULT_CLIENT
from prefixlint.governor.history.chart import chart, headline
from prefixlint.governor.history.timeline import measure_history

_COMMITS = 100
_HEIGHT = 4


def chart_paragraphs(root: Path, start: Path) -> Iterator[str]:
    """The chart decides nothing, so a history that cannot be had gives none."""
    deepen(root, _COMMITS)
    try:
        timeline = measure_history(root, start, DEFAULT_CLIENT, "HEAD", _COMMITS)
    except UsageError:
        return
    if len(timeline.points) > 1 and timeline.moves:
        yield text(f"The floor went {headline(timeline)}.") + " `prefixlint governor history` lists those commits."
        yield "\n".join(["```text", *chart(timeline, _HEIGHT), "```"])
