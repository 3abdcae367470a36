"""Hold each package to a budget."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from prefixlint.core.errors import UsageError
from prefixlint.core.findings import FileError, Finding, Report
from prefixlint.core.terminal import plural
from prefixlint.core.tokens import TOKENIZER

from ..files.git import CommitTree
from ..files.reader import Reader, is_shared
from ..floor.measure import DEFAULT_CLIENT, Floor
from ..floor.survey import Probe
from ..gate.refs import Base
from ..lock import LOCK_PATH
from ..rule_help import RULES
from .installing import Installer
from .packages import NothingToMeasure, Package, find_packages

_INDEX_HELP = (
    "enable the plugin in this repository's .claude/settings.json, run `prefixlint governor index` and commit "
    f"{LOCK_PATH}. For a server you can instead save its tools/list reply and check that file"
)


class Cost(NamedTuple):
    tokens: int
    """With Claude Code's defaults, which send only the names of MCP tools until one is needed."""
    whole_tokens: int
    """With every tool's schema. Users pay this if tool search is off, and in clients that have none."""


@dataclass(frozen=True)
class Measured:
    package: Package
    path: str
    cost: Cost
    parts: dict[str, Cost]
    """Largest first."""
    unknown: list[Probe]
    """Servers, hooks and plugins that are not in the index, or have changed since."""
    errors: list[FileError]
    remarks: list[FileError]
    before: Cost | None = None
    """At the base, if there is one."""

    @property
    def complete(self) -> bool:
        return not self.unknown and not self.errors

    def as_json(self) -> dict[str, Any]:
        package = {"id": self.package.id, "kind": self.package.kind, "name": self.package.name, "path": self.path}
        parts = [{"id": part, **cost._asdict()} for part, cost in self.parts.items()]
        before = self.before and self.before._asdict()
        return {**package, **self.cost._asdict(), "measured": self.complete, "parts": parts, "before": before}


@dataclass(frozen=True)
class PackageCheck:
    root: Path
    budget: int
    packages: list[Measured]
    together: Cost
    errors: list[FileError]
    exact: bool
    dry_run: bool

    def report(self) -> Report:
        floor = {**self.together._asdict(), "complete": all(each.complete for each in self.packages)}
        extra = {
            "budget": self.budget,
            "floor": {**floor, "tokenizer": TOKENIZER if self.exact else "estimate"},
            "items": [each.as_json() for each in self.packages],
            "dry_run": self.dry_run,
            "remarks": [{"path": r.path, "message": r.message} for each in self.packages for r in each.remarks],
        }
        findings = [finding for each in self.packages for finding in self._findings(each)]
        errors = list(dict.fromkeys([*self.errors, *(error for each in self.packages for error in each.errors)]))
        summary = f"Measured {plural(len(self.packages), 'package')} against a budget of {self.budget:,} tokens each."
        summary += "" if self.exact else " Counts are estimates, because the tokenizer could not be loaded."
        summary += " Dry run: nothing fails." if self.dry_run else ""
        return Report(self.root, findings, errors, {"items": len(self.packages)}, extra, RULES, summary)

    def _findings(self, measured: Measured) -> Iterator[Finding]:
        name, (tokens, whole), path = measured.package.id, measured.cost, measured.path
        if (cost := max(tokens, whole)) > self.budget:
            loaded = (
                f" with every tool's schema loaded ({tokens:,} if the client loads schemas on demand)"
                if whole > tokens
                else ""
            )
            excess = f"{cost - self.budget:,} over the budget of {self.budget:,}"
            message = f"{name} costs its users {cost:,} tokens{loaded}, {excess}"
            largest = ", ".join(f"{part} ({each.whole_tokens:,})" for part, each in list(measured.parts.items())[:3])
            message += f". The largest parts are {largest}" if len(measured.parts) > 1 else ""
            remedy = "shorten the largest descriptions and schemas, or raise --budget"
            yield Finding("floor-over-budget", "error", message, remedy, path, identity=name)
        for probe in measured.unknown:
            if probe.table == "plugins":
                message = f"the files of {name} are not in this repository, so it is not measured"
                remedy = (
                    "check the plugin's source in the marketplace, or run this check in the plugin's own repository"
                )
                yield Finding("unmeasured", "warning", message, remedy, path, identity=name)
            elif probe.is_missing:
                message = f"{probe.id} has never been indexed, so the cost of {name} is a lower bound"
                yield Finding("not-indexed", "note", message, _INDEX_HELP, path, identity=probe.id)
            else:
                message = f"the settings of {probe.id} have changed since it was indexed, so its count may be wrong"
                yield Finding("unmeasured", "warning", message, _INDEX_HELP, path, identity=probe.id)


