import sys

from prefixlint.cli import guarded
from prefixlint.cli.action.step import run

if __name__ == "__main__":
    sys.exit(guarded(run))
