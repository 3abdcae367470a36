"""The projects on which the floors of the clients other than Claude Code are compared with their real requests."""

import json

from floor_projects import GUIDE, LONG, SERVER, Link, Project, page, prose

CLIENTS = ("codex", "gemini", "opencode", "copilot")


def guide(seed, lines=30):
    return f"# Guide to {seed}\n\n" + "".join(f"- {prose((seed, n), 20)}\n" for n in range(lines))


def skills(count, words=45, folder=".agents/skills", prefix="task"):
    names = (f"{prefix}-{n:03}" for n in range(count))
    return {f"{folder}/{name}/SKILL.md": page(f"name: {name}\ndescription: {prose(name, words)}") for name in names}


def servers(folder="", off=(), **arguments):
    """Declare the same servers for every client."""
    launched = {name: {"command": "python3", "args": ["mcp_server.py", *words]} for name, words in arguments.items()}
    codex = "".join(
        f'[mcp_servers.{name}]\ncommand = "python3"\nargs = {json.dumps(server["args"])}\n'
        f"enabled = {json.dumps(name not in off)}\n"
        for name, server in launched.items()
    )
    local = {
        name: {"type": "local", "command": ["python3", *server["args"]], "enabled": name not in off}
        for name, server in launched.items()
    }
    files = {
        ".mcp.json": {"mcpServers": launched},
        ".github/copilot/settings.json": {"disabledMcpServers": list(off)},
        ".codex/config.toml": codex,
        ".gemini/settings.json": {"mcpServers": launched, "mcp": {"excluded": list(off)}},
        "opencode.json": {"mcp": local},
    }
    return {folder + name: content for name, content in (files | SERVER).items()}


def every_kind(folder=""):
    tag = folder.replace("/", "-")
    names = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".claude/CLAUDE.md", ".github/copilot-instructions.md")
    files = {name: guide(folder + name, 8) for name in (*names, ".claude/rules/all.md")}
    files |= {
        ".github/instructions/all.instructions.md": page("applyTo: '**'", prose(tag, 60)),
        ".github/instructions/py.instructions.md": page("applyTo: '**/*.py'\ndescription: Python style", LONG),
        ".claude/rules/scoped.md": page("paths:\n  - src/**\n  - lib/**", LONG),
        f".claude/commands/{tag}ship.md": page(f"description: {LONG}"),
        ".codex/agents/a.toml": f'name = "{tag}helper"\ndescription = "{LONG}"\ndeveloper_instructions = "Help."\n',
    }
    for top in ("agents", "codex", "gemini", "claude", "opencode", "github"):
        files |= skills(2, folder=f".{top}/skills", prefix=tag + top)
        files[f".{top}/agents/{tag}{top}.md"] = page(f"name: {tag}{top}\ndescription: {prose(top, 40)}")
    return {folder + name: content for name, content in files.items()} | servers(folder, db=["DB", "--tools", "3"])


ODD_SKILLS = {
    "no-name": f"description: {LONG}",
    "no-description": "name: no-description",
    "folder": f"name: renamed\ndescription: {LONG}",
    "colon": f"name: colon\ndescription: {LONG}: a [bracket",
    "block": f'name: block\ndescription: |\n  {LONG}\n\n  <b> & "quotes"',
    "dashes": f"name: dashes\ndescription: cut --- {LONG}",
    "manual": f"name: manual\ndescription: {LONG}\ndisable-model-invocation: true",
    "hint": f"name: hint\ndescription: {LONG}\nargument-hint: [a] [b]",
    "hint-list": f"name: hint-list\ndescription: {LONG}\nargument-hint: [a]",
    "long": f"name: long\ndescription: {prose(1, 400)}",
    "twin-1": f"name: twin\ndescription: {LONG}",
    "twin-2": f"name: twin\ndescription: {LONG}",
    "group/inner": f"name: inner\ndescription: {LONG}",
    "block/below": f"name: below\ndescription: {LONG}",
    ".hidden": f"name: hidden\ndescription: {LONG}",
    "skill-creator": f"name: skill-creator\ndescription: {LONG}",
}
ODD_AGENTS = (
    f"description: {LONG}",
    f'name: Two Words N\ndescription: |\n  {LONG}\n  "quoted"',
    "name: bare-N",
    f"description: {LONG}\nmode: primary",
    f"description: {LONG}\ndisable-model-invocation: true",
    f"description: {LONG}\ndisable: true",
)
IMPORTS = "See @a.md and (@b.md), not `@c.md`.\n```\n@c.md\n```\n@a.md @missing.md @scope/package @d/1.md\n"
MONOREPO = every_kind() | every_kind("web/") | every_kind("web/app/") | every_kind("api/")
PAST_THE_CAP = {f"{folder}AGENTS.md": guide(folder, 140) for folder in ("", "a/", "a/b/")}

