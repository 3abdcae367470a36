"""Add a pin to the governance settings."""

import json
from pathlib import Path

from prefixlint.core.files import replace_file

from ..dormancy import documents
from ..settings import SETTINGS_PATH
from . import json_text


def add_pin(root: Path, item_id: str) -> None:
    """The settings must have been loaded, and so be valid."""
    documents.require_inside(root, SETTINGS_PATH)
    path = root / SETTINGS_PATH
    data = (path.read_bytes() if path.exists() else b"").strip() and path.read_bytes()
    encoding = json.detect_encoding(data)
    text = data.decode(encoding) or "{}\n"
    if "pinned" in json.loads(text):
        text = json_text.add(text, ["pinned"], None, item_id)
    else:
        text = json_text.add(text, [], "pinned", [item_id])
    replace_file(path, text.encode(encoding))
