"""A damaged cache, a second run, Ctrl-C and a closed pipe give no traceback, hang or stale result."""

import os
import subprocess
import sys

import pytest

FOUND = ["app.py:5 volatile-time"]


def start(*argv, **options):
    command = [sys.executable, "-m", "prefixlint", *argv]
    return subprocess.Popen(command, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options})


@pytest.fixture
def crowd(project, clock):
    """Enough files for the work to be shared between processes."""
    project.write({f"part{number}/app.py": clock for number in range(60)})


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[::-1],
        lambda data: data.replace(b"volatile-time", b"volatile-tame"),
    ],
    ids=["empty", "cut", "noise", "one byte"],
)
def test_a_corrupt_cache_is_written_anew(project, found, clock, home, damage):
    project.write({"app.py": clock})
    found()
    (cache,) = (home / "cache/check").iterdir()
    damaged = damage(cache.read_bytes())
    cache.write_bytes(damaged)
    assert found() == FOUND
    assert cache.read_bytes() != damaged


def test_a_cache_that_cannot_be_made_costs_only_time(project, found, clock, home):
    (home / "cache").write_text("a file where the folder should be")
    project.write({"app.py": clock})
    assert found() == found() == FOUND


def test_a_read_only_cache_gives_no_stale_result(project, found, clock, steady, home, monkeypatch):
    def refuse(*arguments):
        raise PermissionError(30, "Read-only file system")

    project.write({"app.py": steady})
    assert found() == []
    before = {path: path.read_bytes() for path in (home / "cache/check").iterdir()}
    monkeypatch.setattr(os, "replace", refuse)
    project.write({"app.py": clock})
    assert found() == found() == FOUND
    assert {path: path.read_bytes() for path in (home / "cache/check").iterdir()} == before


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(project, found, clock):
    project.write({"app.py": clock.replace("{datetime.now()}", "[datetime.now()]")})
    assert found() == []
    old = (project.root / "app.py").stat()
    project.write({"app.py": clock})
    os.utime(project.root / "app.py", ns=(old.st_atime_ns, old.st_mtime_ns))
    assert found() == FOUND


def test_two_runs_at_once_agree_and_leave_a_good_cache(project, crowd):
    runs = [start("check", "--format", "json") for _ in range(2)]
    first, second = (run.communicate(timeout=300) for run in runs)
    assert first == second and first[1] == b""
    after = project.run("check", "--format", "json")
    assert len(after.json["findings"]) == 60 and after.out.split() == first[0].decode().split()


@pytest.mark.skipif(sys.platform == "win32", reason="a console event would reach the test run too")
def test_ctrl_c_ends_every_process_quietly(project, found, crowd):
    """The run stops itself at its first progress report, so the signal always lands in the middle of the work."""
    program = """if True:
        import os, signal, sys
        from prefixlint.checks import run, settings
        from prefixlint.cli import guarded
        signal.signal(signal.SIGINT, signal.default_int_handler)
        scope = run.Scope(*run.locate([]), settings.Settings())
        sys.exit(guarded(lambda: run.check(scope, progress=lambda *_: os.killpg(0, signal.SIGINT))))
    """
    run = subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.PIPE, start_new_session=True)
    # Every worker holds the pipe, so it closes only when all have ended.
    assert (run.communicate(timeout=300)[1], run.returncode) == (b"", 130)
    assert len(found()) == 60


@pytest.mark.parametrize(
    "argv", [["check"], ["check", "--format", "json"], ["governor", "check"], ["explain"]], ids=" ".join
)
def test_a_closed_pipe_is_quiet_and_no_verdict(project, clock, argv):
    project.write({"app.py": clock})
    reader, writer = os.pipe()
    os.close(reader)
    run = start(*argv, stdout=writer)
    os.close(writer)
    assert (run.communicate(timeout=300)[1], run.returncode) == (b"", 141)
