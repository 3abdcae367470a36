"""Let git fetch from a private repository whose checkout kept no credentials."""

import base64
import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def git_credentials() -> Iterator[None]:
    """Pass the `token` input through the environment, for this GitHub server only. It is never written to a file."""
    token, server = os.environ.get("INPUT_TOKEN", "").strip(), os.environ.get("GITHUB_SERVER_URL", "").rstrip("/")
    before = dict(os.environ)
    if token and server:
        login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        # The empty value drops a header that the checkout kept, because GitHub refuses a request with two.
        for index, header in enumerate(("", f"Authorization: basic {login}"), first):
            os.environ[f"GIT_CONFIG_KEY_{index}"] = f"http.{server}/.extraheader"
            os.environ[f"GIT_CONFIG_VALUE_{index}"] = header
            os.environ["GIT_CONFIG_COUNT"] = str(index + 1)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
