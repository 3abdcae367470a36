"""The projects on which the floor is compared with the real client. The unit tests build the same ones."""

import json
import random
import shutil
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).parent
WORDS = (  # noqa: SIM905
    "review the migration before you deploy, and check each service for errors; prefer small changes with tests. "
    "Use when a user asks about billing, `make release`, API keys or the database schema (PostgreSQL 16)."
).split()


class Link(str):
    """A symbolic link to this target."""


@dataclass
class Project:
    files: dict = field(default_factory=dict)
    """Text, bytes, a `Link`, a `Path` to copy, or anything else as JSON. `~/` is the home folder."""
    fixture: str = ""
    start: str = "."
    personal: bool = False
    modes: tuple = ("", "false")
    """The ENABLE_TOOL_SEARCH that takes effect when it is built with tool search, and without."""

    def build(self, root, home, tool_search=True):
        if self.fixture:
            shutil.copytree(HERE / "fixtures" / self.fixture, root, dirs_exist_ok=True)
        for name, content in self.files.items():
            write(home / name[2:] if name.startswith("~/") else root / name, content)
        (root / self.start).mkdir(parents=True, exist_ok=True)
        if not tool_search:
            path = root / self.start / ".claude/settings.json"
            settings = json.loads(path.read_bytes()) if path.exists() else {}
            write(path, {**settings, "env": {**settings.get("env", {}), "ENABLE_TOOL_SEARCH": "false"}})


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Link):
        path.symlink_to(content)
    elif isinstance(content, Path):
        shutil.copyfile(content, path)
    else:
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())


def prose(seed, words):
    chooser = random.Random(str(seed))
    return "Please " + " ".join(WORDS[int(chooser.random() * len(WORDS))] for _ in range(words))


def page(front_matter, body="The body is not sent."):
    return f"---\n{front_matter}\n---\n{body}\n"


def skills(count, words=45, folder=".claude/skills"):
    return {f"{folder}/task-{n:03}/SKILL.md": page(f"description: {prose(n, words)}") for n in range(count)}


def agents(count, folder=".claude/agents"):
    examples = 'Examples: <example>Context: a review.\\nuser: "Look at this"\\nassistant: "I will."</example>'
    tools = ["", "\ntools: Read, Grep, Bash(git log:*)", "\ntools:\n  - Read\n  - Edit", "\ndisallowedTools: Write"]
    return {
        f"{folder}/team-{n % 3}/{n}.md": page(f"name: helper-{n}\ndescription: {prose(n, 40)} {examples}{tools[n % 4]}")
        for n in range(count)
    }


def server(*arguments, **config):
    return {"command": "python3", "args": ["mcp_server.py", *arguments], **config}


def start_hooks(*commands):
    return {"SessionStart": [{"hooks": [{"type": "command", "command": command} for command in commands]}]}


def settings(**values):
    return {".claude/settings.json": values}


SERVER = {"mcp_server.py": HERE / "mcp_server.py"}
GUIDE = "# Guide\n\n" + "\n".join(f"- {prose(n, 20)}" for n in range(30)) + "\n"
LONG = prose("long", 60)
ODD_FRONT_MATTER = [
    f"description: {LONG}: with a colon [and a bracket",
    f"description: >-\n  {LONG}\n\n  a second paragraph\nwhen_to_use: |\n  {LONG}\n  <now>",
    f"description: |\n  {LONG}\nargument-hint: [a] [b]",
    f"description: {LONG}\nargument-hint: [a] [b]\nmetadata:\n\tkey: value",
    f"description: {LONG}\nmetadata:\n  key: a: b",
    f'description: "{LONG}\n{LONG}"',
    f'description: "quoted" {LONG}',
    f"description: short\ndescription: {LONG}",
    f"description: cut here --- {LONG}",
    f"description: cut here # {LONG}",
    f"description: {LONG}\ndisable-model-invocation: yes",
    f"description: {LONG}\npaths: [src/**]\nhint: a: b",
    f"description: {LONG}\npaths: '**'",
    f"description:\n  - {LONG}",
    f"description: |\n \t{LONG}",
    f"name: Two Words\ndescription: {'<tag> ' * 300}",
    f"name: other\ndescription: {'漢字😀' * 500}",
]
MARKET = {
    "extraKnownMarketplaces": {"acme": {"source": {"source": "directory", "path": "./market"}}},
    "enabledPlugins": {f"{name}@acme": name != "off" for name in ("own", "listed", "single", "shared", "off")},
}

