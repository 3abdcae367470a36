"""Whether a session belongs to this project, going by the folder in which it ran."""

import os
from enum import Enum
from functools import cached_property
from pathlib import Path

from prefixlint.core.git import ask_git
from prefixlint.core.transcripts import Project

from . import clock
from .ledger import Ledger, storable
from .repository import worktrees

_WORKTREE = "worktree "


class Claim(Enum):
    OURS = "ours"
    POSSIBLY_OURS = "possibly ours"
    """Its uses count, because they can only keep an item awake. Its days do not count as idle days."""
    OTHER = "other"


class Attribution:
    """git forgets a worktree once it is removed, but the sessions that ran there are still in the clients' logs."""

    def __init__(self, ledger: Ledger, root: Path) -> None:
        self.project = Project(root)
        present = worktrees(self.project.root)
        with ledger.transaction():
            for folder in present:
                ledger.set_mark(_WORKTREE + str(folder), clock.today())
            self._known = {name.removeprefix(_WORKTREE) for name in ledger.marks() if name.startswith(_WORKTREE)}
            others = ledger.db.execute("SELECT DISTINCT project FROM sessions WHERE project != ?", (ledger.project,))
            self._other_projects = {project for (project,) in others}
        self._claims: dict[tuple[str, bool], Claim] = {}

    def claim(self, cwd: str, *, in_git: bool = True) -> Claim:
        """`in_git` is false if the log names no git branch for the folder."""
        if (cwd, in_git) not in self._claims:
            self._claims[cwd, in_git] = Claim.OURS if cwd in self.project else self._outside(cwd, in_git)
        return self._claims[cwd, in_git]

    def _outside(self, cwd: str, in_git: bool) -> Claim:
        if not os.path.isabs(cwd) or "\0" in cwd:
            return Claim.OTHER
        start = Path(os.path.realpath(cwd))
        # A repository above ours, such as one of dotfiles, holds our worktrees too and so proves nothing.
        folders = [folder for folder in (start, *start.parents) if not self.project.root.is_relative_to(folder)]
        for folder in folders:
            if os.path.exists(folder / ".git") or storable(str(folder)) in self._other_projects:
                return Claim.OTHER
            if storable(str(folder)) in self._known:
                return Claim.OURS
        if os.path.exists(start):
            return Claim.OTHER
        # It may have been added and removed between two syncs. `git worktree add` names a branch after the folder.
        was_checkout = in_git or any(folder.name in self._branches for folder in folders)
        return Claim.POSSIBLY_OURS if was_checkout else Claim.OTHER

    @cached_property
    def _branches(self) -> set[str]:
        return set(
            (ask_git(self.project.root, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads") or "").split()
        )
