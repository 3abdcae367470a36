"""Measure what cannot be read from the repository into .claude-code/floor.lock.json, for committing.

This starts the project's MCP servers, runs its SessionStart hooks and fetches its manifest URLs. It asks first.
"""

from argparse import ArgumentParser, Namespace

from prefixlint.cli.governor._measuring import add_scope_options, locate
from prefixlint.cli.governor._probing import add_probe_options, agrees, measure_aloud, require_consent, tell
from prefixlint.core import tokens
from prefixlint.core.documents import Unreadable
from prefixlint.core.terminal import plural, printable
from prefixlint.governor.floor.measure import Meter, open_reader
from prefixlint.governor.floor.table import measure_table
from prefixlint.governor.gate.drift import describe_drift, has_drifted
from prefixlint.governor.gate.wording import floor_name, sentence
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
    failures = [failure for plan in plans for failure in (*_index(plan, args), *_correct_manifests(plan, args))]
    floors = measure_table(Meter(open_reader(root, args.personal), settings), start).gated_at_start
    failures += dict.fromkeys(f"{error.path}: {error.message}" for floor in floors for error in floor.errors)
    for floor in floors:
        bound = "" if floor.complete else "at least "
        print(printable(f"{sentence(floor_name(floor))} is {bound}{floor.tokens:,} tokens."))
    for failure in failures:
        tell(f"error: {failure}")
    return int(bool(failures))


def _index(plan: Plan, args: Namespace) -> list[str]:
    jobs = [[runs[0] for runs in measure_aloud(plan, job, args)] for job in plan.jobs]
    for first, *_ in jobs:
        _print_result(first)
    failures = [_describe_failure(first) for first, *_ in jobs if first.failure and not first.is_excused]
    shown = plan.floor.survey.reader.shown(plan.path)
    if plan.lock is None and (failures or not plan.is_whole):
        return [*failures, f"{shown} is left as it is: it cannot be read, and this run did not measure everything"]
    if save(plan, updated_lock(plan, [result for job in jobs for result in job])):
        print(printable(f"Wrote {shown}." + ("" if plan.floor.survey.reader.personal else " Commit it.")))
    else:
        print(printable(f"{shown} is unchanged." if plan.jobs or plan.manifests else f"Nothing to index for {shown}."))
    return failures


def _describe_failure(result: Result) -> str:
    detail = f" ({result.detail})" if result.detail else ""
    return f"{result.probe.id}: {result.failure}{detail}" + (
        ". Its earlier entry is kept" if result.probe.entry else ""
    )


def _print_result(result: Result) -> None:
    if result.is_excused:
        print(printable(f"{result.probe.id}: not installed here, so its entry is kept"))
    for key, entry in result.entries.items():
        name = f"manifest:{key}" if result.probe.table == "manifests" else result.probe.id
        loaded = (
            f" with its {plural(len(entry.tools), 'tool')} loaded"
            if isinstance(entry, ServerEntry) and entry.tools
            else ""
        )
        print(printable(f"{name}: {plural(entry.estimated_tokens, 'token')}{loaded}"))


def _correct_manifests(plan: Plan, args: Namespace) -> list[str]:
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