def check_packages(
    reader: Reader, paths: Sequence[Path], budget: int, *, client: str | None, base: Base | None, dry_run: bool
) -> PackageCheck:
    """Reads files only. `paths` are real paths inside the reader's root."""
    if not all(is_shared(path, reader.root, reader.ignored) for path in paths):  # such as a build's output
        reader = replace(reader, ignored=frozenset())
    installer = Installer(reader, client or DEFAULT_CLIENT)
    packages = _distinct([package for path in paths for package in find_packages(reader, path)])
    if installer.client != DEFAULT_CLIENT and any(package.kind != "skill" for package in packages):
        raise UsageError("with PATH, --client applies to skills only; plugins and servers are measured for Claude Code")
    measured = [_measure(installer, package) for package in packages]
    if base is not None:
        before = _costs_at(base, installer, paths)
        measured = [replace(each, before=before.get(each.package.id, Cost(0, 0))) for each in measured]
    floor = installer.floor(packages)
    together = Cost(floor.tokens, installer.floor(packages, whole=True).tokens)
    return PackageCheck(reader.root, budget, measured, together, list(reader.errors), floor.exact, dry_run)


def _distinct(packages: list[Package]) -> list[Package]:
    by_id: dict[str, Package] = {}
    for package in packages:
        if by_id.setdefault(package.id, package).location != package.location:
            raise UsageError(
                f"two of these paths hold {package.id}, and no user can install both; check them one at a time"
            )
    return list(by_id.values())


def _measure(installer: Installer, package: Package) -> Measured:
    floor, whole = installer.floor([package]), installer.floor([package], whole=True)
    cost = Cost(floor.tokens, whole.tokens)
    parts = _parts(installer, package, floor, cost) if package.kind != "mcp" else _tools(floor)
    unknown = [probe for probe in floor.probes if package.kind == "plugin" and (probe.is_missing or probe.is_stale)]
    errors, remarks = (
        [installer.in_source(floor, each, package.file) for each in notes] for notes in (floor.errors, floor.remarks)
    )
    for tool in package.offer.tools if package.offer else ():
        if f"tool:{tool.name}" not in parts:
            why = "the API would refuse its input schema, or it is hidden from the model"
            remarks.append(FileError(installer.source.shown(package.file), f"Claude Code drops {tool.name}: {why}"))
    ranked = dict(sorted(parts.items(), key=lambda pair: (-pair[1].whole_tokens, pair[0])))
    return Measured(package, installer.source.shown(package.file), cost, ranked, unknown, errors, remarks)


def _parts(installer: Installer, package: Package, floor: Floor, cost: Cost) -> dict[str, Cost]:
    listed = (piece for owner, piece in floor.placed if owner and ":" in piece.part)
    parts = {piece.part: Cost(piece.tokens, piece.tokens) for piece in listed}
    for probe in floor.probes:
        if probe.entry and probe.is_server:
            name = probe.id.removeprefix("mcp:")
            rest = (installer.floor([package], whole=whole, without_server=name).tokens for whole in (False, True))
            parts[probe.id] = Cost(*(total - other for total, other in zip(cost, rest, strict=True)))
        elif probe.entry and probe.table == "hooks":
            parts[probe.id] = Cost(probe.entry.estimated_tokens, probe.entry.estimated_tokens)
    return parts


def _tools(floor: Floor) -> dict[str, Cost]:
    (source,) = floor.awake
    (entry,) = (floor.survey.lock.servers[probe.key] for probe in source.probes)
    pieces = (piece for piece in source.pieces if piece.section == "tools")
    parts = {
        f"tool:{name}": Cost((piece.short or piece).tokens, piece.tokens)
        for name, piece in zip(entry.tools, pieces, strict=True)
    }
    return parts | ({"instructions": Cost(*[entry.instruction_tokens] * 2)} if entry.instruction_tokens else {})


def _costs_at(base: Base, installer: Installer, paths: Sequence[Path]) -> dict[str, Cost]:
    costs = {}
    with closing(CommitTree(installer.source.root, base.commit, lambda path: False)) as tree:
        earlier = Installer(Reader(tree, frozenset(), personal=False), installer.client)
        for path in paths:
            with suppress(NothingToMeasure):
                for package in find_packages(earlier.source, path):
                    costs[package.id] = Cost(*(earlier.floor([package], whole=w).tokens for w in (False, True)))
    return costs