PROJECTS = {
    "full": Project(SERVER, "full"),
    "full-personal": Project(SERVER, "full", personal=True),
    "agents-md": Project(fixture="agents-md"),
    "with-plugins": Project({"market/kit/mcp_server.py": HERE / "mcp_server.py"}, "with-plugins"),
    "past-the-listing-cap": Project(skills(200)),
    "past-the-cap-wide-text": Project(
        {
            f".claude/skills/s{n}/SKILL.md": page(f"description: {'移行を確認する。' * (10 + n % 30)}")
            for n in range(120)
        }
    ),
    "lower-listing-cap": Project(skills(60) | settings(skillListingBudgetFraction=0.004, skillListingMaxDescChars=200)),
    "agents-md-behind-a-link": Project(
        {"CLAUDE.md": Link("docs/AGENTS.md"), "docs/AGENTS.md": GUIDE + "@a.md", "docs/a.md": LONG}
    ),
    "agents-md-imported": Project(
        {"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": GUIDE, ".claude/rules/a.md": Link("../../AGENTS.md")}
    ),
    "agents-md-after-an-empty-file": Project({"CLAUDE.md": "", "AGENTS.md": GUIDE}),
    "linked-skill-folders": Project(
        skills(12, folder=".agents/skills")
        | {f".claude/skills/task-{n:03}": Link(f"../../.agents/skills/task-{n:03}") for n in range(9)}
        | {".claude/skills/again": Link("task-000"), ".claude/commands": Link("../prompts"), "prompts/ship.md": LONG}
        | {"prompts/circle": Link("."), ".claude/rules/team": Link("../../rules"), "rules/style.md": GUIDE}
    ),
    "dozens-of-agents": Project(agents(48) | {".claude/agents/x.md": page(f"name: Explore\ndescription: {LONG}")}),
    "odd-front-matter": Project(
        {f".claude/skills/s{n}/SKILL.md": page(text) for n, text in enumerate(ODD_FRONT_MATTER)}
        | {f".claude/agents/{n}.md": page(f"name: a{n}\n{text}") for n, text in enumerate(ODD_FRONT_MATTER[:-2])}
        | dict.fromkeys((f".claude/commands/kit/{name}.md" for name in ("skill", "hidden", "below/shown")), LONG)
        | {".claude/commands/s10.md": LONG, ".claude/commands/code-review.md": LONG, ".claude/commands/verify.md": LONG}
        | {".claude/workflows/w.js": f"export const meta = {{name: 'audit', description: '{LONG}'}}\n"}
    ),
    "odd-imports": Project(
        {
            "CLAUDE.md": "| a |\n|---|\n| @t.md |\n\n<!-- c --> @c.md\n\n<div>\n@no1.md\n</div>\n\n"
            "- `x @l.md y`\n\n@p.md, \\@no2.md @no.mdc @Makefile @scoped.md\n\n<!--\n" + GUIDE + "-->\n",
            "scoped.md": page("paths: src/**", LONG),
            ".claude/rules/bad.md": page("paths:\n  - **/*.ts", LONG),
        }
        | dict.fromkeys(("t.md", "c.md", "l.md", "p.md", "Makefile", "no1.md", "no2.md", "no.mdc"), LONG)
    ),
    "items-switched-off": Project(
        SERVER
        | skills(6)
        | agents(4)
        | {"CLAUDE.md": GUIDE + "@old/a.md", "old/a.md": GUIDE, ".claude/rules/x.md": GUIDE, ".claude/rules/y.md": LONG}
        | {".mcp.json": {"mcpServers": {name: server(name, "--tools", "3") for name in "abcde"}}}
        | settings(
            skillOverrides={
                "task-000": "off",
                "task-001": "user-invocable-only",
                "task-002": "name-only",
                "loop": "off",
            },
            permissions={"deny": ["Agent(helper-0)", "Skill(task-003)", "mcp__c", "mcp__d__t*", "Agent(Plan)"]},
            claudeMdExcludes=["**/old/**", "**/rules/{x,z}.md", "CLAUDE.md"],
            disabledMcpjsonServers=["a"],
            deniedMcpServers=[{"serverName": "b"}],
            disableAllHooks=True,
            hooks=start_hooks("cat CLAUDE.md"),
        )
    ),
    "invalid-settings": Project(
        skills(6) | settings(skillOverrides={"task-000": "off", "task-001": "sleep"}), modes=("", "")
    ),
    "client-text-changed": Project(
        {"CLAUDE.md": GUIDE * 2}
        | settings(
            attribution={"commit": "", "pr": "Made with care"},
            language="French",
            outputStyle="Explanatory",
            autoMemoryEnabled=False,
            permissions={"deny": ["Write"]},
        )
    ),
    "no-bundled-skills": Project(skills(5) | settings(disableBundledSkills=True, includeCoAuthoredBy=False)),
    "switches-in-env": Project(
        {"CLAUDE.md": GUIDE, ".claude/rules/a.md": LONG}
        | agents(40)
        | settings(env={f"CLAUDE_CODE_DISABLE_{name}": "1" for name in ("CLAUDE_MDS", "WORKFLOWS", "GIT_INSTRUCTIONS")})
    ),
    "no-bundled-skills-or-workflows": Project(
        agents(48) | settings(disableWorkflows=True, env={"CLAUDE_CODE_DISABLE_BUNDLED_SKILLS": "true"})
    ),
    "skill-tool-denied": Project(skills(20) | settings(permissions={"deny": ["Skill"]})),
    "shorter-server-text": Project(
        SERVER
        | {".mcp.json": {"mcpServers": {"big": server("BIG")}}}
        | settings(env={"CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH": "1000"})
    ),
    "hooks": Project(
        {"guide.txt": GUIDE, "long.txt": GUIDE * 4}
        | {"context.json": {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": LONG}}}
        | settings(
            hooks=start_hooks(
                "cat guide.txt", "cat guide.txt", "cat long.txt", "cat context.json", "cat guide.txt; exit 2"
            )
        )
    ),
    "paged-server": Project(
        SERVER | {".mcp.json": {"mcpServers": {"wide": server("W", "--tools", "40", "--page", "7")}}}
    ),
    "tool-search-auto": Project(
        SERVER
        | {".mcp.json": {"mcpServers": {"wide": server("W", "--tools", "40")}}}
        | settings(env={"ENABLE_TOOL_SEARCH": "auto"}),
        modes=("auto", "false"),
    ),
    "monorepo-package": Project(
        {"CLAUDE.md": GUIDE + "@outside.md", "outside.md": GUIDE, ".claude/rules/r.md": LONG, "web/CLAUDE.md": GUIDE}
        | {"web/app/CLAUDE.md": "@inside.md\n", "web/app/inside.md": LONG, "api/CLAUDE.md": GUIDE}
        | skills(4)
        | skills(2, 10, "web/app/.claude/skills")
        | agents(3)
        | settings(skillOverrides={"task-003": "off"}, hooks=start_hooks("cat CLAUDE.md")),
        start="web/app",
    ),
    "user-level": Project(
        skills(3)
        | skills(2, 90, "~/.claude/skills")
        | agents(3, "~/.claude/agents")
        | {"~/.claude/CLAUDE.md": GUIDE + "@~/notes.md", "~/notes.md": LONG, "~/.claude/rules/r.md": LONG}
        | {"CLAUDE.local.md": LONG, "AGENTS.md": GUIDE, "~/.claude/output-styles/s.md": LONG}
        | {
            "~/.claude/settings.json": {"outputStyle": "s"},
            "~/.claude/.claude.json": {"mcpServers": {"mine": server("M")}},
        }
        | {
            "~/.claude/skills/kit/.claude-plugin/plugin.json": {"name": "kit"},
            **skills(2, 30, "~/.claude/skills/kit/skills"),
        }
        | {".claude/settings.local.json": {"skillOverrides": {"task-002": "off"}}, **SERVER},
        personal=True,
    ),
    "plugin-layouts": Project(
        settings(**MARKET)
        | {
            "market/.claude-plugin/marketplace.json": {
                "name": "acme",
                "owner": {"name": "acme"},
                "plugins": [
                    {"name": "own", "source": "./own"},
                    {"name": "listed", "source": "./listed", "strict": False, "agents": ["./more/team-0/0.md"]},
                    {"name": "single", "source": "./single"},
                    {"name": "shared", "source": "./", "strict": False, "skills": ["./skills/task-001"]},
                    {"name": "off", "source": "./off"},
                ],
            },
            "market/own/.claude-plugin/plugin.json": {
                "name": "own",
                "commands": {"go": {"content": "Go.", "description": LONG}},
                "hooks": start_hooks('cat "${CLAUDE_PLUGIN_ROOT}/guide.txt"'),
                "mcpServers": {"db": server("DB", "--tools", "3")},
            },
            "market/own/guide.txt": GUIDE,
            "market/own/skills/go/SKILL.md": page("description: Hidden by the command."),
            "market/own/output-styles/s.md": page("force-for-plugin: true", LONG),
            "market/single/SKILL.md": page(f"name: solo\ndescription: {LONG}"),
        }
        | SERVER
        | skills(3, folder="market/skills")
        | skills(3, folder="market/off/skills")
        | agents(2, "market/listed/more")
        | agents(4, "market/own/agents")
    ),
}
