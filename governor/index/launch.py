"""The surroundings in which a server or hook starts."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from ..files.documents import mapping
from ..floor.survey import HOME_STAND_IN, ROOT_STAND_IN, Probe, Survey

_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_SHORTEST_SECRET = 6


class ProbeFailed(Exception):
    """`cause` is in our own words, and may go into any report.

    `detail` is what a server or a library said. It can hold secrets and URLs, so only `governor index` prints it.
    """

    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(cause)
        self.cause, self.detail = cause, detail


@dataclass
class Launch:
    root: Path
    folder: Path
    variables: dict[str, str]
    timeout: float
    secrets: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, survey: Survey, probe: Probe, timeout: float) -> "Launch":
        variables = {**os.environ, **probe.variables, "CLAUDE_PROJECT_DIR": str(survey.start)}
        if probe.plugin_root:
            variables["CLAUDE_PLUGIN_ROOT"] = str(probe.plugin_root)
        return cls(survey.reader.root, survey.start, variables, timeout)

    def expand(self, text: object) -> str:
        """Fill in `${NAME}` and `${NAME:-default}`. Like the client, leave an unset one as it stands."""
        return _VARIABLE.sub(self._value, str(text))

    def _value(self, match: re.Match[str]) -> str:
        name, default = match.groups()
        if name not in self.variables:
            return match[0] if default is None else default
        if not name.startswith("CLAUDE_"):
            self.secrets.add(self.variables[name])
        return self.variables[name]

    def expand_table(self, table: object) -> Mapping[str, str]:
        expanded = {name: self.expand(value) for name, value in mapping(table).items()}
        self.secrets.update(expanded.values())
        return expanded

    def portable(self, text: str) -> str:
        """Return the text as it would be in any folder and on any system."""
        for folder, stand_in in ((self.root, ROOT_STAND_IN), (Path.home(), HOME_STAND_IN)):
            if folder.parent != folder:
                text = re.sub(rf"(?<![\w.-]){re.escape(str(folder))}(?![\w-])", stand_in, text)
        return text.replace("\r\n", "\n")

    def failure(self, cause: str, detail: str = "") -> ProbeFailed:
        """A server's own error may quote what we passed to it. Hide what we know of, even on the user's terminal."""
        for secret in sorted(self.secrets, key=len, reverse=True):
            if len(secret) >= _SHORTEST_SECRET:
                detail = detail.replace(secret, "***")
        return ProbeFailed(cause, " ".join(detail.split())[:500])


def shown_url(url: str) -> str:
    """Leave out the password and the query."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return "a malformed URL"
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()
