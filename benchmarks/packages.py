"""Other people's packages, downloaded and unpacked for reading. None is installed or run."""

import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple

REGISTRY_OF_LANGUAGE = {"python": "pypi", "typescript": "npm"}
_SOURCES = (".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", "tsconfig.json", "package.json")
_PROMPTS = (".j2", ".jinja", ".jinja2", ".tmpl", ".md", ".txt", ".yaml", ".yml")


class Package(NamedTuple):
    registry: str
    name: str
    version: str

    def __str__(self):
        return f"{self.name}@{self.version}"


def add_store_option(parser):
    default = Path.home() / ".cache" / "prefixlint-corpus"
    parser.add_argument("--store", type=_store, default=str(default), help="where downloads are kept (%(default)s)")


def _store(name):
    store = Path(name).resolve()
    if any((folder / ".git").exists() for folder in (store, *store.parents)):
        sys.exit(f"{store} is inside a repository, which the lint would take for each package's root; pass --store")
    return store


def unpacked(package, store):
    """The folder that holds the package's source and prompt files."""
    tree = store / f"{package.name.lstrip('@').replace('/', '+')}-{package.version}"
    if not tree.is_dir():
        store.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=store) as scratch:
            staged = Path(scratch, "tree")
            for path, data in (_wheel if package.registry == "pypi" else _tarball)(package, Path(scratch)):
                target = (staged / path).resolve()
                if target.is_relative_to(staged):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.write_bytes(data)
            staged.rename(tree)
    return tree


def _wheel(package, scratch):
    # Wheels only: pip runs a source archive's build script even to download it.
    options = ("-qq", "--no-deps", "--only-binary", ":all:", "--ignore-requires-python")
    _download(package, scratch, sys.executable, "-m", "pip", "download", *options, f"{package.name}=={package.version}")
    with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
        yield from ((path, wheel.read(path)) for path in wheel.namelist() if path.endswith(_SOURCES + _PROMPTS))


def _tarball(package, scratch):
    _download(package, scratch, "npm", "pack", "--loglevel", "error", "--ignore-scripts", str(package))
    with tarfile.open(next(scratch.glob("*.tgz"))) as tarball:
        for entry in tarball:
            if entry.isfile() and entry.name.endswith(_SOURCES + _PROMPTS):
                yield entry.name.partition("/")[2], tarball.extractfile(entry).read()


def _download(package, folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"could not download {package}: {done.stderr.strip()}")
