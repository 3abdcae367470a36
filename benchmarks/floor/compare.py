"""Compare `prefixlint governor floor` with the real client's first request, less an empty project's.

Linux only. Needs npm, which installs the client unless --claude names one. Exits 1 when a project is off by more
than 5% and more than 40 tokens.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import published
from floor_projects import HERE, PROJECTS, Project
from prefixlint.governor.floor.claude import facts as client
from prefixlint.governor.floor.survey import HOME_STAND_IN, ROOT_STAND_IN

from prefixlint.core.tokens import count

RECORDED = HERE / "recorded.json"


def request_text(body):
    """Tools as compact JSON, then the text of every system and message block."""
    parts = [json.dumps(tool, separators=(",", ":"), ensure_ascii=False) for tool in body["tools"]]
    for content in (body["system"], *(message["content"] for message in body["messages"])):
        parts += [content] if isinstance(content, str) else [block["text"] for block in content]
    return "\n".join(parts)


class Bench:
    def __init__(self, claude, folder):
        self.claude, self.folder = claude, folder
        self.root, self.home = folder / "project", folder / "home"
        self.empty_request = cache(self._empty_request)

    def build(self, project, tool_search):
        shutil.rmtree(self.folder, ignore_errors=True)
        self.home.mkdir(parents=True)
        project.build(self.root, self.home, tool_search)
        subprocess.run(["git", "init", "-q"], cwd=self.root, check=True)

    def request(self, project):
        start = self.root / project.start
        if not project.personal:
            (start / "CLAUDE.local.md").unlink(missing_ok=True)
        # The client quotes `git status`, which belongs to no floor.
        (self.root / ".git/info/exclude").write_text("*\n")
        command = [sys.executable, HERE / "capture.py", start, "--claude", self.claude, "--home", self.home]
        done = subprocess.run([*command, *self._trust_marketplaces(start)], capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        text = request_text(json.loads(done.stdout))
        return count(text.replace(str(self.root), ROOT_STAND_IN).replace(str(self.home), HOME_STAND_IN))

    def _trust_marketplaces(self, start):
        """In a new home, the client loads a project's plugins only once their marketplace is known."""
        path = start / ".claude/settings.json"
        known = json.loads(path.read_bytes()).get("extraKnownMarketplaces", {}) if path.exists() else {}
        for marketplace in known.values():
            marketplace["source"]["path"] = str(start / marketplace["source"]["path"])
        return ["--", "--settings", json.dumps({"extraKnownMarketplaces": known})] if known else []

    def _empty_request(self, start, tool_search):
        """Tool search also moves the client's own tools, so the empty project has the same mode."""
        files = {f"{start}/.claude/settings.json": {"env": {"ENABLE_TOOL_SEARCH": tool_search}}} if tool_search else {}
        self.build(Project(files, start=start), True)
        return self.request(Project(start=start))

    def floor(self, project):
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "CLAUDE_CONFIG_DIR": str(self.home / ".claude"),
        }
        for arguments in (["index", "--yes"], ["floor", "--format", "json"]):
            command = [sys.executable, "-m", "prefixlint", "governor", *arguments, *["--personal"] * project.personal]
            done = subprocess.run(command, cwd=self.root / project.start, env=environment, capture_output=True)
        return json.loads(done.stdout)["floor"]["tokens"]

    def compare(self, project, tool_search):
        empty = self.empty_request(project.start, project.modes[not tool_search])
        self.build(project, tool_search)
        ours = self.floor(project)
        return self.request(project) - empty, ours


def install_client(version, folder):
    subprocess.run(
        ["npm", "install", "--silent", "--prefix", folder, f"@anthropic-ai/claude-code@{version}"], check=True
    )
    return folder / "node_modules/.bin/claude"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="projects to compare (default: all)")
    parser.add_argument("--version", default=client.VERSION, help="the client's npm version or tag, such as latest")
    parser.add_argument("--claude", type=Path, help="a client that npm has already installed")
    parser.add_argument("--published", action="store_true", help="use packages from npm in place of our own projects")
    parser.add_argument("--record", action="store_true", help=f"store the client's counts in {RECORDED.name}")
    args = parser.parse_args()
    if args.record and args.published:
        parser.error("--record takes our own projects")
    truths, misses = json.loads(RECORDED.read_text())["tokens"] if args.names else {}, 0
    with tempfile.TemporaryDirectory() as scratch:
        scratch = Path(scratch).resolve()
        bench = Bench(args.claude or install_client(args.version, scratch / "client"), scratch / "work")
        projects = published.fetch(scratch) if args.published else PROJECTS
        print(f"{'project':32}{'tool search':>12}{'client':>9}{'floor':>9}{'off':>7}")
        for name in args.names or projects:
            for mode in ("on", "off"):
                truth, ours = bench.compare(projects[name], mode == "on")
                truths.setdefault(name, {})[mode] = truth
                is_miss = abs(ours - truth) > max(0.05 * truth, 40)
                misses += is_miss
                off = f"{ours - truth:>+7}{(ours - truth) / max(truth, 1):>+8.1%}{'  MISS' * is_miss}"
                print(f"{name:32}{mode:>12}{truth:>9,}{ours:>9,}{off}", flush=True)
    if args.record:
        RECORDED.write_text(json.dumps({"client": args.version, "tokens": truths}, indent=2) + "\n")
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
