"""Write the files that are made from the code: the rule pages and the settings' JSON Schemas."""

import json
from pathlib import Path

import msgspec
from prefixlint.checks import settings as lint
from prefixlint.checks.run import KNOWN_IDS
from prefixlint.governor import settings as gate

from prefixlint.cli import pages

ROOT = Path(__file__).resolve().parent.parent
_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_AMOUNT = {"minimum": 0, "exclusiveMaximum": 10**15}
_NAME = {"type": "string", "minLength": 1}
_GATE_TYPES = {
    gate._is_count: {"type": "integer", **_AMOUNT},
    gate._is_amount: {"type": "number", **_AMOUNT},
    gate._is_name: _NAME,
    gate._is_names: {"type": "array", "items": _NAME},
    gate._is_clients: {"type": "array", "items": {"enum": list(gate.CLIENT_NAMES)}, "minItems": 1},
    gate._is_budgets: {
        "type": "object",
        "propertyNames": _NAME,
        "additionalProperties": {"type": "integer", **_AMOUNT},
    },
}
_GATE_CHOICES = {
    "enforce": {"type": "boolean"},
    "fetchUsage": {"type": "boolean"},
    "gate": {"enum": ["budget", "growth"]},
}
_GATE_MEANINGS = {
    "tokenBudget": "The most tokens that may load at startup.",
    "idleThresholdDays": "An item that is idle for longer is dormant.",
    "decaySteepness": "How sharply an item's tax rises around the idle threshold.",
    "taxThreshold": "A dormant item with a higher tax is evicted.",
    "minContributors": "With evidence from fewer people, nothing is dormant. Default: a majority of recent committers.",
    "fetchUsage": "False stops the gate from fetching the usage refs from the git remote.",
    "enforce": "False makes the gate a dry run.",
    "gate": "With growth, a floor over budget fails only the change that raises it.",
    "clients": "The clients that can fail the gate. Default: Claude Code and each client with files of its own.",
    "budgets": "Limits of their own for item ids and folders. A key may be a glob.",
    "pinned": "Item ids, or globs of them, that never sleep.",
    "manifests": "Globs or URLs of other agents' tool manifests.",
    "project": "The key of a team's shared ledger.",
    "model": "The model whose prices give the monthly cost.",
    "requestsPerMonth": "The volume for the monthly cost.",
}
_LINT_MEANINGS = {
    "select": "Run only these rules.",
    "ignore": "Skip these rules.",
    "exclude": "Paths to skip, as in .gitignore.",
    "severity": "Another severity for a rule.",
    "min_confidence": "A finding of lower confidence is a note.",
    "provider": "The provider of requests whose library does not name one.",
    "sources": "The project's own volatile values.",
    "sinks": "The project's own calls that take a prompt.",
    "sanitizers": "The project's own calls that make a value stable.",
}


def rules_page() -> str:
    parts = ["# Rules", "`prefixlint explain RULE` prints these pages. `python scripts/generate.py` writes this file."]
    for command, group in pages.GROUPS.items():
        rows = "\n".join(f"| [`{rule}`](#{rule}) | {page.summary} |" for rule, page in group.items())
        parts.append(f"| `{command}` | Reports when |\n|---|---|\n{rows}")
    return "\n\n".join([*parts, *(pages.markdown(rule, 2) for rule in pages.PAGES)]) + "\n"


def _version(newest: int) -> dict:
    return {"type": "integer", "minimum": 1, "maximum": newest, "description": "The version of this file's format."}


def lint_schema() -> dict:
    definitions = msgspec.json.schema(lint.Settings)["$defs"]
    settings = definitions.pop("Settings")
    keys, rule = settings["properties"], {"$ref": "#/$defs/Rule"}
    keys["version"] = _version(lint.VERSION)
    keys["select"], keys["ignore"] = ({"type": "array", "items": rule} for _ in range(2))
    keys["severity"]["propertyNames"] = rule
    for key in keys.keys() & _LINT_MEANINGS.keys():
        keys[key]["description"] = _LINT_MEANINGS[key]
    keys["min-confidence"] = keys["min_confidence"]
    definitions["Rule"] = {"enum": list(KNOWN_IDS)}
    title = "prefixlint.toml, or [tool.prefixlint] in pyproject.toml"
    return {"$schema": _DIALECT, **settings, "title": title, "$defs": definitions}


def gate_schema() -> dict:
    keys = {"$schema": {"type": "string"}, "version": _version(gate.VERSION)}
    for key, (field, is_valid, expected) in gate._KEYS.items():
        default = gate.Settings._field_defaults[field]
        keys[key] = {
            **(_GATE_CHOICES.get(key) or _GATE_TYPES[is_valid]),
            "description": _GATE_MEANINGS.get(key, expected),
            **({} if default is None else {"default": default}),
        }
    shape = {"type": "object", "properties": keys, "additionalProperties": False}
    return {"$schema": _DIALECT, "title": gate.SETTINGS_PATH, **shape}


def generated() -> dict[str, str]:
    return {
        "docs/rules.md": rules_page(),
        "schemas/prefixlint.schema.json": json.dumps(lint_schema(), indent=2) + "\n",
        "schemas/governance.schema.json": json.dumps(gate_schema(), indent=2) + "\n",
    }


if __name__ == "__main__":
    for name, text in generated().items():
        (ROOT / name).write_text(text, "utf-8", newline="\n")
