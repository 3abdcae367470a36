"""Files as people save them, and files that are broken."""

import json
import sys

import msgspec
import pytest

from prefixlint.core import transcripts as reading
from prefixlint.core.transcripts import JsonLines

SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no last line end": lambda text: text.rstrip().encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
}
DEEP = b"[" * 1_000_000 + b"]" * 1_000_000  # the newest Pythons parse tens of thousands of levels
BAD_LINES = [b'{"type": "assistant", "message": {"id', b"\0\0\0\0", b"\xff\xfe?", b"42", b'{"deep": ' + DEEP + b"}"]


@pytest.fixture
def pair(bodies):
    return [bodies.anthropic("Café at 10:00"), bodies.anthropic("Café at 10:01", ["q1", "a1", "q2"])]


@pytest.mark.parametrize("how", SAVED)
def test_requests_as_editors_save_them(project, pair, how):
    files = {f"my lögs/{n}.json": json.dumps(body, indent=2, ensure_ascii=False) + "\n" for n, body in enumerate(pair)}
    files["log.jsonl"] = files["log.json"] = "".join(json.dumps(body, ensure_ascii=False) + "\n" for body in pair)
    files["list.json"] = json.dumps(pair, indent=2)
    project.write({name: SAVED[how](text) for name, text in files.items()})
    for names in (list(files)[:2], ["log.jsonl"], ["log.json"], ["list.json"]):
        report = project.run("diff", *names, "--format", "json").json
        assert [miss["after"][-13:] for miss in report["misses"]] == ["Café at 10:01"]
        assert (report["errors"], report["skipped"]) == ([], [])


@pytest.mark.parametrize("how", SAVED)
def test_transcripts_as_editors_save_them(transcripts, how):
    path = transcripts.write([transcripts.reply("a"), transcripts.reply("b", read=50)])
    clean = transcripts.usage()
    path.write_bytes(SAVED[how](path.read_text()))
    assert transcripts.usage() == clean and clean["totals"]["requests"] == 2


@pytest.mark.parametrize("bad", BAD_LINES, ids=range(len(BAD_LINES)))
def test_a_bad_line_is_named_and_loses_nothing_else(project, transcripts, pair, bad):
    t = transcripts
    path = t.write(t.lines([t.reply("a")]) + bad + b"\n" + t.lines([t.reply("b")]))
    report = t.usage()
    assert (report["totals"]["requests"], report["stats"]["skipped_lines"]) == (2, 1)
    assert report["skipped"][0].startswith(f"{path}:2: ")
    project.write({"log.jsonl": t.lines(pair[:1]) + bad + b"\n" + t.lines(pair[1:])})
    result = project.run("diff", "log.jsonl")
    assert "volatile-time" in result.out and "1 line skipped: log.jsonl:2" in result.out


def test_unknown_rows_are_counted_and_odd_replies_kept(project, transcripts):
    t = transcripts
    nulls = {"cache_creation_input_tokens": None, "cache_read_input_tokens": None, "cache_creation": None}
    half_an_emoji = [{"type": "text", "text": "\ud83d"}]
    rows = [t.reply("a", usage=nulls), t.reply("b\ud83d", content=half_an_emoji), t.reply("c", timestamp="soon")]
    t.write([*rows, t.row("mode"), {**t.reply("d"), "type": "new-kind"}, t.row("newer-kind", message="text")])
    report = t.usage()
    assert (report["totals"]["requests"], report["stats"]["unknown_rows"], report["skipped"]) == (3, 2, [])
    assert "skipped 0 unreadable lines and 2 unknown rows" in project.run("usage").out


