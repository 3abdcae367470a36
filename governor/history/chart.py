"""The floor's history as text: a chart, and the commits that moved it most."""

from collections.abc import Iterator

from prefixlint.core.terminal import plural

from .timeline import Point, Timeline

BLOCKS = " ▁▂▃▄▅▆▇█"
ASCII_BLOCKS = " ...:::##"
_WIDTH = 64
_MOVES = 10


def headline(timeline: Timeline) -> str:
    first, last = timeline.points[0], timeline.points[-1]
    change = f"from {first.before.tokens:,} to {'' if last.after.complete else 'at least '}{last.after.tokens:,} tokens"
    return f"{change} over {plural(len(timeline.points), 'commit')}, {len(timeline.moves):,} of which moved it"


def chart(timeline: Timeline, height: int, blocks: str = BLOCKS) -> Iterator[str]:
    """Yield the rows of a bar chart that starts at zero. A column is one or more commits, and shows the last."""
    values = [point.after.tokens for point in timeline.points]
    width = _WIDTH if len(values) > _WIDTH else len(values) * min(_WIDTH // len(values), 8)
    columns = [values[((column + 1) * len(values) - 1) // width] for column in range(width)]
    top = max(*columns, 1)
    eighths = [-(-8 * height * value // top) for value in columns]
    margin = len(f"{top:,}")
    for row in reversed(range(height)):
        label = f"{max(columns):,}" if row == height - 1 else "0" if row == 0 else ""
        bars = "".join(blocks[min(max(value - 8 * row, 0), 8)] for value in eighths)
        yield f"{label:>{margin}} |{bars}".rstrip()
    first, last = (timeline.points[index].commit.date for index in (0, -1))
    yield f"{'':{margin}}  {first} {last:>{max(width - len(first) - 1, 0)}}"


def largest_moves(timeline: Timeline, count: int | None = _MOVES) -> list[Point]:
    """Newest first."""
    largest = {point.commit.id for point in sorted(timeline.moves, key=lambda point: -abs(point.delta))[:count]}
    return [point for point in reversed(timeline.moves) if point.commit.id in largest]


def move_lines(timeline: Timeline, everything: bool) -> Iterator[str]:
    shown = largest_moves(timeline, None if everything else _MOVES)
    for point in shown:
        commit, changes = point.commit, [f"{item_id} {delta:+,}" for item_id, delta in point.changes.items()]
        listed = changes if everything else changes[:3]
        more = f" and {len(changes) - len(listed):,} more" if len(listed) < len(changes) else ""
        yield f"{point.delta:>+8,}  {commit.date}  {commit.id[:9]}  {commit.subject[:70]}"
        yield f"{'':10}{', '.join(listed) or 'client settings'}{more}"
    if hidden := len(timeline.moves) - len(shown):
        yield f"--all lists {plural(hidden, 'smaller change')} too."
