"""Other people's agent files and MCP servers, fetched from npm. None of their hooks or scripts is run."""

import shutil
import subprocess
import tarfile

from floor_projects import Project, settings

PROJECTS = ("claude-flow@3.43.0", "agentic-qe@3.14.0")
PLUGINS = ("oh-my-claude-sisyphus@5.5.0",)
SERVERS = {
    "filesystem": ("@modelcontextprotocol/server-filesystem@2026.8.31", ["."]),
    "memory": ("@modelcontextprotocol/server-memory@2026.8.31", []),
    "everything": ("@modelcontextprotocol/server-everything@2026.8.31", []),
}


def fetch(folder):
    projects = {name: Project(_markdown(name, folder)) for name in PROJECTS}
    projects |= {name: _as_plugin(_markdown(name, folder)) for name in PLUGINS}
    _npm(folder, "install", "--ignore-scripts", "--prefix", ".", *(package for package, _ in SERVERS.values()))
    for name, (package, arguments) in SERVERS.items():
        script = folder / "node_modules" / package.rpartition("@")[0] / "dist/index.js"
        config = {"command": shutil.which("node"), "args": [str(script), *arguments]}
        projects[f"server-{name}"] = Project({".mcp.json": {"mcpServers": {name: config}}})
    return projects


def _npm(folder, *arguments):
    return subprocess.run(
        ["npm", "--silent", *arguments], cwd=folder, check=True, capture_output=True, text=True
    ).stdout


def _markdown(package, folder):
    """Only Markdown is taken, so that the client finds nothing to start."""
    files = {}
    with tarfile.open(folder / _npm(folder, "pack", package).strip()) as archive:
        for member in archive:
            name = member.name.partition("/")[2]
            if member.isfile() and name.endswith(".md") and ".." not in name.split("/") and name[0] not in "/~":
                files[name] = archive.extractfile(member).read()
    return files


def _as_plugin(files):
    catalogue = {"name": "npm", "owner": {"name": "npm"}, "plugins": [{"name": "kit", "source": "./kit"}]}
    marketplaces = {"npm": {"source": {"source": "directory", "path": "./market"}}}
    return Project(
        {f"market/kit/{name}": content for name, content in files.items()}
        | {"market/.claude-plugin/marketplace.json": catalogue}
        | settings(extraKnownMarketplaces=marketplaces, enabledPlugins={"kit@npm": True})
    )
