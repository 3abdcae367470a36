"""A message that says why nothing fails also names the next step, and that step works."""

LONG = "Keep answers short. " * 2000


def test_growth_that_is_committed_points_to_base(repo):
    repo.configure(gate="growth")
    repo.commit()
    repo.git("switch", "-qc", "work")
    repo.write({"CLAUDE.md": LONG})
    repo.commit()
    result = repo.run("check")
    assert result.code == 0 and "No growth since HEAD; `--base main` judges the whole branch" in result.out
    assert repo.run("check", "--base", "main").code == 1
    assert "No growth since work\n" in repo.run("check", "--base", "work").out


def test_a_client_that_is_only_reported_says_how_to_enforce_it(repo):
    repo.write({"CLAUDE.md": "Be brief.\n", "AGENTS.md": LONG})
    result = repo.run("check")
    assert result.code == 0 and '* reported only; to enforce its budget, add it to "clients"' in result.out
    name = result.out.partition('is reported only; add "')[2].partition('"')[0]
    repo.configure(clients=["claude", name])
    assert repo.run("check").code == 1


def test_no_usage_says_how_to_share_it_and_does_not_deny_an_unreadable_file(repo):
    repo.write({"CLAUDE.md": "Be brief.\n"})
    last = repo.run("check").out.splitlines()[-1]
    assert "nobody has shared usage yet" in last and "`prefixlint governor sync --push`" in last
    repo.write({".claude-code/usage/one.json": "{"})
    assert "no shared usage could be used" in repo.run("check").out
