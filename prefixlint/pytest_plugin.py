"""The entry point that pytest loads in every run. Without `--prefixlint` it imports nothing more."""

from __future__ import annotations

import pytest

MARKER = "no_prefixlint"


def pytest_addoption(parser: pytest.Parser) -> None:
    about = "fail each test whose requests to a model lose their cached prompt prefix"
    parser.getgroup("prefixlint").addoption("--prefixlint", action="store_true", help=about)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{MARKER}: do not check this test's requests under --prefixlint")
    if config.getoption("prefixlint"):
        from prefixlint.core.errors import UsageError
        from prefixlint.testing._plugin import Watcher

        try:
            config.pluginmanager.register(Watcher(config.rootpath), "prefixlint-watcher")
        except UsageError as error:
            raise pytest.UsageError(f"prefixlint: {error}") from None
