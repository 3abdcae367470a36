"""The survey of a project, with Claude Code's settings."""

from dataclasses import dataclass
from pathlib import Path

from ..survey import Survey
from .settings import ClientSettings, config_folder, read_client_settings


@dataclass(frozen=True)
class ClaudeSurvey(Survey):
    settings: ClientSettings

    @classmethod
    def of(cls, survey: Survey) -> "ClaudeSurvey":
        settings = read_client_settings(survey.reader, survey.start)
        return cls(survey.reader, survey.start, survey.lock, survey.count, survey.installed_plugins, settings)

    def client_folders(self, name: str, *, user_first: bool) -> list[Path]:
        """Return the folders such as `.claude/skills`, the one that wins a name first."""
        project = [folder / ".claude" / name for folder in self.project_folders]
        user = [config_folder() / name] if self.reader.personal else []
        return user + project if user_first else project + user
