import os
import sys

# `python -m` puts the working directory first, where the checked project could shadow any library.
if sys.path and sys.path[0] == os.getcwd():
    del sys.path[0]

from prefixlint.cli import main

if __name__ == "__main__":
    sys.exit(main())
