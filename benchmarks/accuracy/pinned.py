"""The pinned packages and the reported bugs."""

import json
import tomllib
from pathlib import Path

from benchmarks.packages import REGISTRY_OF_LANGUAGE, Package

HERE = Path(__file__).parent


def package_sets(language):
    """Packages by the name of their set: quiet, tuned, corpus or held-out."""
    sets = tomllib.loads((HERE / "pins" / f"{language}.toml").read_text("utf-8"))
    registry = REGISTRY_OF_LANGUAGE[language]
    return {name: [Package(registry, *pin) for pin in pins.items()] for name, pins in sets.items()}


def bug_sets(language):
    """Bugs by the name of their set: reported in public, or told of by a comment in a later release."""
    files = {"bugs": "bugs.json", "further-bugs": "further_bugs.json"}
    sets = {name: json.loads((HERE / file).read_text("utf-8")) for name, file in files.items()}
    return {name: [bug for bug in bugs if bug["language"] == language] for name, bugs in sets.items()}


def package_of(bug, side):
    return Package(REGISTRY_OF_LANGUAGE[bug["language"]], bug["name"], bug[side]["version"])
