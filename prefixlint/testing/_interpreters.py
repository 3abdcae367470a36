"""Run a builder in new interpreters. A set of strings keeps one order for the life of a process."""

import inspect
import json
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from importlib import import_module, util
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from prefixlint.testing._builders import build
from prefixlint.traffic.bodies import jsonable

_CHILD = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from prefixlint.testing._interpreters import serve; serve(sys.argv[2])"
)


def build_in_fresh_interpreters(
    builder: Callable[..., Any], *arguments: Any, hash_seeds: int | Iterable[int] = 6
) -> list[dict[str, Any]]:
    """Return the first body that `builder(*arguments)` makes under each hash seed, given as a count or as the seeds.

    The function must be defined at the top level of a module, which each interpreter imports afresh.
    """
    count = 6 if hash_seeds is True else hash_seeds
    seeds = list(range(1, count + 1) if isinstance(count, int) else count)
    if len(seeds) < 2:
        raise ValueError("at least two hash seeds are needed to compare")
    keywords: dict[str, Any] = {}
    if isinstance(builder, partial):
        arguments, keywords, builder = (*builder.args, *arguments), builder.keywords, builder.func
    name = getattr(builder, "__qualname__", "<object>")
    if "<" in name or inspect.ismethod(builder):
        raise TypeError(f"a fresh interpreter cannot import {name}: define it at the top level of a module")
    job = pickle.dumps((builder.__module__, inspect.getfile(inspect.unwrap(builder)), name, arguments, keywords))
    with TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(partial(_run, job, Path(folder)), seeds, range(len(seeds))))


def _run(job: bytes, folder: Path, seed: int, number: int) -> Any:
    output = folder / f"{number}.json"  # not stdout, to which the builder may print
    command = [sys.executable, "-P", "-c", _CHILD, json.dumps(list(map(str, sys.path))), str(output)]
    done = subprocess.run(command, input=job, env={**os.environ, "PYTHONHASHSEED": str(seed)}, capture_output=True)
    if done.returncode or not output.exists():
        raise RuntimeError(f"the builder failed under PYTHONHASHSEED={seed}:\n{done.stderr.decode(errors='replace')}")
    return json.loads(output.read_bytes())


def serve(output: str) -> None:
    module_name, file, name, arguments, keywords = pickle.load(sys.stdin.buffer)
    builder: Any = reduce(getattr, name.split("."), _load(module_name, file))
    body = build(partial(builder, **keywords), *arguments)[0]
    Path(output).write_text(json.dumps(body, default=jsonable), encoding="utf-8")


def _load(name: str, file: str) -> Any:
    try:
        spec = None if name == "__main__" else util.find_spec(name)
    except ImportError:
        spec = None
    if spec is not None and spec.origin == file:
        return import_module(name)
    # pytest imports test files that are on no path, and a script must not run as `__main__` again.
    spec = util.spec_from_file_location("__builder__" if name == "__main__" else name, file)
    if spec is None or spec.loader is None:
        raise ImportError(f"{name} has no source file to import")
    module = sys.modules[spec.name] = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