def test_a_huge_line_is_passed_over_by_name(transcripts, monkeypatch):
    monkeypatch.setattr(reading, "MAX_LINE_BYTES", 2**20)
    t = transcripts
    t.write([t.reply("a"), t.row("user", text="x" * 3 * 2**20), t.reply("b")])
    report = t.usage()
    assert report["totals"]["requests"] == 2 and report["skipped"][0].endswith(":2: longer than the limit of 1 MB")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"messages": [', "not valid JSON"),
        (b"", "NO DATA"),
        (b'{"id": 1}', "not in a known format"),
        (b'{"messages": null}', "not in a known format"),
        (b'{"messages": 3}', "not a list"),
        (b'{"messages": [3]}', "messages[0] is not an object"),
        (DEEP, "nested too deeply"),
        pytest.param(
            b'{"messages": [{"content": [{"a": ' + b"[" * 600 + b"]" * 600 + b"}]}]}",
            "nested too deeply",
            marks=pytest.mark.skipif(sys.version_info >= (3, 12), reason="a newer Python's stack holds this depth"),
        ),
    ],
    ids=range(8),
)
def test_a_bad_file_is_named_and_the_others_are_still_compared(project, pair, content, cause):
    project.write({"bad.json": content, "a.json": pair[0], "b.json": pair[1]})
    result = project.run("diff", "bad.json", "a.json", "b.json", "--format", "json")
    (error,) = result.json["errors"]
    assert (result.code, error["path"], len(result.json["findings"])) == (1, "bad.json", 1)
    assert cause in error["message"]


def test_a_list_saved_under_the_name_of_a_log(project, pair, transcripts):
    project.write({"log.jsonl": json.dumps(pair, indent=1), "t.jsonl": json.dumps([transcripts.reply("a")], indent=1)})
    assert "volatile-time" in project.run("diff", "log.jsonl").out
    assert transcripts.usage("t.jsonl")["totals"]["requests"] == 1


def test_missing_and_unreadable_files(project, transcripts):
    assert project.run("diff", "gone.json").code == project.run("usage", "gone.jsonl").code == 2
    loop = transcripts.write([transcripts.reply("a")]).with_name("loop.jsonl")
    loop.symlink_to(loop)
    result = project.run("usage", "--format", "json")
    assert (result.code, result.json["totals"]["requests"], result.json["errors"][0]["path"]) == (1, 1, str(loop))
    assert project.run("diff", loop).code == project.run("diff", ".").code == 1


def test_logged_text_stays_text(project, bodies, transcripts):
    project.write({"a.json": bodies.chat("[red]\x1b[2J\ud83d one"), "b.json": bodies.chat("[red]\x1b[2J\ud83d two")})
    transcripts.write([transcripts.reply("a", model="[red]\x1b[2J")])
    for command in (["diff", "a.json", "b.json"], ["usage", "--by", "model"]):
        output = project.run(*command).out
        assert "[red]\\x1b[2J" in output and "\x1b" not in output


def test_reading_resumes_ahead_of_a_line_that_is_being_written(tmp_path):
    path = tmp_path / "growing.jsonl"

    def read(offset):
        lines = JsonLines(path, offset)
        return list(lines.rows(msgspec.json.decode)), lines.offset, lines.skipped.count

    path.write_bytes(b'\xef\xbb\xbf{"n": 1}\n{"n"')
    assert read(0) == ([{"n": 1}], 12, 1)
    path.write_bytes(path.read_bytes() + b": 2}\n")
    assert read(12) == ([{"n": 2}], 21, 0)
    assert read(21) == ([], 21, 0)
    path.write_bytes(b'{"n": 3}\n')
    assert read(21) == ([{"n": 3}], 9, 0)


def test_each_row_knows_its_place_across_batches_and_a_damaged_line(tmp_path, monkeypatch):
    monkeypatch.setattr("prefixlint.core.transcripts._CHUNK", 7)
    path = tmp_path / "rows.jsonl"
    path.write_bytes(b"10\n20\n30\n{\n50\n60\n70\n80\n")
    lines = JsonLines(path)
    places = [(row, lines.number, lines.offset, lines.line) for row in lines.rows(msgspec.json.decode)]
    starts = {10: 0, 20: 3, 30: 6, 50: 11, 60: 14, 70: 17, 80: 20}
    assert places == [(row, row // 10, start, b"%d\n" % row) for row, start in starts.items()]
    assert (lines.offset, lines.skipped.named) == (23, [f"{path}:4: cut off, or not JSON"])


def test_bare_carriage_returns_are_named_as_the_cause(transcripts):
    transcripts.write(transcripts.lines([transcripts.reply("a"), transcripts.reply("b")]).replace(b"\n", b"\r"))
    assert transcripts.usage()["skipped"][0].endswith("rows end with a bare carriage return, not a line feed")
