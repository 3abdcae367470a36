"""Long tool results are sized from the ends of their rows, with the outcome that parsing them has."""

import json

import pytest

from prefixlint.traffic.usage import reader
from prefixlint.traffic.usage.skimming import skim_result

TEXT = 'say "héllo" }]},"uuid":"\\\n' * 400


def result_row(transcripts, call="c1", content=TEXT, copy=TEXT, thread=None, cwd=None, **part):
    result = {"tool_use_id": call, "type": "tool_result", "content": content, **part}
    row = {
        "parentUuid": f"asks-{call}",
        "isSidechain": thread is not None,
        "promptId": "p",
        **(thread or {}),
        "type": "user",
        "message": {"role": "user", "content": [result]},
        "uuid": f"gives-{call}",
        "toolUseResult": {"stdout": copy},
        "sourceToolAssistantUUID": f"asks-{call}",
        "cwd": cwd or str(transcripts.project.root),
        "sessionId": "s1",
    }
    return json.dumps(row, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


@pytest.mark.parametrize(
    ("shape", "skimmed", "listed"),
    [
        ({}, True, 1),
        ({"is_error": False}, True, 1),
        ({"is_error": True}, True, 1),
        ({"copy": ""}, True, 1),
        ({"copy": TEXT * 9}, True, 1),
        ({"content": "edited"}, True, 0),
        ({"thread": {"agentId": "x"}}, True, 1),
        ({"thread": {}}, True, 1),
        ({"cwd": "/elsewhere"}, True, 0),
        ({"content": [{"type": "text", "text": TEXT}]}, False, 1),
        ({"cache_control": {"type": "ephemeral"}}, False, 1),
    ],
)
def test_skimming_agrees_with_parsing(transcripts, monkeypatch, shape, skimmed, listed):
    t = transcripts
    thread = {"isSidechain": True, **shape["thread"]} if "thread" in shape else {}
    call = {"type": "tool_use", "id": "c1", "name": "Read", "input": {"file_path": "big.txt"}}
    line = result_row(t, **shape)
    later = [t.reply(name, **thread) for name in "bcd"]
    t.write(t.lines([t.reply("a", content=[call], **thread)]) + line + t.lines(later))
    quick = t.usage()
    monkeypatch.setattr(reader, "skim_result", lambda line: None)
    assert quick == t.usage()
    assert (skim_result(line) is not None, len(quick["rereads"])) == (skimmed, listed)


def test_no_cut_off_row_is_skimmed_whatever_follows_it(transcripts):
    line = result_row(transcripts, content="a}]}" * 100, copy="b" * 100)
    followers = [b"", b"\n", result_row(transcripts, "c2", "x", "x"), transcripts.lines([transcripts.reply("a")])]
    assert skim_result(line)
    assert not [cut for cut in range(1, len(line) - 1) for rest in followers if skim_result(line[:cut] + rest)]


def test_a_cut_off_result_that_runs_into_the_next_row_is_counted(transcripts):
    t = transcripts
    t.write(result_row(t)[:5000] + result_row(t, "c2") + t.lines([t.reply("a")]))
    report = t.usage()
    assert (report["stats"]["skipped_lines"], report["totals"]["requests"]) == (1, 1)


def test_each_row_has_its_own_directory(transcripts):
    folders = ["/one", "/one", "/two", "/one"]
    assert [skim_result(result_row(transcripts, cwd=folder)).cwd for folder in folders] == folders
