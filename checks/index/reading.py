"""What a walk has read of the project, which is all that its result can depend on."""

from collections import defaultdict
from dataclasses import dataclass, field


@dataclass
class Reading:
    """A walk gets to a file only by its path or by a word in it."""

    opened: set[str] = field(default_factory=set)
    """The files whose outline it may have used."""
    whole: set[str] = field(default_factory=set)
    """The files whose whole text it used, as for a line number."""
    units: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    sought: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The words that it looked for in each file's units."""
    words: set[str] = field(default_factory=set)
    """The words of which it asked only which files hold them."""
    imports: dict[tuple[str, str], str] = field(default_factory=dict)
    """The file that each import meant, by the importer's path and the module's name. Empty for a library."""

    def clear(self) -> None:
        for part in vars(self).values():
            part.clear()
