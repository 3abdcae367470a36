"""Follow volatile values through the code to the prompt prefix that they break.

The code is read, never imported or run. A named path is checked with the rest of the project as context.
Exit 0 is clean, 1 is findings or an unreadable file, 2 is a usage or settings error.
"""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter

from checks import baseline
from checks import run as lint
from checks.rules import IDS
from checks.settings import require_known_rules
from prefixlint.cli.output import add_report_options, finish
from prefixlint.core.findings import Report
from prefixlint.core.terminal import plural, printable, progress

_MOST_FIX_PASSES = 5


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: the whole project)")
    parser.add_argument("--all", action="store_true", help="list notes too")
    parser.add_argument("--select", metavar="RULES", help="run only these rules, separated by commas")
    parser.add_argument("--ignore", metavar="RULES", help="skip these rules, separated by commas")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--fix", action="store_true", help="make the safe edits: sorted(...) and sorted keys")
    action.add_argument("--diff", action="store_true", help="print what --fix would change; exit 1 if anything")
    action.add_argument(
        "--write-baseline", action="store_true", help=f"accept today's findings in {baseline.FILE_NAME}"
    )
    parser.add_argument("--no-baseline", action="store_true", help="report the accepted findings too")
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")
    add_report_options(parser)


def run(args: Namespace) -> int:
    scope = lint.scope_of(args.paths)
    select, ignore = ((names or "").replace(",", " ").split() for names in (args.select, args.ignore))
    require_known_rules([*select, *ignore], IDS)
    scope.settings.select = select or scope.settings.select
    scope.settings.ignore = [*(rule for rule in scope.settings.ignore if rule not in select), *ignore]
    with progress("Reading") as update:
        outcome = lint.check(scope, use_cache=not args.no_cache, progress=update)
    if args.diff:
        return _preview(outcome, args)
    if args.fix:
        outcome = _fix(scope, outcome, args)
    report = outcome.report
    if args.write_baseline:
        _write_baseline(scope, report)
    if not args.no_baseline:
        _apply_baseline(scope, report)
    report.stats["hidden_notes"] = 0 if args.all else report.count("note")
    report.findings = [finding for finding in report.findings if args.all or finding.severity != "note"]
    report.summary = _summary(report)
    return finish(report, args)


def _preview(outcome: lint.Outcome, args: Namespace) -> int:
    from difflib import unified_diff

    from checks.fixes import fixed_files

    changes = fixed_files(outcome.report.root, outcome.fixable)
    for path, versions in changes.items():
        before, after = (data.decode(errors="replace").splitlines() for data in versions)
        for line in unified_diff(before, after, f"a/{path}", f"b/{path}", lineterm=""):
            print(printable(line))
    for error in outcome.report.errors:
        print(printable(f"error: {error.path}: {error.message}"), file=sys.stderr)
    print(f"--fix would change {plural(len(changes), 'file')}.", file=sys.stderr)
    return int(bool(changes or outcome.report.errors) and not args.exit_zero)


def _fix(scope: lint.Scope, outcome: lint.Outcome, args: Namespace) -> lint.Outcome:
    from checks.fixes import fixed_files

    changed: set[str] = set()
    for _ in range(_MOST_FIX_PASSES):
        changes = fixed_files(scope.root, [finding for finding in outcome.fixable if scope.holds(finding.path)])
        if not changes:
            break
        for path, (_, after) in changes.items():
            (scope.root / path).write_bytes(after)
        changed |= changes.keys()
        outcome = lint.check(scope, use_cache=not args.no_cache)
    outcome.report.stats["fixed_files"] = len(changed)
    return outcome


def _unchecked(scope: lint.Scope, report: Report, accepted: Counter[baseline.Key]) -> Counter[baseline.Key]:
    """The entries that this run could not have found again."""
    unread = {error.path for error in report.errors}
    return Counter(
        {
            key: count
            for key, count in accepted.items()
            if not scope.holds(key[0]) or key[0] in unread or not scope.settings.enables(key[1])
        }
    )


def _write_baseline(scope: lint.Scope, report: Report) -> None:
    today = Counter(baseline.key_of(finding) for finding in report.findings if finding.severity != "note")
    baseline.write(scope.root, today | _unchecked(scope, report, baseline.read(scope.root)))
    print(f"Wrote {plural(today.total(), 'finding')} to {baseline.FILE_NAME}; commit it.", file=sys.stderr)


def _apply_baseline(scope: lint.Scope, report: Report) -> None:
    accepted = baseline.read(scope.root)
    new = baseline.apply(accepted, report.findings)
    report.stats["baselined"] = len(report.findings) - len(new)
    report.stats["stale_baseline"] = (accepted - _unchecked(scope, report, accepted)).total()
    report.findings = new


def _summary(report: Report) -> str:
    stats = report.stats
    parts = [f"Checked {plural(stats['files'], 'file')} with {plural(stats['sinks'], 'prompt sink')}."]
    counted = {
        "fixed_files": "Fixed {file}.",
        "hidden_notes": "Hid {note}; --all lists them.",
        "suppressed": "Comments hide {finding}.",
        "baselined": "The baseline hides {finding}.",
        "stale_baseline": "The baseline holds {finding} now gone; --write-baseline prunes it.",
    }
    for key, sentence in counted.items():
        if stats.get(key):
            parts.append(sentence.format(**{noun: plural(stats[key], noun) for noun in ("file", "note", "finding")}))
    if stats["skipped"]:
        parts.append(f"Skipped {', '.join(f'{reason} ({count:,})' for reason, count in stats['skipped'].items())}.")
    if stats["cut"]:
        parts.append(f"Limits cut {plural(sum(stats['cut'].values()), 'walk')} short.")
    return " ".join(parts)
