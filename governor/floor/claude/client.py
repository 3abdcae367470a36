"""Claude Code's description for the shared pipeline."""

from ..description import Client
from ..layout import Part
from ..survey import Survey
from . import facts
from .adjustments import read_adjustments
from .agents import read_agents
from .hooks import read_hooks
from .instructions import read_instructions
from .layout import catalogue_arrangers, instruction_arrangers
from .plugins import read_plugins
from .servers import read_servers, render_server
from .skills import read_skills
from .styles import read_style
from .survey import ClaudeSurvey


def _instructions(survey: Survey) -> Part:
    return Part(read_instructions(ClaudeSurvey.of(survey)), instruction_arrangers(survey))


def _catalogue(plain: Survey) -> Part:
    survey = ClaudeSurvey.of(plain)
    readers = (read_skills, read_agents, read_style, read_hooks, read_servers, read_plugins)
    sources = [source for read in readers for source in read(survey)]
    if survey.settings.value("agent"):
        message = 'the "agent" setting replaces the system prompt, and that change is not counted'
        survey.reader.remark(survey.settings.layers[-1].path, message)
    # A skill that only a person can invoke is not listed, so it is no item.
    loading = [source for source in sources if source.pieces or source.item.kind not in ("skill", "command")]
    return Part(loading, catalogue_arrangers(survey, sources), read_adjustments(survey, sources))


CLAUDE = Client(
    name="claude",
    title="Claude Code",
    version=facts.VERSION,
    own_paths=(),
    instruction_paths=("CLAUDE.md", "AGENTS.md"),
    catalogue_paths=(".claude", ".mcp.json"),
    read_instructions=_instructions,
    read_catalogue=_catalogue,
    render_server=render_server,
)
