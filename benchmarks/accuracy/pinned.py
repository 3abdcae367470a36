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


def bugs(language):
    return [bug for bug in json.loads((HERE / "bugs.json").read_text("utf-8")) if bug["language"] == language]


def package_of(bug, side):
    return Package(REGISTRY_OF_LANGUAGE[bug["language"]], bug["name"], bug[side]["version"])
