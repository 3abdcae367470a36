"""Facts about Claude Code's own first request. `benchmarks/floor/compare.py` checks them against a client."""

from typing import NamedTuple

VERSION = "2.1.358"

MAX_IMPORT_HOPS = 4
MAX_SKILL_TEXT = 1536
MAX_FIRST_LINE = 100
MAX_SERVER_TEXT = 4096
MAX_HOOK_OUTPUT = 10_000
HOOK_PREVIEW = 2000
HOOK_PREVIEW_FRAME_TOKENS = 120
"""The notice around a preview, most of it the path of the file that holds the whole output."""
MAX_MEMORY_LINES = 200
MAX_MEMORY_CHARACTERS = 25_000

IMPORTABLE_SUFFIXES = frozenset(
    """adoc asciidoc astro bash bat c cc cfg clj cljc cljs cjs cmake cmd conf config cpp cs css csv cts cxx dart diff
    edn ejs elm env erb erl ex exs f f90 f95 fish for go gql gradle graphql h hbs hpp hrl hs htm html hxx ini jade java
    js json jsx kt kts latex less lhs lock log lua make makefile md mjs ml mli mts org patch php pl pm properties proto
    ps1 pug py pyi pyw r rake rb rs rst sass sbt scala scss sh sql svelte swift tex text toml ts tsx txt vue xml yaml
    yml zsh""".split()  # noqa: SIM905
)


class Bundled(NamedTuple):
    width: int
    tokens: int


BUNDLED_SKILLS = {
    "dataviz": Bundled(1447, 328),
    "update-config": Bundled(707, 152),
    "keybindings-help": Bundled(248, 57),
    "code-review": Bundled(1075, 258),
    "simplify": Bundled(188, 42),
    "fewer-permission-prompts": Bundled(191, 39),
    "loop": Bundled(344, 91),
    "claude-api": Bundled(1184, 326),
    "workflow-authoring": Bundled(252, 50),
    "run": Bundled(368, 82),
    "plugin-authoring": Bundled(275, 67),
    "init": Bundled(67, 16),
    "security-review": Bundled(90, 17),
}
ALWAYS_BUNDLED = "plugin-authoring"
DROPPABLE_BUNDLED = ("init", "security-review")
"""These come last in the listing, and lose their descriptions as a project's entries do."""
COMMIT_CHECK_SKILLS = {"verify": 21, "simplify": 22}
"""A project skill of one of these names adds a line to the shell tool's description."""

BUILT_IN_AGENTS = {"claude": 33, "Explore": 111, "general-purpose": 61, "Plan": 71, "statusline-setup": 26}
BUILT_IN_STYLES = {"explanatory": 213, "learning": 1008, "concise": 324, "proactive": 285}
STYLE_IDENTITY_TOKENS = 6
"""With any output style, the first sentence of the system text is longer."""

DENIED_TOOL_SAVINGS = {
    "Agent": 1509,
    "Bash": 122,
    "Edit": 208,
    "ListAgents": 436,
    "Read": 495,
    "ReportFindings": 544,
    "ScheduleWakeup": 1078,
    "Workflow": 1329,
    "Write": 141,
    "Skill": 449,
}
AUTO_MEMORY_TOKENS = 463
GIT_INSTRUCTION_TOKENS = 472
WORKFLOW_SKILL = "workflow-authoring"
WORKFLOW_GUIDE_TOKENS = 4209
"""Where the skill that explains workflows is not listed, its text moves into the Workflow tool's description."""
VARIABLE_EFFECTS = {
    "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": 122,
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": -331,
    "CLAUDE_CODE_DISABLE_CRON": -103,
}
PLAN_MODE_TOKENS = 439
LANGUAGE_TOKENS = 101
ATTRIBUTION_TOKENS = 136
ATTRIBUTION_LINES = {"commit": (8, 21), "pr": (8, 17)}
"""The tokens of each line's heading, and of its default text."""

RESOURCE_TOOLS = "ListMcpResourcesTool\nReadMcpResourceDirTool\nReadMcpResourceTool\n"
RESOURCE_TOOL_TOKENS = 463
BUILT_IN_DEFERRED_SIZE = 29_000
TOOL_CHARACTERS_PER_TOKEN = 2.5

DEFAULT_MODEL = "claude-opus-5-6"
