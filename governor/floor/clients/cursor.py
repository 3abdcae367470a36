"""Cursor, counted from its rule files. No request of the real client was compared, so the model is unverified."""

from ...files.documents import strings
from ...files.front_matter import page_parser, quote_risky_values
from ..description import Client
from ..layout import Part
from ..survey import Survey
from .sources import Sources

_PARSE = page_parser(quote_risky_values)


def _instructions(survey: Survey) -> Part:
    """A rule with `alwaysApply` is sent whole. One with a description and no globs is only listed."""
    reader, sources = survey.reader, Sources(survey)
    for folder in survey.project_folders[::-1]:
        for path in reader.present(folder, ".cursorrules", "AGENTS.md"):
            if text := (reader.text(path) or "").strip():
                sources.add_file(path, f"{text}\n\n", text)
        for path in reader.walk(folder / ".cursor/rules") if ".cursor" in reader.names(folder) else ():
            page = reader.page(path, _PARSE) if path.suffix in (".mdc", ".md") else None
            if page and page.flag("alwaysApply"):
                sources.add_file(path, f"{page.body.strip()}\n\n", page.body)
            elif page and page.text("description") and not any(strings(page.fields.get("globs"))):
                sources.add_file(path, f"- {survey.portable(path)}: {page.text('description')}\n", section="rules")
    return Part(sources.all())


def _catalogue(survey: Survey) -> Part:
    for folder in survey.project_folders:
        for name in sorted(survey.reader.names(folder / ".cursor") & {"agents", "mcp.json", "skills"}):
            survey.reader.remark(folder / ".cursor" / name, "not counted: only Cursor's rule files are modelled")
    return Part([])


CURSOR = Client(
    name="cursor",
    title="Cursor",
    version=None,
    own_paths=(".cursor", ".cursorrules"),
    instruction_paths=("AGENTS.md", ".cursorrules"),
    catalogue_paths=(".cursor",),
    read_instructions=_instructions,
    read_catalogue=_catalogue,
)
