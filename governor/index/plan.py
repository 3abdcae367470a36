"""What an index run would measure, and measuring it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from prefixlint.core.errors import UsageError, unknown_name
from prefixlint.core.installation import require_extra

from ..files.documents import mapping
from ..floor.hooks import command_line
from ..floor.measure import Floor, is_missing, measure_through, open_reader, read_lock
from ..floor.servers import is_remote
from ..floor.survey import Probe, Source
from ..lock import LOCK_PATH, Entry, Lock, personal_lock_path
from ..settings import Settings
from .launch import Launch, ProbeFailed, shown_url


class Result(NamedTuple):
    probe: Probe
    entries: Mapping[str, Entry]
    """By key in the probe's table. Empty when it failed."""
    failure: str = ""

    @property
    def is_excused(self) -> bool:
        """Not everyone installs each plugin, and CI installs none. Its entry then stands."""
        return (
            bool(self.failure) and self.probe.table == "plugins" and not (is_missing(self.probe) or self.probe.is_stale)
        )


@dataclass(frozen=True)
class Plan:
    """The work for one lock file."""

    path: Path
    lock: Lock
    floor: Floor
    probes: list[Probe]
    manifests: list[Source]
    """Local ones, which need no consent."""
    is_whole: bool

    def actions(self) -> Iterator[str]:
        """Say what would be started or fetched, as the settings spell it and without variables' values."""
        for probe in self.probes:
            config = probe.config
            if probe.table == "manifests" or (probe.table == "servers" and is_remote(config)):
                yield f"{probe.id}: connect to {shown_url(config['url'])}"
            elif probe.table != "plugins":
                names = [*self.floor.survey.settings.declared_variables, *mapping(config.get("env"))]
                yield f"{probe.id}: run {command_line(config)}" + (f" (with {', '.join(names)} set)" if names else "")

    def measure(self, probe: Probe, timeout: float) -> Result:
        try:
            return Result(probe, _entries(probe, Launch.of(self.floor.survey, probe, timeout)))
        except ProbeFailed as failure:
            return Result(probe, {}, str(failure))


def with_token(plans: list[Plan], variable: str) -> list[Plan]:
    """For a server at which the client signs in, so that its committed settings need hold no header."""
    probes = [probe for plan in plans for probe in plan.probes]
    if len(probes) != 1 or probes[0].table != "servers" or not is_remote(probes[0].config):
        raise UsageError("--token-from needs the id of one HTTP server, so that no other is sent the token")
    if not os.environ.get(variable):
        raise UsageError("--token-from takes the name of an environment variable, and that one is not set")
    headers = {**mapping(probes[0].config.get("headers")), "Authorization": f"Bearer ${{{variable}}}"}
    probe = replace(probes[0], config={**probes[0].config, "headers": headers})
    return [replace(plan, probes=[probe]) if plan.probes else plan for plan in plans]


def make_plans(root: Path, settings: Settings, start: Path, ids: Sequence[str], personal: bool) -> list[Plan]:
    plans = [_plan(root, settings, start, ids, None)]
    if personal:
        plans.append(_plan(root, settings, start, ids, plans[0]))
    known = [name for plan in plans for source in plan.floor.sources for name in _names(source)]
    for pattern in ids:
        if not _matches(known, [pattern]):
            raise UsageError(unknown_name("server, hook, plugin or manifest", pattern, known))
    return plans


def _plan(root: Path, settings: Settings, start: Path, ids: Sequence[str], shared: Plan | None) -> Plan:
    reader = open_reader(root, personal=shared is not None)
    path = personal_lock_path(root) if shared else root / LOCK_PATH
    floor = measure_through(reader, settings, start, installed_plugins=True)
    done = {(probe.key, probe.settings) for probe in shared.floor.probes} if shared else set()
    probes: dict[object, Probe] = {}
    # A sleeping item is not started unless it is asked for.
    for source in floor.sources if ids else floor.awake:
        for probe in source.probes:
            is_wanted = not ids or _matches([source.item.id, probe.id], ids)
            # The servers and hooks of a plugin that is not installed are known by name only.
            if is_wanted and (probe.config or probe.table == "plugins") and (probe.key, probe.settings) not in done:
                probes.setdefault(probe.settings if probe.table == "manifests" else (probe.table, probe.key), probe)
    local = [s for s in floor.sources if s.manifest and not shared and (not ids or _matches([s.item.id], ids))]
    return Plan(path, read_lock(reader, path), floor, list(probes.values()), local, is_whole=not ids)


def _names(source: Source) -> list[str]:
    return (
        [source.item.id, *(probe.id for probe in source.probes)] if source.probes or source.manifest else _bare(source)
    )


def _bare(source: Source) -> list[str]:
    """A plugin with neither server nor hook needs no index, and naming it is no mistake."""
    return [source.item.id] if source.item.kind == "plugin" else []


def _matches(names: Sequence[str], patterns: Sequence[str]) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for name in names for pattern in patterns)


def _entries(probe: Probe, launch: Launch) -> Mapping[str, Entry]:
    # Imported here, as the SDK and the HTTP client take a second to load.
    if probe.table == "servers":
        require_extra("mcp", "mcp", "measuring an MCP server")
        from .servers import measure_server

        return {probe.key: measure_server(probe, launch)}
    if probe.table == "hooks":
        from .hooks import measure_hook

        return {probe.key: measure_hook(probe, launch)}
    if probe.table == "manifests":
        from .manifests import fetch_manifests

        return fetch_manifests(probe, launch)
    if probe.fresh is None:
        raise ProbeFailed(f"not installed here; run `claude plugin install {probe.id.removeprefix('plugin:')}` first")
    return {probe.key: probe.fresh}
