"""Measure what cannot be read from the repository into .claude-code/floor.lock.json, for committing.

This starts the project's MCP servers, runs its SessionStart hooks and fetches its manifest URLs. It asks first.
"""

from argparse import ArgumentParser, Namespace

from prefixlint.cli.governor._measuring import add_scope_options, locate
from prefixlint.cli.governor._probing import add_probe_options, agrees, measure_aloud, require_consent, tell
from prefixlint.core import tokens
from prefixlint.core.documents import Unreadable
from prefixlint.core.terminal import plural, printable
from prefixlint.governor.floor.measure import measure_floor
from prefixlint.governor.gate.drift import describe_drift, has_drifted
from prefixlint.governor.index.manifests import manifest_entry, rewrite_estimate
from prefixlint.governor.index.plan import Plan, Result, make_plans, with_token
from prefixlint.governor.index.update import save, updated_lock
from prefixlint.governor.lock import ServerEntry, is_current_tokenizer


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="such as mcp:db or 'hook:*' (default: all that are awake)")
    parser.add_argument("--token-from", metavar="VARIABLE", help="send this variable as one HTTP server's bearer token")
    add_probe_options(parser)
    add_scope_options(parser)


def run(args: Namespace) -> int:
    root, start, settings = locate(args)
    tokens.require()
    plans = make_plans(root, settings, start, args.ids, args.personal)
    if args.token_from:
        plans = with_token(plans, args.token_from)
    require_consent(plans, args)
    failures = [failure for plan in plans for failure in (*_index(plan, args), *_mend_manifests(plan, args))]
    floor = measure_floor(root, settings, personal=args.personal, start=start)
    failures += [f"{error.path}: {error.message}" for error in floor.errors]
    print(f"The floor is {'' if floor.complete else 'at least '}{floor.tokens:,} tokens.")
    for failure in failures:
        tell(f"error: {failure}")
    return int(bool(failures))


def _index(plan: Plan, args: Namespace) -> list[str]:
    results = [measure_aloud(plan, probe, args)[0] for probe in plan.probes]
    for result in results:
        _print_result(result)
    shown = plan.floor.survey.reader.shown(plan.path)
    if save(plan, updated_lock(plan, results)):
        print(printable(f"Wrote {shown}." + ("" if plan.floor.survey.reader.personal else " Commit it.")))
    else:
        print(
            printable(f"{shown} is unchanged." if plan.probes or plan.manifests else f"Nothing to index for {shown}.")
        )
    failed = (result for result in results if result.failure and not result.is_excused)
    return [f"{probe.id}: {why}" + (" (its earlier entry is kept)" if probe.entry else "") for probe, _, why in failed]


def _print_result(result: Result) -> None:
    if result.is_excused:
        print(printable(f"{result.probe.id}: not installed here, so its entry is kept"))
    for key, entry in result.entries.items():
        name = f"manifest:{key}" if result.probe.table == "manifests" else result.probe.id
        loaded = f" with its {plural(len(entry.tools), 'tool')} loaded" if isinstance(entry, ServerEntry) else ""
        print(printable(f"{name}: {plural(entry.estimated_tokens, 'token')}{loaded}"))


def _mend_manifests(plan: Plan, args: Namespace) -> list[str]:
    reader, failures = plan.floor.survey.reader, []
    for item, manifest in ((source.item, source.manifest) for source in plan.manifests if source.manifest):
        count, declared = manifest_entry(manifest).estimated_tokens, manifest.estimated_tokens
        print(printable(f"{item.id}: {plural(count, 'token')}"))
        if declared is not None and has_drifted(declared, count):
            fault = f"declares {describe_drift(declared, count)}"
        elif not is_current_tokenizer(manifest.tokenizer_version):
            fault = f"names the tokenizer {manifest.tokenizer_version!r}"
        else:
            continue
        if not agrees(f"{item.path} {fault}. Rewrite it?", args):
            print(printable(f"Left {item.path} as it is, so estimator-drift remains; --yes rewrites it."))
            continue
        try:
            rewrite_estimate(reader.file(reader.root / item.path) or reader.root / item.path, manifest, count)
            print(printable(f"Rewrote the estimate in {item.path}."))
        except (Unreadable, OSError) as error:
            failures.append(f"{item.path}: {error}")
    return failures
