import json

import pytest
import yaml
from floor_projects import prose
from prefixlint.governor.manifest import Manifest

SCHEMA = {"type": "object", "properties": {f"p{n}": {"type": "string", "description": prose(n, 12)} for n in range(25)}}
SEARCH = {"id": "search", "name": "search", "description": "Finds things.", "schema": SCHEMA}
TINY = {"id": "search", "name": "search", "description": "Finds things.", "schema": {"type": "object"}}
DRIFT = ("estimator-drift", "error")


def counted(repo, manifest):
    repo.configure(manifests=["plugins/**/*.*"])
    repo.write({"plugins/search.json": manifest})
    return repo.items()["manifest:search"]["tokens"]


@pytest.mark.parametrize("command", ["check", "drift"])
@pytest.mark.parametrize(
    ("factor", "expected"), [(1.2, (1, [DRIFT])), (0.8, (1, [DRIFT])), (1.1, (0, [])), (0.9, (0, []))]
)
def test_an_estimate_may_be_15_percent_off(repo, command, factor, expected):
    repo.write({"plugins/search.json": {**SEARCH, "estimatedTokens": round(counted(repo, SEARCH) * factor)}})
    assert repo.verdict(command=command) == expected


@pytest.mark.parametrize(("extra", "expected"), [(20, []), (21, [DRIFT])])
def test_a_small_one_may_be_20_tokens_off(repo, extra, expected):
    repo.write({"plugins/search.json": {**TINY, "estimatedTokens": counted(repo, TINY) + extra}})
    assert repo.verdict()[1] == expected


@pytest.mark.parametrize(("version", "expected"), [("cl100k_base", []), ("p50k_base", [DRIFT])])
def test_another_tokenizer_is_drift(repo, version, expected):
    repo.write(
        {"plugins/search.json": {**SEARCH, "estimatedTokens": counted(repo, SEARCH), "tokenizer_version": version}}
    )
    assert repo.verdict()[1] == expected


def test_the_formula():
    manifest = Manifest.parse({"id": "a", "description": "d" * 40, "schema": {"k": "v" * 62}})
    assert (manifest.estimate(), manifest.estimate(indexed=7)) == (70 / 3.5 + 40 / 4 + 150, 7)
    assert manifest._replace(estimated_tokens=3).estimate(indexed=7) == 3


def test_the_formulas_drift_is_a_note_in_check_until_the_index_replaces_it(repo):
    counted(repo, TINY)
    assert repo.verdict() == (0, [("estimator-drift", "note")])
    assert repo.verdict(command="drift") == (1, [DRIFT])
    assert repo.run("index").code == 0
    assert repo.verdict(command="drift") == (0, [])
    repo.write({"plugins/search.json": SEARCH})
    assert repo.verdict() == (1, [DRIFT])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.json",
            '\ufeff{\r\n\t"id": "a", "schema": {"estimatedTokens": 900},\r\n\t'
            '"estimatedTokens" : N,"tokenizer_version":V}',
        ),
        ("a.yaml", "# estimatedTokens: 900\nid: a\nestimatedTokens: N  # by hand\ntokenizer_version: V\n"),
    ],
)
def test_index_rewrites_an_estimate_when_allowed_and_keeps_every_other_byte(repo, name, text):
    before = text.replace("N", "900").replace("V", '"gpt2"').encode()
    repo.configure(manifests=[name])
    repo.write({name: before})
    repo.run("index")
    assert (repo.root / name).read_bytes() == before
    assert repo.run("index", "--yes").code == 0
    count = repo.items()["manifest:a"]["tokens"]
    assert (repo.root / name).read_bytes() == text.replace("N", str(count)).replace("V", '"cl100k_base"').encode()
    assert repo.verdict() == (0, [])


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("deep/er.yml", yaml.safe_dump(SEARCH, sort_keys=False).replace("\n", "\r\n").encode("utf-8-sig")),
        ("wide.json", json.dumps(SEARCH, indent="\t").encode("utf-16")),
        ("list.JSON", json.dumps([SEARCH]).encode("utf-8-sig")),
    ],
)
def test_a_manifest_counts_the_same_however_it_is_saved(repo, name, data):
    clean = counted(repo, SEARCH)
    (repo.root / "plugins/search.json").unlink()
    repo.write({f"plugins/{name}": data})
    assert repo.tokens() == clean


def test_tools_count_the_same_in_each_providers_shape(repo):
    tool = {"name": "t", "description": "d"}
    shapes = [{**tool, "inputSchema": SCHEMA}, {"type": "function", "function": {**tool, "parameters": SCHEMA}}]
    (count,) = {counted(repo, {"id": "search", "tools": [shape]}) for shape in shapes}
    assert count > 500


def test_two_manifests_of_one_id_are_both_counted_and_named(repo):
    one = counted(repo, SEARCH)
    repo.write({"plugins/twin.json": SEARCH})
    assert repo.tokens() == 2 * one
    assert repo.verdict() == (1, [("unmeasured", "warning")])


def test_a_glob_that_matches_nothing_is_said(repo):
    repo.configure(manifests=["tools/*.json"])
    result = repo.run("check")
    assert result.code == 0
    assert "no manifest matches 'tools/*.json'" in result.out


def test_a_url_is_fetched_by_the_index_alone(repo, website):
    local = counted(repo, SEARCH)
    website.pages["/tools.json"] = SEARCH
    repo.configure(manifests=[f"{website.url}/tools.json?key=hunter22", f"{website.url}/gone.json"])
    assert repo.verdict() == (0, [("not-indexed", "note")] * 2)
    assert website.hits == 0
    result = repo.run("index", "--yes")
    assert result.code == 1
    assert "manifest:gone: HTTP 404" in result.err
    assert "hunter22" not in result.out + result.err + repo.lock_text
    assert repo.items()["manifest:search"]["tokens"] == local
    website.pages = {"/tools.json": TINY, "/gone.json": {"id": "back"}}
    assert DRIFT in repo.verdict("--live", "--yes", command="drift")[1]
