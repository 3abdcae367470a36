"""Where this prefixlint came from, so that hooks and workflows can name the same one."""

import re
from typing import NamedTuple

from prefixlint.core.installation import installed_from

_GITHUB = re.compile(r"(?:\w+://)?(?:[^@/]+@)?github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?")


class Origin(NamedTuple):
    url: str
    rev: str

    @property
    def action(self) -> str | None:
        match = _GITHUB.fullmatch(self.url)
        return match and f"{match[1]}@{self.rev}"


def installed_origin() -> Origin | None:
    """What the installer recorded of a git URL. A wheel or a folder leaves nothing that a team could share."""
    source = installed_from()
    return Origin(source.url, source.commit) if source and source.commit else None