PROJECTS = {
    "every-kind": Project(MONOREPO),
    "every-kind-nested": Project(MONOREPO, start="web/app"),
    "every-kind-plain-folder": Project(MONOREPO | {"api/src/mcp_server.py": SERVER["mcp_server.py"]}, start="api/src"),
    "claude-md-alone": Project({"CLAUDE.md": GUIDE, "a/CLAUDE.md": LONG}, start="a"),
    "claude-md-imports-agents-md": Project({"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": GUIDE}),
    "linked-files": Project(
        {"AGENTS.md": GUIDE, "CLAUDE.md": Link("AGENTS.md"), "GEMINI.md": Link("AGENTS.md")}
        | skills(5)
        | {".claude/skills": Link("../.agents/skills")}
    ),
    "imports": Project(
        {"AGENTS.md": IMPORTS, "GEMINI.md": f"# Gemini\n{IMPORTS}"}
        | {f"{name}.md": guide(name, 5) for name in "abc"}
        | {f"d/{n}.md": f"{prose(n, 60)}\n@{n + 1}.md and an open ` before @../c.md\n" for n in range(1, 12)}
    ),
    "one-file-past-codex-cap": Project({"AGENTS.md": guide("all", 400)}),
    "nested-past-codex-cap": Project(PAST_THE_CAP, start="a/b"),
    "200-skills": Project(skills(200)),
    "200-skills-nested": Project(skills(150) | skills(50, 15, "a/.agents/skills", "own"), start="a"),
    "700-short-skills": Project(skills(700, 3)),
    "codex-skill-descriptions": Project(
        skills(150) | {".codex/config.toml": "[features]\nomit_skill_descriptions = false\n"}
    ),
    "odd-skills": Project({f".agents/skills/{name}/SKILL.md": page(text) for name, text in ODD_SKILLS.items()}),
    "odd-agents": Project(
        {
            f".{top}/agents/{top}-{n}.md": page(text.replace(" N\n", f" {top}\n"))
            for top in ("github", "claude", "opencode")
            for n, text in enumerate(ODD_AGENTS)
        }
        | {
            ".codex/agents/w.toml": f'name = "worker"\ndescription = "{LONG}"\nmodel = "m"\n'
            'developer_instructions = "Work."',
            ".codex/config.toml": f'[agents.reviewer]\ndescription = "{LONG}"\n',
        }
    ),
    "many-tools": Project(servers(wide=["W", "--tools", "120", "--page", "50"], big=["BIG"])),
    "switched-off": Project(
        servers(off=["b"], a=["A", "--tools", "2"], b=["B", "--tools", "9"])
        | skills(3)
        | {
            ".agents/skills/task-000/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n",
            ".opencode/opencode.json": {
                "permission": {"skill": {"task-001": "deny"}},
                "tools": {"a_t1": False},
                "agent": {"explore": {"disable": True}},
            },
        }
    ),
    "settings": Project(
        {"AGENTS.md": GUIDE, "a/TEAM.md": guide("team"), "docs/a.md": guide("a", 5), "docs/b.md": guide("b", 5)}
        | skills(2, folder="a/.gemini/skills")
        | {
            ".codex/config.toml": 'project_doc_max_bytes = 6000\nproject_doc_fallback_filenames = ["TEAM.md"]\n'
            f'developer_instructions = "{LONG}"\n',
            "a/.gemini/settings.json": '// ours\n{"context": {"fileName": ["AGENTS.md", "TEAM.md"]},\n'
            '"skills": {"disabled": ["task-000"]}}',
            "opencode.jsonc": '{/* ours */ "instructions": ["docs/*.md", "**/TEAM.md"],}',
        },
        start="a",
    ),
    "user-level": Project(
        {"AGENTS.md": GUIDE, "GEMINI.md": LONG}
        | {
            f"~/{name}": guide(name, 5)
            for name in (
                ".codex/AGENTS.md",
                ".gemini/GEMINI.md",
                ".config/opencode/AGENTS.md",
                ".copilot/copilot-instructions.md",
            )
        }
        | skills(3, folder="~/.agents/skills"),
        personal=True,
    ),
}
