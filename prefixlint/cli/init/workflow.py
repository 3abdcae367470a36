"""The starter workflow."""

from pathlib import Path

from prefixlint.cli.init.origin import Origin

PLACEHOLDER = "OWNER/prefixlint@REF"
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
