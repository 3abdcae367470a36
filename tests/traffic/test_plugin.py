"""`pytest --prefixlint`, on suites that know nothing of it."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

CLIENTS_FILE = Path(__file__).with_name("clients.py")
CLIENTS = list(runpy.run_path(str(CLIENTS_FILE))["CLIENTS"])
CLOCK = (
    'from datetime import datetime\n\n\ndef system():\n    return f"You run the depot. Local time: {datetime.now()}"\n'
)
STEADY = CLOCK.replace(" Local time: {datetime.now()}", "")
SUITE = """
    import pytest, respx, vcr, httpx
    from clients import CLIENTS, ask
    from prompt import system

    @pytest.mark.parametrize("client", CLIENTS)
    def test_live(client):
        assert [ask(client, system(), question) for question in ("one", "two")] == ["ok", "ok"]

    @pytest.mark.parametrize("client", ["anthropic_sync", "openai_async", "boto3_converse"])
    def test_replayed(client):
        with vcr.use_cassette(f"{client}.yaml", match_on=["method", "path"]):
            assert [ask(client, system(), question) for question in ("one", "two")] == ["ok", "ok"]

    @respx.mock
    def test_respx():
        respx.post("http://127.0.0.1/v1/responses").respond(200)
        for question in ("one", "two"):
            body = {"model": "o3", "instructions": system(), "input": question}
            httpx.post("http://127.0.0.1/v1/responses", json=body)

    @pytest.mark.no_prefixlint
    def test_exempt():
        for now in ("10:00", "10:01"):
            ask("openai_sync", now, "hi")
"""
# These suites need no SDK, so they start quickly.
APP = """
    import httpx2

    client = httpx2.Client(transport=httpx2.MockTransport(lambda _: httpx2.Response(200)))

    def ask(system, *turns):
        messages = [{"role": "assistant" if n % 2 else "user", "content": text} for n, text in enumerate(turns)]
        body = {"model": "claude-opus-5", "system": system, "messages": messages}
        client.post("http://127.0.0.1/v1/messages", json=body)
"""


@pytest.fixture
def run(project, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # the other installed plugins take seconds to load

    def run(files, *options):
        project.write(files)
        command = [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-rf",
            "--assert=plain",
            "-p",
            "prefixlint",
            "-p",
            "xdist",
            *options,
        ]
        done = subprocess.run(command, capture_output=True, text=True)
        done.failed = re.findall(r"^FAILED \S+::(\S+)", done.stdout, re.MULTILINE)
        return done

    return run


def suite(*bodies):
    head = "import datetime, time, uuid\nfrom app import ask\n"
    return {"app.py": APP, "test_a.py": head + "".join(f"def test_{n}(): {body}\n" for n, body in enumerate(bodies))}


def test_a_clock_fails_the_tests_of_each_client_and_they_pass_once_it_is_gone(run, provider):
    total = len(CLIENTS) + 4
    fixed = run({"clients.py": CLIENTS_FILE.read_text(), "prompt.py": STEADY, "test_a.py": SUITE}, "--prefixlint")
    assert fixed.returncode == 0, fixed.stdout
    assert f"prefixlint: saw {2 * total} requests" in fixed.stdout
    provider.seen.clear()
    buggy = run({"prompt.py": CLOCK}, "--prefixlint")
    assert len(buggy.failed) == total and "test_exempt" not in buggy.failed
    assert len(re.findall(r"^error\[volatile-time\].*\n  --> prompt.py:5", buggy.stdout, re.MULTILINE)) == total
    assert len(provider.seen) == 2 * len(CLIENTS) + 2  # the cassettes were replayed


def test_without_the_flag_nothing_is_loaded_or_checked(run):
    loaded = (
        "import sys; assert [m for m in sys.modules if m.startswith('prefixlint.')] == ['prefixlint.pytest_plugin']"
    )
    done = run(suite("ask('At 10:00', 'a'); ask('At 10:01', 'a', 'b', 'c')", loaded))
    assert done.returncode == 0 and "prefixlint:" not in done.stdout


def test_what_fails_within_a_test_and_between_tests(run):
    cases = {
        "ask(f'Run {uuid.uuid4()} of the depot', 'a')": False,
        "ask(f'Run {uuid.uuid4()} of the depot', 'b')": True,
        "ask('You are helping Ann.', 'a')": False,
        "ask('You are helping Bob.', 'a')": False,
        "ask('Open from 9:00 to 17:00:00.5', 'a')": False,
        "ask(f'The time is {datetime.datetime.now():%H:%M:%S}', 'a')": True,
        "ask('Be brief.', f'{datetime.datetime.now()} a')": False,
        "ask('Be kind.', 'a'); ask('Be kind.', 'a', 'b', 'c')": False,
        "ask('Left: 2', 'a'); ask('Left: 1', 'a', 'b', 'c')": True,
        "s = f'Began {datetime.datetime.now()}'; ask(s, 'a'); ask(s, 'a', 'b', 'c')": False,
    }
    done = run(suite(*cases), "--prefixlint")
    assert done.failed == [f"test_{n}" for n, fails in enumerate(cases.values()) if fails]
    assert re.search(r"prefixlint: saw 13 requests and compared \d+ pairs", done.stdout)


def test_workers_of_xdist_are_compared_with_each_other(run):
    done = run(suite(*["ask(f'Run {uuid.uuid4()}', 'a')"] * 2), "--prefixlint", "-n2")
    assert done.returncode == 1 and "volatile-random" in done.stdout
    assert "saw 2 requests and compared 1 pair." in done.stdout
    assert run(suite(*["ask('Run', 'a')"] * 2), "--prefixlint", "-n2").returncode == 0


def test_a_suite_that_makes_no_request_is_told_so(run):
    assert "saw 0 requests and compared 0 pairs. Nothing was checked" in run(suite("pass"), "--prefixlint").stdout
