import pytest

IGNORE = "# prefixlint: ignore[volatile-time] -- one request a day"
TWO_FLOWS = """\
    import time
    from datetime import datetime

    def stamp():
        return datetime.now()  {source}

    def reply(client, history):
        text = f"It is {{stamp()}}."  {own}
        text += f"Or {{time.time()}}."
        return client.responses.create(model="gpt-5.5", instructions=text, input=history)  {sink}
"""


@pytest.mark.parametrize("place", ["source", "own"])
def test_a_comment_at_either_end_hides_its_flow_and_no_other(project, found, place):
    project.write({"app.py": TWO_FLOWS.format_map({"source": "", "own": "", "sink": "", place: IGNORE})})
    assert found("--all") == ["app.py:9 volatile-time"]
    assert "Comments hide 1 finding" in project.run("check").out


def test_a_comment_on_the_sink_hides_nothing(project, found):
    project.write({"app.py": TWO_FLOWS.format(source="", own="", sink=IGNORE)})
    assert found("--all") == ["app.py:8 volatile-time", "app.py:9 volatile-time", "app.py:10 unused-ignore"]


@pytest.mark.parametrize(
    "comment",
    [
        "#prefixlint:ignore[volatile-time]",
        "# prefixlint: ignore [ volatile-time, ]",
        '# prefixlint: ignore["volatile-time"]',
        "# type: ignore[misc]  # prefixlint: ignore[volatile-time] -- café",
    ],
)
def test_as_people_type_it(project, found, clock, comment):
    code = clock.replace('."\n', f'é"  {comment}\n')
    project.write({"app.py": code.replace("\n", "\r\n").encode("utf-8-sig")})
    assert found("--all") == []


@pytest.mark.parametrize(
    ("comment", "complaint"),
    [
        ("# prefixlint: ignore[volatile-random]", "hides no volatile-random"),
        ("# prefixlint: ignore[volatile_time]", "nearest known one is 'volatile-time'"),
        ("# prefixlint: ignore", "names no rule"),
    ],
)
def test_a_comment_that_misses_says_why(project, clock, comment, complaint):
    project.write({"app.py": clock.replace('."\n', f'."  {comment}\n')})
    result = project.run("check", "--all")
    assert result.code == 1
    assert complaint in result.out


def long_prompt(above="", inside="", after="", first="\n"):
    return (
        f'import time\n{above}\nTEXT = f"""{first}It is {{time.time()}}. {inside}\n"""  {after}\n'
        'def reply(client, history):\n    client.responses.create(model="m", instructions=TEXT, input=history)\n'
    )


@pytest.mark.parametrize(
    "code",
    [
        long_prompt(above=IGNORE),
        long_prompt(above=IGNORE, first="\\\n"),
        long_prompt(above=f"{IGNORE},\n# so nothing is cached"),
        long_prompt(after=IGNORE),
    ],
)
def test_a_long_string_is_covered_from_outside(project, found, code):
    project.write({"app.py": code})
    assert found("--all") == []


def test_text_in_a_string_is_no_comment(project, found):
    project.write({"app.py": long_prompt(inside=IGNORE)})
    assert found("--all") == ["app.py:4 volatile-time"]


def test_a_comment_alone_covers_one_line_of_code(project, found):
    project.write({"app.py": long_prompt(above=f"{IGNORE}\nimport os")})
    assert found("--all") == ["app.py:2 unused-ignore", "app.py:5 volatile-time"]


def test_an_unused_comment_is_a_note_unless_the_settings_say_otherwise(project, found):
    project.write({"app.py": f"answer = 1  {IGNORE}\n"})
    assert (project.run("check").code, found(), found("--all")) == (0, [], ["app.py:1 unused-ignore"])
    assert found("--all", "--select", "unstable-order") == found("--all", "--ignore", "unused-ignore") == []
    project.write({"prefixlint.toml": 'severity = {unused-ignore = "warning"}'})
    assert project.run("check").code == 1


def test_a_comment_covers_lines_that_strings_or_backslashes_join(project, found):
    chained = long_prompt(above=IGNORE, first='\nHello.\n""" + \\\n f"""\n')
    project.write({"app.py": chained})
    assert found("--all") == []
