"""The GitHub Action. `launch.py` installs prefixlint, and `step.py` is what then runs."""
