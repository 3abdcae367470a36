"""One module per rule, each with a `RULE`. The order here is the order in the docs."""

from importlib import import_module

from .rule import Rule

IDS = (
    "volatile-time",
    "volatile-random",
    "unstable-order",
    "unsorted-json",
    "identity-in-prefix",
    "conditional-prefix",
    "dynamic-tools",
    "volatile-state",
    "unproven-part",
    "history-rewrite",
    "model-switch",
    "short-prefix",
    "breakpoint-misuse",
    "missing-breakpoint",
    "lookback-overrun",
    "usage-undercount",
)
RULES: dict[str, Rule] = {rule_id: import_module(f"{__name__}.{rule_id.replace('-', '_')}").RULE for rule_id in IDS}
