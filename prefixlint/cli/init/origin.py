"""Where this prefixlint came from, so that hooks and workflows can name the same one."""

import json
import re
from importlib.metadata import distributions
from typing import NamedTuple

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
    record = next((found.read_text("direct_url.json") for found in distributions(name="prefixlint")), None)
    source = json.loads(record or "{}")
    if source.get("vcs_info", {}).get("vcs") != "git":
        return None
    without_credentials = re.sub(r"^(https?://)[^/]*@", r"\1", source["url"])
    return Origin(without_credentials, source["vcs_info"]["commit_id"])
