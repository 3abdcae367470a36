import json

import pytest

IMPORTS = "from datetime import datetime\nfrom helper import RULES\n"
PROMPT = '# the prompt\nsystem = f"{RULES} It is {datetime.now()}."'
REQUEST = 'def reply(history):\n    return client.responses.create(model="gpt-5.5", instructions=system, input=history)'


def notebook(*cells, indent=1, is_split=True, language="python"):
    def cell(text, kind="code"):
        source = text.splitlines(keepends=True) if is_split else text
        outputs = [{"output_type": "display_data", "data": {"application/json": {"source": ["x = ("]}}}]
        return {"cell_type": kind, "metadata": {}, "outputs": outputs, "source": source}

    cells = [cell("# It isn't code, café", "markdown"), *map(cell, cells)]
    document = {"cells": cells, "metadata": {"kernelspec": {"language": language}}, "nbformat": 4}
    return json.dumps(document, indent=indent, ensure_ascii=False).encode()


def check(project, data):
    project.write({"agent.ipynb": data, "helper.py": 'RULES = "Be brief."\n'})
    return project.run("check", "--format", "json").json


@pytest.mark.parametrize(
    "saved",
    [
        lambda *cells: notebook(*cells),
        lambda *cells: notebook(*cells, indent=None),
        lambda *cells: notebook(*cells, is_split=False),
        lambda *cells: b"\xef\xbb\xbf" + notebook(*cells).replace(b"\n", b"\r\n"),
    ],
    ids=["as Jupyter saves it", "on one line", "each source as one string", "BOM and CRLF"],
)
def test_a_finding_names_the_cell_and_sits_on_the_files_line(project, saved):
    data = saved(IMPORTS, "", PROMPT, REQUEST)
    (finding,) = check(project, data)["findings"]
    assert b"It is {datetime.now()}" in data.split(b"\n")[finding["line"] - 1]
    assert finding["trace"][0]["message"].startswith("cell 4, line 2: ")
    assert '| system = f"{RULES} It is {datetime.now()}."\n' in project.run("check").out
    assert check(project, saved(IMPORTS, PROMPT.replace("{datetime.now()}", "late"), REQUEST))["findings"] == []


@pytest.mark.parametrize(
    "cell",
    [
        "%pip install openai\n!ls -l \\\n  /tmp",
        "pip install -U openai",
        "files = !ls\nfor name in files:\n    !echo {name}",
        "%%bash\nfor f in *; do echo $f; done",
        "%%time\nx = 1",
        "client.responses?\n??client",
        'text = """\n!important\n% of"""\n%time y = 2',
        "await main()",
        "  x = 1\n  y = 2",
        "type Pair[T] = tuple[T, T]",
    ],
)
def test_ipython_syntax(project, cell):
    report = check(project, notebook(IMPORTS, cell, PROMPT, REQUEST))
    assert (len(report["findings"]), report["errors"]) == (1, [])


def test_a_broken_cell_is_named_and_the_others_are_checked(project):
    report = check(project, notebook(IMPORTS, "def f(:", PROMPT, REQUEST))
    assert len(report["findings"]) == 1 and "cell 3" in report["errors"][0]["message"]


@pytest.mark.parametrize(
    "data",
    [b"<<<<<<< HEAD\n", b"[]", b'{"cells": [{"cell_type": "Code"}]}', b'{"worksheets": []}', "{}".encode("utf-16")],
)
def test_a_file_that_is_no_notebook_is_named(project, data):
    assert "not a Jupyter notebook" in check(project, data)["errors"][0]["message"]


def test_another_language_is_counted(project):
    report = check(project, notebook("x <- c(1, 2) %>% f", language="R"))
    assert (report["errors"], report["stats"]["skipped"]) == ([], {"notebooks in another language": 1})


def test_ignore_comments_and_the_baseline_work_in_a_cell(project):
    ignored = f"{PROMPT}  # prefixlint: ignore[volatile-time] -- a demo"
    assert check(project, notebook(IMPORTS, ignored, REQUEST))["findings"] == []
    check(project, notebook(IMPORTS, PROMPT, REQUEST))
    project.run("check", "--write-baseline")
    assert check(project, notebook("x = 1", IMPORTS, PROMPT, REQUEST, indent=None))["findings"] == []
