"""Instructions that a client cuts, or sends twice."""

import pytest
from client_projects import PAST_THE_CAP, guide
from floor_projects import GUIDE, Link, page

from prefixlint.core.tokens import count

CODEX, COPILOT = {".codex/config.toml": ""}, {".github/copilot-instructions.md": "Be brief."}
CUT, TWICE = "instructions-truncated", "duplicate-instructions"


def test_the_file_that_crosses_codexs_cap_is_named_with_its_lost_lines(repo):
    repo.write(PAST_THE_CAP, CODEX)
    repo.configure(tokenBudget=99_000)
    assert repo.verdict() == (1, [(CUT, "warning")] * 2)
    dropped, cut = repo.findings
    sent, lines = repo.rendered("--client", "codex", "--start", "a/b"), PAST_THE_CAP["a/AGENTS.md"].splitlines()
    assert (cut["path"], lines[cut["line"] - 2] in sent, lines[cut["line"] - 1] in sent) == ("a/AGENTS.md", True, False)
    assert f"loses lines {cut['line']}-{len(lines)} of a/AGENTS.md" in cut["message"]
    assert "drops all of a/b/AGENTS.md" in dropped["message"]
    repo.write({".codex/config.toml": "project_doc_max_bytes = 65536"})
    assert repo.verdict() == (0, [])


@pytest.mark.parametrize(("size", "expected"), [(32_768, []), (32_769, [(CUT, "note")])])
def test_the_cap_is_in_bytes_and_is_a_note_where_codex_is_not_gated(repo, size, expected):
    repo.write({"AGENTS.md": "é " * 10_000 + "x" * (size - 30_000)})
    repo.configure(tokenBudget=99_000)
    assert repo.verdict() == (0, expected)


def test_copilot_sends_an_imported_agents_md_twice_and_a_linked_one_once(repo):
    repo.write({"CLAUDE.md": "# Claude\n\n@AGENTS.md\n", "AGENTS.md": GUIDE})
    assert repo.verdict() == (0, [(TWICE, "note")])
    repo.write(COPILOT)
    assert repo.verdict() == (1, [(TWICE, "warning")])
    (finding,) = repo.findings
    assert (finding["path"], finding["line"], "symbolic link" in finding["help"]) == ("CLAUDE.md", 3, True)
    assert (
        f"AGENTS.md:1-32 more than once, as CLAUDE.md:3 imports it, which wastes {count(GUIDE)}" in finding["message"]
    )
    (repo.root / "CLAUDE.md").unlink()
    repo.write({"CLAUDE.md": Link("AGENTS.md")})
    assert repo.verdict() == (0, [])


@pytest.mark.parametrize(("lines", "expected"), [(1, []), (3, [(TWICE, "note")]), (12, [(TWICE, "warning")])])
def test_a_passage_in_two_files_is_found_on_its_lines(repo, lines, expected):
    passage = "".join(GUIDE.splitlines(keepends=True)[4 : 4 + lines])
    repo.write(
        {"CLAUDE.md": GUIDE, ".claude/rules/a.md": page("owner: me", f"<!-- note -->\nOwn text.\n{passage}End.")}
    )
    assert repo.verdict()[1] == expected
    for finding in repo.findings:
        assert (finding["path"], finding["line"]) == (".claude/rules/a.md", 6)
        assert f".claude/rules/a.md:6-{5 + lines} twice" in finding["message"]
        assert f"also at CLAUDE.md:5-{4 + lines}" in finding["message"]


@pytest.mark.parametrize(
    "files",
    [
        {"CLAUDE.md": GUIDE, ".claude/rules/a.md": page("paths: src/**", GUIDE)},
        {"CLAUDE.md": GUIDE, "AGENTS.md": GUIDE, **COPILOT},
        {"web/CLAUDE.md": GUIDE, "api/CLAUDE.md": GUIDE},
        {"CLAUDE.md": "".join(f"Step {n}:\n```sh\nmake test\n```\n\n| a | b |\n|---|---|\n" for n in range(60))},
    ],
    ids=["loaded later", "identical files are sent once", "never loaded together", "short repeats"],
)
def test_what_is_not_sent_twice_is_no_duplicate(repo, files):
    repo.write(files)
    assert repo.verdict() == (0, [])


@pytest.mark.parametrize("files", [{"CLAUDE.md": GUIDE * 2}, {"CLAUDE.md": GUIDE, "web/CLAUDE.md": GUIDE}])
def test_a_repeat_within_a_file_or_in_a_nested_one_is_a_duplicate(repo, files):
    repo.write(files)
    assert repo.verdict() == (1, [(TWICE, "warning")])


def test_the_growth_gate_fails_only_on_a_new_duplicate(repo):
    repo.write({"CLAUDE.md": GUIDE, "web/CLAUDE.md": GUIDE})
    repo.configure(gate="growth")
    repo.commit()
    assert repo.verdict() == (0, [(TWICE, "note")])
    repo.write({"api/CLAUDE.md": GUIDE})
    assert repo.verdict() == (1, [(TWICE, "warning"), (TWICE, "note")])
    assert repo.findings[0]["path"] == "api/CLAUDE.md"


def test_a_client_that_is_not_gated_gets_only_a_few_notes(repo):
    for n in range(8):
        repo.write({f"p{n}/CLAUDE.md": "@AGENTS.md\n", f"p{n}/AGENTS.md": guide(n)})
    assert repo.verdict() == (0, [(TWICE, "note")] * 3)
    assert "`--client copilot` lists 5 more" in repo.findings[-1]["message"]
    assert repo.verdict("--client", "copilot") == (1, [(TWICE, "warning")] * 8)
