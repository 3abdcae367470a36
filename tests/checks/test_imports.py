"""The walk's modules call one another in a ring, so the first one to be imported must not matter."""

import subprocess
import sys

IMPORT_EACH_FIRST = """
import importlib, pkgutil, sys
from prefixlint.checks import evaluate

for name in [each.name for each in pkgutil.iter_modules(evaluate.__path__, "prefixlint.checks.evaluate.")]:
    for loaded in [each for each in sys.modules if each.startswith("prefixlint.checks.evaluate")]:
        del sys.modules[loaded]
    importlib.import_module(name)
    print(name)
"""


def test_each_module_of_the_walk_can_be_imported_first():
    run = subprocess.run([sys.executable, "-c", IMPORT_EACH_FIRST], capture_output=True, text=True, check=False)
    assert run.stderr == ""
    assert "prefixlint.checks.evaluate.callers" in run.stdout.split()
