"""Plant one ordinary mistake at a time in a copy of a real agent, and count those that the lint blocks.

A site is a statement whose text reaches a cached prefix ("prefix") or goes somewhere harmless ("safe").
A plant is blocked when a failing finding of its rule touches its line.
"""

import ast
import shutil
import tempfile
from collections import Counter
from itertools import cycle, groupby
from pathlib import Path

from benchmarks.accuracy.corpus import package_of_site, touches

MISTAKES = (
    ("volatile-time", "import time as time_module", 'time_module.strftime(" %H:%M:%S")'),
    ("volatile-random", "import uuid as uuid_module", "uuid_module.uuid4().hex"),
    ("volatile-time", "import datetime as datetime_module", 'f" {datetime_module.datetime.now().isoformat()}"'),
    ("unstable-order", "import os as os_module", '", ".join(set(os_module.environ["TAGS"].split()))'),
)
_STATEMENTS = (ast.Return, ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr)


def score(sites, tree_of, lint_tree):
    """Print each plant that gets the wrong verdict, and return the totals."""
    counts = Counter()
    for package, group in groupby(sites, package_of_site):
        with tempfile.TemporaryDirectory() as scratch:
            tree = shutil.copytree(tree_of(package), Path(scratch, "tree"))
            for site, mistake in zip(group, cycle(MISTAKES)):
                outcome = _outcome(tree, site, mistake, lint_tree)
                counts.update([site["expect"], (site["expect"], outcome)])
                if (outcome == "blocked") != (site["expect"] == "prefix"):
                    print(f"{package} {site['path']}:{site['line']}: {site['expect']} plant, {outcome}", flush=True)
    return (
        f"blocked {counts['prefix', 'blocked']}/{counts['prefix']} prefix plants "
        f"({counts['prefix', 'note']} more are notes), and {counts['safe', 'blocked']}/{counts['safe']} safe ones"
    )


def _outcome(tree, site, mistake, lint_tree):
    file = tree / site["path"]
    rule, imported, expression = mistake
    original = file.read_bytes()
    edited, line = planted(original, site["line"], imported, expression)
    file.write_bytes(edited)
    result = lint_tree(tree, tree.with_name("home"))  # one home, so that the cache is reused
    file.write_bytes(original)
    if touches(result.failing, [rule], site["path"], [line]):
        return "blocked"
    return "note" if touches(result.findings, [rule], site["path"], [line]) else "silent"


def planted(source, line, imported, expression):
    """The source with the expression added to one statement's text, and the line that now holds it."""
    module = ast.parse(source)
    statement = next(node for node in ast.walk(module) if isinstance(node, _STATEMENTS) and node.lineno == line)
    text = statement.value.args[0] if isinstance(statement, ast.Expr) else statement.value
    lines = source.splitlines(keepends=True)
    ends = ((text.end_lineno, text.end_col_offset, f") + {expression}"), (text.lineno, text.col_offset, "("))
    for row, column, added in ends:
        lines[row - 1] = lines[row - 1][:column] + added.encode() + lines[row - 1][column:]
    futures = [node for node in module.body if isinstance(node, ast.ImportFrom) and node.module == "__future__"]
    lines.insert(futures[-1].end_lineno if futures else 0, f"{imported}\n".encode())
    return b"".join(lines), text.end_lineno + 1
