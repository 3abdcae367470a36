"""Other people's packages, downloaded and unpacked for reading. None is installed or run."""

import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple

from prefixlint.core.git import ask_git, read_blobs

_SOURCES = (".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", "tsconfig.json", "package.json")
_PROMPTS = (".j2", ".jinja", ".jinja2", ".tmpl", ".md", ".txt", ".yaml", ".yml")


class Package(NamedTuple):
    registry: str
    """`pypi`, `npm`, or `git` for a repository on GitHub, whose version is a commit."""
    name: str
    version: str

    def __str__(self):
        return f"{self.name}@{self.version}"


def add_store_option(parser):
    default = Path.home() / ".cache" / "prefixlint-corpus"
    parser.add_argument("--store", type=_store, default=str(default), help="where downloads are kept (%(default)s)")
    parser.add_argument("--clones", type=Path, help="a folder of existing clones, named OWNER+NAME or OWNER+NAME/repo")


def _store(name):
    store = Path(name).resolve()
    if any((folder / ".git").exists() for folder in (store, *store.parents)):
        sys.exit(f"{store} is inside a repository, which the lint would take for each package's root; pass --store")
    return store


def unpacked(package, store, clones=None):
    """The folder that holds the package's source and prompt files."""
    tree = store / f"{package.name.lstrip('@').replace('/', '+')}-{package.version}"
    if not tree.is_dir():
        store.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=store) as scratch:
            staged = Path(scratch, "tree")
            if package.registry == "git":
                files = _commit(clone_of(package, store, clones), package.version)
            else:
                files = (_wheel if package.registry == "pypi" else _tarball)(package, Path(scratch))
            for path, data in files:
                target = (staged / path).resolve()
                if target.is_relative_to(staged):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.write_bytes(data)
            staged.rename(tree)
    return tree


def clone_of(package, store, clones=None):
    folder = (clones or store / "clones").resolve() / package.name.replace("/", "+")
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        _download(package, folder.parent, "git", "clone", "--bare", f"https://github.com/{package.name}", folder)
    return folder / "repo" if (folder / "repo").is_dir() else folder


def _commit(clone, commit):
    listing = ask_git(clone, "ls-tree", "-r", "-z", commit) or sys.exit(f"{clone} has no commit {commit}")
    rows = (row.split("\t", 1) for row in listing.split("\0") if row.startswith("100"))  # the modes of plain files
    blobs = {path: facts.split()[2] for facts, path in rows if path.endswith(_SOURCES + _PROMPTS)}
    contents = read_blobs(clone, blobs.values())
    return ((path, contents[blob]) for path, blob in blobs.items() if blob in contents)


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
