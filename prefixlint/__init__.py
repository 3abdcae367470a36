"""A lint for prompt-prefix and cache hygiene. This module and `prefixlint.testing` are the public API."""

__version__ = "0.2.0"
__all__ = ["PluginGovernor", "fingerprint"]

# Every command and hook loads this file, so an export is imported only when it is first used.
_EXPORTS = {"PluginGovernor": "prefixlint.governor.plugin_governor", "fingerprint": "prefixlint.traffic.fingerprints"}

TYPE_CHECKING = False
if TYPE_CHECKING:
    from prefixlint.governor.plugin_governor import PluginGovernor
    from prefixlint.traffic.fingerprints import fingerprint


def __getattr__(name: str) -> object:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    globals()[name] = getattr(import_module(_EXPORTS[name]), name)
    return globals()[name]
