"""Advice to send less of a file: an import that could be a link, and a description that is too long."""

import json
import posixpath
import re
import textwrap
from collections.abc import Iterator, Mapping

from prefixlint.core.tokens import count_or_estimate

from ..files.front_matter import Page
from ..files.markdown import parse_instructions
from .edits import Advice, Change
from .outline import Document, Span

MAIN_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "copilot-instructions.md")
_LEAST_IMPORT_TOKENS = 200
_LONG_DESCRIPTION = 100
_MOST_CHARACTERS = 600
_CHOICE = re.compile(
    r"\b(?:use|invoke|trigger|activate|load|fire)\w*\b.{0,40}?\b(?:when|whenever|for|if|on|to)\b"
    r"|\b(?:do not|don't|never) (?:use|trigger|invoke)|\bnot for\b|\binstead\b|^for\b.*\b(?:use|see|defer)\b",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<!e\.g\.)(?<!i\.e\.)(?<!etc\.)(?<=[.!?])\s+(?=[A-Z])")


def import_to_link(importer: Document, loaded: Mapping[str, int]) -> Iterator[Advice]:
    """`loaded` has the tokens of each instruction file. One with the main instructions is imported on purpose."""
    changes: dict[str, list[Change]] = {}
    for block in importer.root.all_blocks:
        for name in parse_instructions(importer.text(block.span)).imports if block.kind != "code" else ():
            path = posixpath.normpath(posixpath.join(posixpath.dirname(importer.path), name))
            if loaded.get(path, 0) >= _LEAST_IMPORT_TOKENS and posixpath.basename(path) not in MAIN_FILES:
                changes.setdefault(path, []).extend(_links(importer, block.span, name, path))
    for path, edits in changes.items():
        if edits and all(importer.is_editable(change.span) for change in edits):
            reason = f"The import sends all of {path} with every request."
            edit = "Replace the import with a link, so that the agent reads the file only when it needs it."
            yield Advice("import", importer.path, edits[0].span, reason, edit, edits, loaded[path])


def _links(importer: Document, span: Span, name: str, path: str) -> Iterator[Change]:
    spelled, link = re.escape("@" + name.replace(" ", "\\ ")), f"[{path}]({name.replace(' ', '%20')})"
    for number in range(span.first, span.last + 1):
        line = importer.lines[number - 1]
        # An import on a line of its own becomes an instruction, or nothing would make the agent read the file.
        text = f"Read {link} when you need it." if re.fullmatch(rf"\s*{spelled}\s*", line) else link
        pieces = re.split(rf"(?<![\w`/]){spelled}(?![\w/-]|\.\w)", line)
        if len(pieces) > 1:
            yield Change(importer.path, Span(number, number), f"{text.join(pieces)}\n")


def shorter_description(path: str, text: str, page: Page, item_id: str) -> Advice | None:
    """The model chooses by the first sentence and by those on when to use it. The others can wait in the body."""
    description = " ".join(page.text("description").replace("\\n", " ").split())
    tokens = count_or_estimate(description) if len(description) > _LONG_DESCRIPTION else 0
    if tokens <= _LONG_DESCRIPTION:
        return None
    prose = re.split(r"(?:\bExamples?:\s*)?<example>", description)[0].strip() or description
    first, *others = dict.fromkeys(_SENTENCE_END.split(prose))
    kept = [
        first if len(first) <= _MOST_CHARACTERS else textwrap.shorten(first, _MOST_CHARACTERS // 2, placeholder="...")
    ]
    for sentence in filter(_CHOICE.search, others):
        kept += [sentence] if len(kept) == 1 or len(" ".join([*kept, sentence])) <= _MOST_CHARACTERS else []
    short, rest = " ".join(kept), " ".join(sentence for sentence in (first, *others) if sentence not in kept)
    if count_or_estimate(short) > 0.7 * tokens:
        return None
    document = Document(path, text)
    if (span := _field_span(document, "description")) is None:
        return None
    body = Span(document.front_matter_lines + 1, document.front_matter_lines)
    changes = [Change(path, span, f"description: {json.dumps(short, ensure_ascii=False)}\n")]
    changes += [Change(path, body, f"\n{rest}\n\n")] if rest else []
    steps = ["Move the other sentences to the body."] * bool(rest) + ["Delete the examples."] * (prose != description)
    reason = f"The description of {item_id} has {tokens:,} tokens, and is sent whether or not it is used."
    return Advice(
        "description",
        path,
        span,
        reason,
        " ".join([f'Shorten it to "{short}"', *steps]),
        changes,
        tokens - count_or_estimate(short),
    )


def _field_span(document: Document, key: str) -> Span | None:
    lines = document.lines[: max(document.front_matter_lines - 1, 0)]
    first = next((number for number, line in enumerate(lines, 1) if line.startswith(f"{key}:")), None)
    if first is None:
        return None
    following = (number for number, line in enumerate(lines, 1) if number > first and re.match(r"[^\s]", line))
    return Span(first, next(following, len(lines) + 1) - 1)
