"""`governor advise`. Each kind of advice is paired with its nearest twin that must get none."""

import subprocess

import pytest

FILLER = "and keep the change small enough that a reviewer can follow it without opening any other file first"
BASICS = "# Shop\n\nWe sell shoes.\n\n"


def bullets(count, subject="Handle the case"):
    return "".join(f"- {subject} number {number}, {FILLER}.\n" for number in range(count))


def steps(verb):
    return "".join(f"{number}. {verb} part {number} of the pipeline, {FILLER}.\n" for number in range(1, 9))


def code(language):
    lines = "".join(f"tool --option value_{number} target_{number}\n" for number in range(40))
    return f"```{language}\n{lines}```\n"


FACTS = "".join(
    f"- `store_{n}` holds the rows of `table_{n}`, which the worker reads in batches of {n}.\n" for n in range(18)
)
RELEASE = f"## Cutting a release\n\n{steps('Tag')}"
WEB = f"## Web\n\n{bullets(6)}"


@pytest.fixture
def shop(project):
    files = [f"api/m{n}.py" for n in range(14)] + [f"web/c{n}.ts" for n in range(4)]
    project.write(dict.fromkeys([*files, "api/tests/a.py", "web/tests/a.ts", "images/a.png"], ""))
    return project


def advise(project, *options):
    result = project.run("governor", "advise", "--format", "json", *options)
    assert (result.code, result.err) == (0, "")
    return result.json["advice"]


def floor(project, client="claude"):
    return project.run("governor", "floor", "--client", client, "--format", "json").json["floor"]["tokens"]


def apply(project, *numbers):
    patch = project.run("governor", "advise", "--diff", *numbers).out
    subprocess.run(["git", "apply"], cwd=project.root, input=patch.encode(), check=True)


