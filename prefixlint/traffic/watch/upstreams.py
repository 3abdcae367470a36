"""Which base-URL variables to point at the proxy, and where each of them led."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from prefixlint.core.errors import UsageError

# For each provider: its own URL, and the variables that clients read. Its own SDK reads the first.
_PROVIDERS: list[tuple[str | None, tuple[str, ...]]] = [
    ("https://api.anthropic.com", ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE", "ANTHROPIC_API_URL")),
    ("https://api.openai.com/v1", ("OPENAI_BASE_URL", "OPENAI_API_BASE")),
    ("https://generativelanguage.googleapis.com", ("GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE")),
    (None, ("AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE", "OPENROUTER_API_BASE", "OPENROUTER_BASE_URL")),
]
_NEVER_LOADED = (".example", ".sample", ".template", ".dist")
_DOTENV_LINE = re.compile(r"""^\s*(?:export\s+)?(\w+)\s*=[ \t]*["']?([^\s"'#]+)""", re.MULTILINE)


class Upstream(NamedTuple):
    variable: str
    url: str
    is_default: bool = False

    @property
    def origin(self) -> str:
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"

    def by_way_of(self, port: int) -> str:
        """The same URL with the proxy as its host, so that a client builds each path exactly as it would have."""
        parts = urlsplit(self.url)
        user, at, _ = parts.netloc.rpartition("@")
        return parts._replace(scheme="http", netloc=f"{user}{at}127.0.0.1:{port}").geturl()

    def target(self, path: str) -> str:
        # The AI SDK expects `/v1` to be part of this variable, and Anthropic's own SDK adds it.
        lacks_version = self.is_default and self.variable == "ANTHROPIC_BASE_URL" and path.startswith("/messages")
        return f"/v1{path}" if lacks_version else path


def choose_upstreams(environment: Mapping[str, str]) -> list[Upstream]:
    """Each variable that is set, or else the provider's own URL.

    Where one of a provider's variables is set, the others are left unset. A library that reads several might otherwise
    prefer ours, and send to the provider what was meant for the user's gateway.
    """
    upstreams = []
    for default, variables in _PROVIDERS:
        named = [Upstream(name, environment[name].strip()) for name in variables if environment.get(name, "").strip()]
        upstreams += named or ([Upstream(variables[0], default, is_default=True)] if default else [])
    for upstream in upstreams:
        try:
            parts = urlsplit(upstream.url)
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_valid = False
        if not is_valid:  # the value may hold a password, so it is not shown
            raise UsageError(f"{upstream.variable} is not an http or https URL")
    return upstreams


def refuse_hidden_gateways(upstreams: list[Upstream], folder: Path, command: Iterable[str] = ()) -> None:
    """A `.env` loader leaves our variable in place, so a call meant for its gateway would go to the provider."""
    settings = list(_dotenv_settings(folder, command))
    for upstream in (upstream for upstream in upstreams if upstream.is_default):
        names = next(variables for _, variables in _PROVIDERS if upstream.variable in variables)
        for file, name, value in settings:
            if name in names and not f"{value}/".startswith(f"{upstream.origin}/"):
                raise UsageError(f"{file} sets {name}: export the URL that the program should use, and run this again")


def _dotenv_settings(folder: Path, command: Iterable[str]) -> Iterator[tuple[Path, str, str]]:
    """Loaders look upward from the working folder or from the script, or in a package that the command starts."""
    named = [path for word in command if os.path.exists(path := folder / word.rpartition("=")[2])]
    folders = {each for path in (folder, *named) for each in (path, *path.parents)}
    patterns = [f"{glob.escape(str(each))}/.env*" for each in folders]
    patterns += [f"{glob.escape(str(folder))}/{below}/.env*" for below in ("*", "*/*")]
    for file in sorted({*named, *(Path(found) for pattern in patterns for found in glob.glob(pattern))}):
        if "env" in file.name.split(".") and file.suffix not in _NEVER_LOADED:
            with suppress(OSError):
                text = file.read_text("utf-8-sig", "replace") if file.is_file() else ""
                yield from ((file, name, value) for name, value in _DOTENV_LINE.findall(text))
