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
from ..floor.claude.hooks import command_line
from ..floor.claude.servers import is_remote
from ..floor.clients import CLIENTS
from ..floor.measure import Floor, Meter, open_reader
from ..floor.offer import Offer, server_entry
from ..floor.survey import Probe, Source
from ..floor.table import take_inventory
from ..lock import LOCK_PATH, Entry, Lock, digest, personal_lock_path
from ..settings import Settings
from .launch import Launch, ProbeFailed, shown_url
from .salvage import stored_lock


class Result(NamedTuple):
    probe: Probe
    entries: Mapping[str, Entry]
    """By key in the probe's table. Empty when it failed."""
    failure: str = ""
    detail: str = ""
    """What the server or a library said. It can hold secrets, so it stays out of reports."""

    @property
    def is_excused(self) -> bool:
        """Not everyone installs each plugin, and CI installs none. Its entry then stands."""
        return bool(self.failure) and self.probe.table == "plugins" and not self.probe.needs_index


@dataclass(frozen=True)
class Plan:
    """The work for one lock file."""

    path: Path
    lock: Lock | None
    """None if the file exists and nothing in it can be read."""
    floors: list[Floor]
    """Every client's, at the start folder. Claude Code's comes first."""
    jobs: list[list[Probe]]
    """The probes of each thing to start or fetch. A server has one for each client that declares it."""
    manifests: list[Source]
    """Local ones, which need no consent."""
    is_whole: bool

    @property
    def floor(self) -> Floor:
        return self.floors[0]

    def actions(self) -> Iterator[str]:
        """Say what would be started or fetched, as the settings spell it and without variables' values."""
        for probe, *_ in self.jobs:
            config = probe.config
            if probe.table in ("manifests", "documents") or (probe.is_server and is_remote(config)):
                yield f"{probe.id}: connect to {shown_url(config['url'])}"
            elif probe.table != "plugins":
                names = [*probe.variables, *mapping(config.get("env"))]
                yield f"{probe.id}: run {command_line(config)}" + (f" (with {', '.join(names)} set)" if names else "")

    def measure(self, job: list[Probe], timeout: float) -> list[Result]:
        launch = Launch.of(self.floor.survey, job[0], timeout)
        try:
            if not job[0].is_server:
                return [Result(job[0], _entries(job[0], launch))]
            require_extra("mcp", "mcp", "measuring an MCP server")
            # Imported here, as the SDK takes a second to load.
            from .servers import ask_server

            offer = ask_server(job[0].config, launch)
        except ProbeFailed as failure:
            return [Result(probe, {}, failure.cause, failure.detail) for probe in job]
        return [Result(probe, {probe.key: _as_sent(probe, offer)}) for probe in job]


def with_token(plans: list[Plan], variable: str) -> list[Plan]:
    """For a server at which the client signs in, so that its committed settings need hold no header."""
    jobs = [job for plan in plans for job in plan.jobs]
    if len(jobs) != 1 or not jobs[0][0].is_server or not is_remote(jobs[0][0].config):
        raise UsageError("--token-from needs the id of one HTTP server, so that the token goes to that server only")
    if not os.environ.get(variable):
        raise UsageError("--token-from takes the name of an environment variable, and that one is not set")
    first, *others = jobs[0]
    headers = {**mapping(first.config.get("headers")), "Authorization": f"Bearer ${{{variable}}}"}
    job = [replace(first, config={**first.config, "headers": headers}), *others]
    return [replace(plan, jobs=[job]) if plan.jobs else plan for plan in plans]


def make_plans(root: Path, settings: Settings, start: Path, ids: Sequence[str], personal: bool) -> list[Plan]:
    plans = [_plan(root, settings, start, ids, None)]
    if personal:
        plans.append(_plan(root, settings, start, ids, plans[0]))
    known = [name for plan in plans for floor in plan.floors for source in floor.sources for name in _names(source)]
    for pattern in ids:
        if not _matches(known, [pattern]):
            raise UsageError(unknown_name("server, hook, plugin or manifest", pattern, known))
    return plans


def _plan(root: Path, settings: Settings, start: Path, ids: Sequence[str], shared: Plan | None) -> Plan:
    reader = open_reader(root, personal=shared is not None)
    path = personal_lock_path(root) if shared else root / LOCK_PATH
    meter, gated = Meter(reader, settings, installed_plugins=True), take_inventory(reader, settings, start).gated
    floors = [meter.floor(start, client) for client in CLIENTS]
    done = {(probe.key, probe.settings) for floor in shared.floors for probe in floor.probes} if shared else set()
    jobs: dict[object, dict[str, Probe]] = {}
    for floor in sorted(floors, key=lambda floor: floor.client.name not in gated):
        # A sleeping item is not started unless it is asked for, and nor is one that only an ungated client has.
        for source in floor.sources if ids else floor.awake:
            for probe in source.probes:
                is_gated = floor.client.name in gated or _job(probe) in jobs
                is_wanted = _matches([source.item.id, probe.id], ids) if ids else is_gated
                # The servers and hooks of a plugin that is not installed are known by name only.
                if is_wanted and (probe.config or probe.table == "plugins") and (probe.key, probe.settings) not in done:
                    jobs.setdefault(_job(probe), {}).setdefault(probe.key if probe.is_server else "", probe)
    local = [s for s in floors[0].sources if s.manifest and not shared and (not ids or _matches([s.item.id], ids))]
    return Plan(path, stored_lock(reader, path), floors, [list(job.values()) for job in jobs.values()], local, not ids)


def _job(probe: Probe) -> object:
    """Probes with the same value here are served by one start or one download."""
    if probe.is_server:
        launched = (probe.config.get(key) or None for key in ("command", "args", "env", "url", "headers", "cwd"))
        return probe.id, digest(list(launched))
    return probe.settings if probe.table == "manifests" else (probe.table, probe.key)


def _as_sent(probe: Probe, offer: Offer) -> Entry:
    render = CLIENTS[probe.client].render_server
    assert render is not None  # a client without one declares no server
    return server_entry(render(probe, offer), offer.resources, probe.settings)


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
    if probe.table == "hooks":
        from .hooks import measure_hook

        return {probe.key: measure_hook(probe, launch)}
    if probe.table == "manifests":
        from .manifests import fetch_manifests

        return fetch_manifests(probe, launch)
    if probe.table == "documents":
        from .manifests import fetch_document

        return {probe.key: fetch_document(probe, launch)}
    if probe.fresh is None:
        raise ProbeFailed(f"not installed here; run `claude plugin install {probe.id.removeprefix('plugin:')}` first")
    return {probe.key: probe.fresh}
