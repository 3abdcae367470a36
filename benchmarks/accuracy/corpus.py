"""The fixed set of projects: those with reported bugs, the agents that take plants, and four without prompts."""

import json
from dataclasses import dataclass
from pathlib import Path

from benchmarks.packages import Package

HERE = Path(__file__).parent
WITHOUT_PROMPTS = {"django": "6.1.3", "requests": "2.34.2", "rich": "15.0.0", "sqlalchemy": "2.1.9"}
QUICK = (
    *("nanobot-ai", "smolagents", "mini-swe-agent", "pydantic-ai-todo", "raglite", "llama-index-llms-anthropic"),
    *("@mariozechner/pi-coding-agent", "requests"),
)


@dataclass
class Corpus:
    bugs: list[dict]
    sites: list[dict]
    quiet: list[Package]

    @property
    def projects(self):
        """One version of each project, so that one with many releases does not count many times."""
        versions = [
            *map(package_of_site, self.sites),
            *(package_of_bug(bug, "buggy") for bug in self.bugs),
            *self.quiet,
        ]
        return sorted({package.name: package for package in reversed(versions)}.values(), key=str)


def load(names=()):
    """The whole set, or the projects of these names."""
    bugs, sites = (json.loads((HERE / name).read_bytes()) for name in ("bugs.json", "sites.json"))
    if unknown := set(names) - {row["name"] for row in bugs + sites} - WITHOUT_PROMPTS.keys():
        raise SystemExit(f"no project is named {min(unknown)}")
    return Corpus(
        [bug for bug in bugs if not names or bug["name"] in names],
        [site for site in sites if not names or site["name"] in names],
        [Package("pypi", name, version) for name, version in WITHOUT_PROMPTS.items() if not names or name in names],
    )


def package_of_bug(bug, side):
    return Package(bug["source"], bug["name"], bug[side]["version"])


def package_of_site(site):
    return Package(site["source"], site["name"], site["version"])


def touches(findings, rules, path, lines):
    """Whether a finding of one of the rules (or of any, for None) has one of the lines as its place or in its trace."""
    return any(
        step["path"] == path and step["line"] in lines
        for finding in findings
        if rules is None or finding["rule"] in rules
        for step in (finding, *finding["trace"])
    )
