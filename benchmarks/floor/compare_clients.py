"""Compare `governor floor --client` with the first requests of Codex, Gemini CLI, OpenCode and Copilot CLI.

Linux only. Needs npm, which installs the clients unless --modules names them. Exits 1 when a floor is off by more
than 3% and more than 40 tokens.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from client_projects import CLIENTS, PROJECTS
from floor_projects import HERE, Link, Project
from prefixlint.governor.floor.clients import CLIENTS as MODELS
from prefixlint.governor.floor.survey import HOME_STAND_IN, ROOT_STAND_IN

from prefixlint.core.git import ask_git, read_blobs
from prefixlint.core.tokens import count

RECORDED = HERE / "recorded_clients.json"
LINK_MODE = "120000"
PACKAGES = {
    "codex": "@openai/codex",
    "gemini": "@google/gemini-cli",
    "opencode": "opencode-ai",
    "copilot": "@github/copilot",
}
TEXT_KEYS = ("instructions", "systemInstruction", "input", "messages", "contents", "content", "parts", "text")
# Gemini CLI lists the working folder's files. Like git status, that belongs to no floor. Ids and times differ each run.
NOT_THE_FLOOR = re.compile(
    r"^(?:[│ ]*[├└]───.*|Showing up to \d+ items.*|Session folder: .*|<current_datetime>.*)\n", re.M
)


def request_parts(value):
    """Yield each tool as compact JSON, and the text of every message."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for each in value:
            yield from request_parts(each)
    elif isinstance(value, dict):
        for entry in value.get("tools", ()):
            for tool in entry.get("functionDeclarations", [entry]):
                yield json.dumps(tool, separators=(",", ":"), ensure_ascii=False)
        yield from request_parts([value[key] for key in TEXT_KEYS if key in value])


class Bench:
    def __init__(self, modules, folder):
        self.modules, self.folder = modules, folder
        self.root, self.home = folder / "project", folder / "home"
        self.empty_request = cache(lambda client, start: self.request(client, Project(start=start)))

    def build(self, project):
        shutil.rmtree(self.folder, ignore_errors=True)
        self.home.mkdir(parents=True)
        project.build(self.root, self.home)
        subprocess.run(["git", "init", "-q"], cwd=self.root, check=True)

    def request(self, client, project):
        self.build(project)
        command = [sys.executable, HERE / "capture_clients.py", client, self.root / project.start]
        done = subprocess.run(
            [*command, "--modules", self.modules, "--home", self.home], capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(done.stderr)
        text = NOT_THE_FLOOR.sub("", "\n".join(request_parts(json.loads(done.stdout))))
        return count(text.replace(str(self.root), ROOT_STAND_IN).replace(str(self.home), HOME_STAND_IN))

    def floors(self, project):
        self.build(project)
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.home)}
        for arguments in (["index", "--yes"], ["floor", "--format", "json"]):
            command = [sys.executable, "-m", "prefixlint", "governor", *arguments, *["--personal"] * project.personal]
            done = subprocess.run(command, cwd=self.root / project.start, env=environment, capture_output=True)
        rows = json.loads(done.stdout)["clients"]
        return {row["client"]: row["tokens"] for row in rows if row["folder"] == project.start}


def from_clone(place):
    """Take the Markdown of a clone's HEAD and its links. Nothing else is copied, so a client finds nothing to start."""
    clone, _, start = place.partition("::")
    rows = (row.split(None, 3) for row in ask_git(Path(clone), "ls-tree", "-r", "-z", "HEAD").split("\0")[:-1])
    wanted = {path: (mode, blob) for mode, _, blob, path in rows if mode == LINK_MODE or path.endswith(".md")}
    contents, files = read_blobs(Path(clone), {blob for _, blob in wanted.values()}), {}
    for path, (mode, blob) in wanted.items():
        if blob in contents and mode != LINK_MODE:
            files[path] = contents[blob]
        elif blob in contents:
            target = contents[blob].decode()
            if not os.path.normpath(os.path.join(os.path.dirname(path), target)).startswith(("..", "/")):
                files[path] = Link(target)
    return Project(files, start=start or ".")


def install_clients(folder, latest):
    packages = [f"{package}@{'latest' if latest else MODELS[name].version}" for name, package in PACKAGES.items()]
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, *packages], check=True)
    return folder / "node_modules"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="projects to compare (default: all)")
    parser.add_argument("--client", action="append", choices=CLIENTS, help="default: all")
    parser.add_argument("--modules", type=Path, help="a node_modules folder that already holds the clients")
    parser.add_argument("--latest", action="store_true", help="install the newest clients")
    parser.add_argument("--clone", action="append", metavar="DIR[::FOLDER]", help="use a git clone, from this folder")
    parser.add_argument("--record", action="store_true", help=f"store the clients' counts in {RECORDED.name}")
    args = parser.parse_args()
    if args.record and (args.clone or args.latest):
        parser.error("--record takes our own projects, and the modelled versions")
    recorded, misses = json.loads(RECORDED.read_text())["tokens"] if RECORDED.exists() else {}, 0
    with tempfile.TemporaryDirectory() as scratch:
        scratch = Path(scratch).resolve()
        bench = Bench(args.modules or install_clients(scratch / "clients", args.latest), scratch / "work")
        print(f"{'client':10}{'request':>9}{'floor':>9}{'off':>7}{'':>9}  project")
        for name in args.clone or args.names or PROJECTS:
            project = from_clone(name) if args.clone else PROJECTS[name]
            floors = bench.floors(project)
            for client in args.client or CLIENTS:
                truth, ours = (
                    bench.request(client, project) - bench.empty_request(client, project.start),
                    floors[client],
                )
                recorded.setdefault(name, {})[client] = truth
                is_miss = abs(ours - truth) > max(0.03 * truth, 40)
                misses += is_miss
                off = f"{ours - truth:>+7}{(ours - truth) / max(truth, 1):>+9.1%}"
                print(f"{client:10}{truth:>9,}{ours:>9,}{off}  {name}{'  MISS' * is_miss}", flush=True)
    if args.record:
        versions = {client: MODELS[client].version for client in CLIENTS}
        RECORDED.write_text(json.dumps({"clients": versions, "tokens": recorded}, indent=2) + "\n")
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
