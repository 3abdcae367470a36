"""Where this prefixlint was installed from, and how to add an extra to it."""

import json
import re
from importlib.util import find_spec
from typing import NamedTuple

from prefixlint.core.errors import UsageError


class Source(NamedTuple):
    url: str
    commit: str | None
    """None for a folder or a wheel."""


def installed_from() -> Source | None:
    """What the installer recorded, without any credentials in the URL."""
    from importlib.metadata import distributions

    records = (found.read_text("direct_url.json") for found in distributions(name="prefixlint"))
    record = json.loads(next(filter(None, records), "{}"))
    if "url" not in record:
        return None
    vcs = record.get("vcs_info", {})
    url = re.sub(r"^(https?://)[^/]*@", r"\1", record["url"])
    return Source(url, vcs["commit_id"] if vcs.get("vcs") == "git" else None)


def require_extra(extra: str, module: str, purpose: str) -> None:
    """Stop with the install command unless the extra's module can be imported."""
    if find_spec(module) is None:
        source = installed_from() or Source("https://HOST/OWNER/prefixlint", "REF")
        url = f"git+{source.url}@{source.commit}" if source.commit else source.url
        raise UsageError(
            f'{purpose} needs the `{extra}` extra. Install it with: pip install "prefixlint[{extra}] @ {url}" '
            "(or give the same argument to `pipx install --force` or `uv tool install`)"
        )