@pytest.mark.parametrize(
    ("section", "kind", "target"),
    [
        (RELEASE, "skill", ".claude/skills/cutting-a-release/SKILL.md"),
        (f"## New warehouse\n\n{steps('Add')}", "skill", ".claude/skills/new-warehouse/SKILL.md"),
        (f"## New warehouse\n\n{steps('The worker reads')}", None, None),
        (f"## Before every release\n\n{steps('Run')}", None, None),
        (f"## Example client\n\n{code('python')}", "skill", ".claude/skills/example-client/SKILL.md"),
        (f"## Common commands\n\n{code('bash')}", None, None),
        (f"## Storage\n\n{FACTS}", "skill", ".claude/skills/storage/SKILL.md"),
        (f"## Storage\n\n{FACTS.replace('holds', 'must hold')}", None, None),
        (f"## Read a store through its own table\n\n{FACTS}", None, None),
        (f"## Images\n\n{bullets(6)}", None, None),  # nobody edits them
        (WEB, "path-scoped-rule", ".claude/rules/web.md"),
        (f"## Frontend conventions\n\n{bullets(6)}", "path-scoped-rule", ".claude/rules/frontend-conventions.md"),
        (f"## Looks\n\nWhen you edit `web/`:\n\n{bullets(6)}", "path-scoped-rule", ".claude/rules/looks.md"),
        (f"## Looks\n\n{bullets(6, 'In `web/c1.ts`, see')}", "path-scoped-rule", ".claude/rules/looks.md"),
        (f"## Looks\n\nUse the helper in `web/c1.ts`.\n\n{bullets(6)}", None, None),
        (f"## API\n\n{bullets(6)}", None, None),  # most of the code
        (f"## Tests\n\nSee `api/tests/a.py`.\n\n{bullets(6)}", None, None),  # there are other tests
        (f"## TypeScript style\n\n{bullets(6)}", "path-scoped-rule", ".claude/rules/typescript-style.md"),
        (f"## Python style\n\n{bullets(6)}", None, None),  # most of the code
        (f"<!-- tool start -->\n\n{RELEASE}\n<!-- tool end -->\n", None, None),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_section_moves_and_saves_what_the_advice_said(shop, section, kind, target):
    shop.write({"CLAUDE.md": f"{BASICS}{section}\n## Tone\n\nBe brief.\n"})
    found = advise(shop)
    assert [(piece["kind"], piece["changes"][-1]["path"]) for piece in found] == ([(kind, target)] if kind else [])
    if kind:
        assert (found[0]["line"], found[0]["end_line"]) == (5, 4 + section.count("\n"))
        before = floor(shop)
        apply(shop, 1)
        assert before - floor(shop) == found[0]["saving"] > 50
        assert section in (shop.root / target).read_text()
        assert (shop.root / "CLAUDE.md").read_text().endswith("\n\n## Tone\n\nBe brief.\n")
        assert advise(shop) == []


def test_text_that_codex_reads_moves_to_where_codex_can_reach_it(shop):
    shop.write({"AGENTS.md": BASICS + WEB, "web/AGENTS.md": "Old line.", ".codex/config.toml": ""})
    (shop.root / "CLAUDE.md").symlink_to("AGENTS.md")
    (piece,) = advise(shop)
    before = {client: floor(shop, client) for client in ("claude", "codex")}
    apply(shop)
    assert piece["savings"] == {client: tokens - floor(shop, client) for client, tokens in before.items()}
    assert (shop.root / "web/AGENTS.md").read_text() == f"Old line.\n\n{WEB}"
    assert "read `web/AGENTS.md`" in (shop.root / "CLAUDE.md").read_text()


def test_nothing_moves_to_a_file_that_git_ignores(shop):
    shop.write({"CLAUDE.md": f"{BASICS}{RELEASE}\n{WEB}", ".gitignore": ".claude/\n"})
    targets = {piece["changes"][-1]["path"] for piece in advise(shop)}
    assert targets == {".agents/skills/cutting-a-release/SKILL.md", "web/CLAUDE.md"}


def test_a_rule_about_one_folder_is_scoped_in_place(shop):
    shop.write({".claude/rules/ui.md": f"# Web\n\n{bullets(6)}"})
    (piece,) = advise(shop)
    assert piece["saving"] == floor(shop)
    apply(shop)
    assert (shop.root / ".claude/rules/ui.md").read_text().startswith('---\npaths: ["web/**"]\n---\n')


def test_moved_text_keeps_its_links_and_takes_no_name_that_is_in_use(shop):
    shop.write({".claude/skills/cutting-a-release/SKILL.md": "Mine.\n"})
    shop.write({"CLAUDE.md": f"{BASICS}{RELEASE}\nSee [this](docs/a.md#top), [that](#shop) and `f[0](x)`.\n"})
    apply(shop)
    moved = (shop.root / ".claude/skills/cutting-a-release-2/SKILL.md").read_text()
    assert moved.endswith("See [this](../../../docs/a.md#top), [that](../../../CLAUDE.md#shop) and `f[0](x)`.\n")


PASSAGE = f"Write the test first, {FILLER}.\nThen watch it fail, {FILLER}.\n"


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"CLAUDE.md": f"{PASSAGE}\n## Later\n\nOne.\n\n{PASSAGE}"}, ("CLAUDE.md", 8)),
        (
            {"CLAUDE.md": PASSAGE, ".claude/rules/a.md": "One.\n\n" + PASSAGE.replace("\n", " ")},
            (".claude/rules/a.md", 3),
        ),
        # Codex reads only AGENTS.md, so that copy stays although it is sent second.
        ({"CLAUDE.md": f"@AGENTS.md\n\n{PASSAGE}", "AGENTS.md": PASSAGE}, ("CLAUDE.md", 3)),
        # Only Copilot reads both, and each file has a client that reads nothing else.
        ({"CLAUDE.md": PASSAGE, "AGENTS.md": PASSAGE, ".github/copilot-instructions.md": "Hi.\n"}, None),
        ({"CLAUDE.md": "Be brief.\n\n## Later\n\nBe brief.\n"}, None),
    ],
)
def test_a_repeated_passage_goes_only_where_no_client_loses_it(project, files, place):
    project.write(files)
    found = advise(project)
    assert [(piece["kind"], piece["path"], piece["line"]) for piece in found] == (
        [("duplicate", *place)] if place else []
    )
    if place:
        before = floor(project)
        apply(project)
        assert before - floor(project) == found[0]["saving"]


@pytest.mark.parametrize(
    ("line", "file", "edited"),
    [
        ("@docs/db.md", "docs/db.md", "Read [docs/db.md](docs/db.md) when you need it."),
        ("See @docs/db.md.", "docs/db.md", "See [docs/db.md](docs/db.md)."),
        ("@AGENTS.md", "AGENTS.md", None),
    ],
)
def test_an_import_becomes_a_link(project, line, file, edited):
    project.write({"CLAUDE.md": f"{BASICS}{line}\n", file: bullets(12)})
    found = advise(project)
    assert [piece["kind"] for piece in found] == ["import"] * bool(edited)
    if edited:
        before = floor(project)
        apply(project)
        assert before - floor(project) == found[0]["saving"]
        assert (project.root / "CLAUDE.md").read_text() == f"{BASICS}{edited}\n"


@pytest.mark.parametrize("path", [".claude/agents/infra.md", ".claude/skills/infra/SKILL.md"])
def test_a_long_description_keeps_what_the_model_chooses_by(project, path):
    details = "".join(f"  It knows detail {number}, {FILLER}.\n" for number in range(6))
    ends = "Use when a deploy fails. Do not use for billing."
    project.write(
        {path: f"---\nname: infra\ndescription: >\n  Runs our servers.\n{details}  {ends}\nmodel: opus\n---\nBody\n"}
    )
    (piece,) = advise(project)
    before = floor(project)
    apply(project)
    assert before - floor(project) == piece["saving"]
    text = (project.root / path).read_text()
    head = f'---\nname: infra\ndescription: "Runs our servers. {ends}"\nmodel: opus\n---\n'
    assert text == f"{head}\n{' '.join(details.split())}\n\nBody\n"


