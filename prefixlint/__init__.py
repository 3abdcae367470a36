"""A lint for prompt-prefix and cache hygiene. This module and `prefixlint.testing` are the public API."""

__version__ = "0.1.0"
__all__ = ["PluginGovernor", "fingerprint"]

# Every command and hook loads this file, so an export is imported only when it is first used.
_EXPORTS = {"PluginGovernor": "governor.plugin_governor", "fingerprint": "prefixlint.traffic.fingerprints"}

TYPE_CHECKING = False
if TYPE_CHECKING:
    from governor.plugin_governor import PluginGovernor
    from prefixlint.traffic.fingerprints import fingerprint


def __getattr__(name: str) -> object:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    from prefixlint.core.siblings import import_privately

    module = _EXPORTS[name]
    globals()[name] = getattr((import_module if module.startswith("prefixlint.") else import_privately)(module), name)
    return globals()[name]
