"""Peak memory of a command and its workers together."""

import subprocess
import time
from contextlib import suppress

import psutil

SAMPLE_SECONDS = 0.01


def peak_megabytes(command, folder, environment):
    """The sampled sum of resident sets, so a page that processes share counts once for each of them."""
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    peak = 0
    with psutil.Popen(command, cwd=folder, env=environment, **silent) as parent:
        while parent.poll() is None:
            with suppress(psutil.NoSuchProcess):  # a worker has just ended
                peak = max(peak, sum(each.memory_info().rss for each in (parent, *parent.children(recursive=True))))
            time.sleep(SAMPLE_SECONDS)
    if parent.returncode not in (0, 1):
        raise SystemExit(f"exit {parent.returncode} in {folder}, so memory was not measured")
    return peak / 10**6
