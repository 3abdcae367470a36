"""The agent clients. Each is a `Client`: a few tables, and the code that renders what it sends.

`benchmarks/floor/compare_clients.py` compares the models with the real clients' requests.
"""

from ..claude.client import CLAUDE
from .codex import CODEX
from .copilot import COPILOT
from .cursor import CURSOR
from .gemini import GEMINI
from .opencode import OPENCODE

CLIENTS = {client.name: client for client in (CLAUDE, CODEX, GEMINI, OPENCODE, COPILOT, CURSOR)}
