"""Add pins to the governance settings."""

import json
from collections.abc import Sequence
from pathlib import Path

from prefixlint.core.errors import UsageError
from prefixlint.core.files import replace_file

from ..dormancy import documents
from ..dormancy.assess import is_pinned
from ..items import Item
from ..settings import SETTINGS_PATH, parse_settings
from . import json_text
from .settings_file import exclusive


def add_pins(root: Path, items: Sequence[Item]) -> None:
    """The file is read under the lock, so that pins which are added at the same moment all stay."""
    documents.require_inside(root, SETTINGS_PATH)
    path = root / SETTINGS_PATH

    def read() -> bytes:
        return path.read_bytes() if path.exists() else b"{}\n"

    def require_unchanged() -> None:
        if read() != data:
            raise UsageError(
                f"{SETTINGS_PATH}: another program changed it, so nothing was pinned. Run the command again."
            )

    with exclusive(root):
        data = read()
        settings = parse_settings(data)
        if not (ids := [item.id for item in items if not is_pinned(item, settings)]):
            return
        encoding = json.detect_encoding(data)
        text = data.decode(encoding)
        if "pinned" in json.loads(text):
            text = json_text.add(text, ["pinned"], [(None, item_id) for item_id in ids])
        else:
            text = json_text.add(text, [], [("pinned", ids)])
        replace_file(path, text.encode(encoding), require_unchanged)
