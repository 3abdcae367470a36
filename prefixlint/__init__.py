"""A lint for prompt-prefix and cache hygiene. This module and `prefixlint.testing` are the public API."""

__version__ = "0.1.0"
