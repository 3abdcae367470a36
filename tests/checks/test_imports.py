"""The walk's modules call one another in a ring, so the first one to be imported must not matter."""

import subprocess
import sys

IMPORT_EACH_FIRST = """
import importlib, pkgutil, sys
import checks.flow, checks.prompts

names = [each.name for package in (checks.flow, checks.prompts)
         for each in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")]
for name in names:
    for loaded in [each for each in sys.modules if each.startswith(("checks.flow", "checks.prompts"))]:
        del sys.modules[loaded]
    importlib.import_module(name)
    print(name)
"""


def test_each_module_of_the_walk_can_be_imported_first():
    run = subprocess.run([sys.executable, "-c", IMPORT_EACH_FIRST], capture_output=True, text=True, check=False)
    assert run.stderr == ""
    assert "checks.flow.callers" in run.stdout.split()