@pytest.mark.parametrize(
    ("description", "short"),
    [
        (f"Use when a deploy fails. Examples: <example>{FILLER * 9}</example>", "Use when a deploy fails."),
        ("word " * 300, " ".join(["word"] * 59) + "..."),
        (f"Use when a deploy fails, {FILLER}.", None),
    ],
    ids=["examples", "one endless sentence", "short enough"],
)
def test_other_shapes_of_description(project, description, short):
    project.write({".claude/agents/infra.md": f'---\nname: infra\ndescription: "{description}"\n---\nBody\n'})
    assert [piece["changes"][0]["text"] for piece in advise(project)] == [f'description: "{short}"\n'] * bool(short)


@pytest.mark.parametrize("save", [lambda text: ("\ufeff" + text).replace("\n", "\r\n"), str.rstrip])
def test_a_file_as_people_save_it_gets_the_same_advice_and_keeps_its_form(shop, save):
    text = f"{BASICS}{RELEASE}\n{WEB}"
    shop.write({"CLAUDE.md": text})
    clean = advise(shop)
    shop.write({"CLAUDE.md": save(text).encode()})
    assert advise(shop) == clean
    promised = shop.run("governor", "advise", "--format", "json").json["clients"][0]
    apply(shop)
    assert floor(shop) == promised["tokens"] - promised["saving"]
    assert (shop.root / "CLAUDE.md").read_bytes().startswith(save(BASICS).encode())


def test_tokens_by_heading(project):
    project.write(
        {"CLAUDE.md": "# A\n\none two\n\n## B\n\n```sh\n# no heading\n```\n\n<!-- not sent -->\n\n## C\n\nthree\n"}
    )
    headings = project.run("governor", "advise", "--format", "json").json["headings"]
    assert [(h["title"], h["line"], h["end_line"]) for h in headings] == [
        ("", 1, 15),
        ("A", 1, 15),
        ("B", 5, 9),
        ("C", 13, 15),
    ]
    assert (headings[3]["tokens"], headings[1]["own_tokens"]) == (4, 5)
    assert "## B (line 5)" in project.run("governor", "advise").out


def test_advise_edits_nothing_and_refuses_a_number_that_it_did_not_list(shop):
    shop.write({"CLAUDE.md": BASICS + RELEASE})
    shop.commit()
    assert "1. CLAUDE.md:5-14 saves" in shop.run("governor", "advise").out
    assert shop.run("governor", "advise", "--diff", 2).code == 2
    assert shop.git("status", "--porcelain") == ""


def test_floor_over_budget_shows_the_best_three(shop):
    sections = [RELEASE, WEB, f"## Example client\n\n{code('python')}", f"## Storage\n\n{FACTS}"]
    shop.write({"CLAUDE.md": BASICS + "\n".join(sections), ".claude-code/governance.json": {"tokenBudget": 10}})
    (finding,) = shop.run("governor", "check", "--format", "json").json["findings"]
    shown = [f"CLAUDE.md:{piece['line']}-{piece['end_line']}" in finding["help"] for piece in advise(shop)]
    assert shown == [True, True, True, False]


@pytest.mark.parametrize("how", ["--staged", "--base=HEAD~", "--all"])
@pytest.mark.parametrize("name", ["CLAUDE.md", "notes.md"])
@pytest.mark.parametrize("can_move", [True, False])
def test_the_gate_leads_with_what_the_change_added(shop, how, name, can_move):
    old = f"{BASICS}## Example client\n\n{code('python')}\n"
    shop.write({name: old, ".claude-code/governance.json": {"tokenBudget": 450}})
    if name != "CLAUDE.md":
        (shop.root / "CLAUDE.md").symlink_to(name)
    shop.commit()
    before = floor(shop)
    shop.write({name: old + (RELEASE if can_move else f"## Style\n\n{bullets(9)}")})
    shop.git("add", "-A")
    if how.startswith("--base"):
        shop.commit()
    (finding,) = shop.run("governor", "check", how, "--format", "json").json["findings"]
    new, _, older = finding["help"].partition("In older text")
    line = old.count("\n") + 1
    assert new.startswith("shorten what this change adds at ") and f".md:{line} (+{floor(shop) - before:,})" in new
    assert (f"move {name}:{line}-" in new) == can_move
    assert f"move {name}:{line}-" not in older and "to a skill" in older


def test_a_small_item_keeps_its_short_bar_when_a_large_one_changes(shop):
    shop.write({"CLAUDE.md": BASICS + bullets(100), ".claude/skills/a/SKILL.md": f"---\ndescription: {FILLER}\n---\n"})
    shop.commit()
    shop.write({"CLAUDE.md": BASICS + bullets(300)})
    rows = shop.run("governor", "check", "--base", "HEAD").out.splitlines()
    assert [row.count("█") for row in rows if row.startswith("  skill:a")] == [1]
