"""The starter workflow."""

import re
from collections.abc import Iterator
from pathlib import Path

from prefixlint.cli.init.origin import Origin
from prefixlint.core.files import replace_file

PLACEHOLDER = "OWNER/prefixlint@REF"
_USE_OF_PLACEHOLDER = re.compile(rb"(uses:[ \t]*[\"']?)" + PLACEHOLDER.encode() + rb"(?![\w./-])")
_TEXT = """\
name: prefixlint

on: pull_request

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  prefixlint:
    name: prefixlint
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7 # zizmor: ignore[unpinned-uses] a starter file; pin it by your own policy
        with:
          fetch-depth: 2 # the merge commit and the base
          persist-credentials: false
      - uses: OWNER/prefixlint@REF # zizmor: ignore[unpinned-uses] a starter file; pin it by your own policy
"""


def text(origin: Origin | None) -> str:
    return _TEXT.replace(PLACEHOLDER, (origin and origin.action) or PLACEHOLDER)


def path_in(root: Path) -> str:
    """A workflow that already runs us, else a new one."""
    for path in sorted(root.glob(".github/workflows/*.y*ml")):
        if path.is_file() and any(sign in path.read_bytes() for sign in (b"/prefixlint@", b"prefixlint check")):
            return path.relative_to(root).as_posix()
    return ".github/workflows/prefixlint.yml"


def fill_placeholder(path: Path, origin: Origin) -> bool:
    """Return whether the workflow was changed. Only the placeholder is replaced, so the user's edits stay."""
    action, old = origin.action, _content(path)
    new = _USE_OF_PLACEHOLDER.sub(lambda use: use[1] + action.encode(), old) if action else old
    if new != old:
        replace_file(path, new)
    return new != old


def remaining_steps(root: Path, name: str, requested: Origin | None) -> Iterator[str]:
    """What the user must still do to the workflow, whichever run wrote it. `requested` is what `--repo` named."""
    content = _content(root / name)
    if requested and not requested.action:
        yield f"--repo was not applied to {name}, because an action must be on github.com."
    elif requested and not re.search(re.escape(f"{requested.action}".encode()) + rb"(?![\w./-])", content):
        yield f"--repo was not applied to {name}. To use it, make the prefixlint step `uses: {requested.action}`."
    if _USE_OF_PLACEHOLDER.search(content):
        yield (
            f"Replace {PLACEHOLDER} in {name} with prefixlint's GitHub repository and a tag or commit, "
            "or run `prefixlint init --repo GITHUB_URL --rev REV`."
        )


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
