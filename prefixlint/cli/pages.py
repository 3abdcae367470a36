"""Every rule's page, from the one text that also feeds SARIF help and the docs."""

from prefixlint.checks.declared import UNMATCHED, UNMATCHED_PAGE
from prefixlint.checks.rules import RULES as LINT_RULES
from prefixlint.checks.suppressions import UNUSED, UNUSED_PAGE
from prefixlint.core.findings import RuleHelp
from prefixlint.core.formats.places import UNREADABLE, UNREADABLE_PAGE
from prefixlint.governor.rule_help import LIVE_RULES
from prefixlint.governor.rule_help import RULES as GATE_RULES


def _with_live_page(rule: str, page: RuleHelp) -> RuleHelp:
    live = LIVE_RULES.get(rule)
    return (
        RuleHelp(page.summary, f"{page.page}\n\nFrom `governor drift --live`: {live.summary}. {live.page}")
        if live
        else page
    )


GROUPS: dict[str, dict[str, RuleHelp]] = {
    "prefixlint check": {
        **{rule.id: _with_live_page(rule.id, rule.explanation) for rule in LINT_RULES.values()},
        UNMATCHED: UNMATCHED_PAGE,
        UNUSED: UNUSED_PAGE,
        UNREADABLE: UNREADABLE_PAGE,
    },
    "prefixlint governor check": GATE_RULES,
}
PAGES = {rule: page for group in GROUPS.values() for rule, page in group.items()}


def markdown(rule: str, level: int = 1) -> str:
    return f"{'#' * level} {rule}\n\n{PAGES[rule].summary}.\n\n{PAGES[rule].page.strip()}"
