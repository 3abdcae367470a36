"""Hold a prompt prefix stable from inside a project's own tests."""

from prefixlint.testing._assertion import assert_stable_prefix
from prefixlint.testing._capture import UncapturedRequest, capture_requests
from prefixlint.testing._interpreters import build_in_fresh_interpreters
from prefixlint.testing._replies import ToolCall

__all__ = ["ToolCall", "UncapturedRequest", "assert_stable_prefix", "build_in_fresh_interpreters", "capture_requests"]
