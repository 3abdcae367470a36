"""Output styles. Only the chosen one loads."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...files.reader import Reader
from ..survey import Piece, Source, counted
from . import facts
from .survey import ClaudeSurvey


class Style(NamedTuple):
    name: str
    path: Path
    piece: Piece
    forced: bool


def read_style(survey: ClaudeSurvey) -> list[Source]:
    chosen = survey.settings.value("outputStyle")
    if not chosen:
        return []
    for folder in survey.client_folders("output-styles", user_first=False):
        for style in styles_in(survey, survey.reader, survey.reader.markdown_files(folder)):
            if style.name == chosen:
                return [Source(survey.item("style", chosen, style.path, observable=False), [style.piece])]
    if tokens := facts.BUILT_IN_STYLES.get(chosen.lower()):
        path = next(layer.path for layer in reversed(survey.settings.layers) if "outputStyle" in layer.values)
        piece = counted("style", tokens - facts.STYLE_IDENTITY_TOKENS, f"the built-in style {chosen}")
        return [Source(survey.item("style", chosen, path, observable=False), [piece])]
    return []


def styles_in(survey: ClaudeSurvey, reader: Reader, files: list[Path], prefix: str = "") -> Iterator[Style]:
    for path in files:
        if page := reader.page(path):
            name = prefix + (page.text("name") or path.stem)
            reminder = f"{name} output style is active. Remember to follow the specific guidelines for this style."
            text = f"# Output Style: {name}\n{page.body.strip()}\n\n"
            piece = survey.piece("style", f"{text}{reminder}\n\n" if survey.settings.value("outputStyle") else text)
            yield Style(name, path, piece, page.flag("force-for-plugin"))
