"""Sub-agents: one uncapped line each."""

import re

from ...files.front_matter import Page
from ..survey import Piece, Source
from .survey import ClaudeSurvey

_TOOL = re.compile(r"(?:\([^()]*\)|[^\s,])+")
_MEMORY_TOOLS = ("Write", "Edit", "Read")


def read_agents(survey: ClaudeSurvey) -> list[Source]:
    reader = survey.reader
    agents: dict[str, Source] = {}
    for folder in reversed(survey.client_folders("agents", user_first=False)):
        for path in reader.markdown_files(folder):
            page = reader.page(path)
            if page is None or not page.fields:
                continue
            name, description = page.text("name"), page.text("description").replace("\\n", "\n")
            if not (name and description) or ":" in name or name.startswith("-"):
                reader.remark(path, "not counted: the client skips an agent without a plain name and a description")
                continue
            needs = tuple(f"skill:{skill}" for skill in _tool_names(page, "skills"))
            item = survey.item("agent", name, path, asleep=is_denied(survey, name), needs=needs)
            agents[name] = Source(item, [agent_entry(survey, name, description, page)])
    return [agents[name] for name in sorted(agents)]


def is_denied(survey: ClaudeSurvey, name: str) -> bool:
    return survey.settings.denies_agent(name) or not survey.settings.denied.isdisjoint(("Agent", "Task"))


def agent_entry(survey: ClaudeSurvey, name: str, description: str, page: Page) -> Piece:
    return survey.piece("agents", f"- {name}: {description} (Tools: {_tools(page)})\n", part=f"agent:{name}")


def _tools(page: Page) -> str:
    allowed, refused = _tool_names(page, "tools"), _tool_names(page, "disallowedTools")
    if not allowed or "*" in allowed:
        return f"All tools except {', '.join(refused)}" if refused else "All tools"
    if page.text("memory"):
        allowed += [tool for tool in _MEMORY_TOOLS if tool not in allowed]
    return ", ".join(tool for tool in allowed if tool not in refused) or "None"


def _tool_names(page: Page, key: str) -> list[str]:
    value = page.fields.get(key, "")
    return _TOOL.findall(value if isinstance(value, str) else ",".join(value))
