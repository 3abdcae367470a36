"""`prefixlint watch`. Every upstream is the mock on loopback."""

import gzip
import json
import os
import signal
import socket
import subprocess
import sys
import threading

import httpx2
import pytest

from prefixlint.core.errors import UsageError
from prefixlint.traffic.watch.proxy import Proxy
from prefixlint.traffic.watch.upstreams import Upstream, choose_upstreams, refuse_hidden_gateways

WATCH = [sys.executable, "-m", "prefixlint", "watch"]
PROGRAM = """
    import datetime, sys, anthropic

    client, history = anthropic.Anthropic(), []
    for question in ("one", "two"):
        system = "Answer briefly and cite the handbook. " * 400 + f"\\nLocal time: {CLOCK}"
        history.append({"role": "user", "content": question})
        options = {"cache_control": {"type": "ephemeral"}, "extra_query": {"key": "query-secret"}}
        options |= {"model": "claude-sonnet-5", "max_tokens": 9, "system": system, "messages": history}
        with client.messages.stream(**options) as s:
            history.append({"role": "assistant", "content": s.get_final_text()})
"""
BODY = {"model": "m", "messages": [{"role": "user", "content": "hi"}]}


def test_it_finds_a_clock_saves_no_header_and_keeps_nothing_unasked(project, provider):
    project.write({"app.py": PROGRAM.replace("CLOCK", "datetime.datetime.now()")})
    result = project.run("watch", "--save", "calls.jsonl", "--", sys.executable, "app.py")
    assert result.code == 1 and "error[volatile-time]" in result.out and "--> app.py:6" in result.out
    assert "dummy-secret" in str(provider.seen[0][1]) and provider.seen[0][0].endswith("?key=query-secret")
    assert "secret" not in (project.root / "calls.jsonl").read_text() + result.out + result.err
    assert "error[volatile-time]" in project.run("diff", "calls.jsonl").out
    assert project.run("usage", "calls.jsonl", "--format", "json").json["totals"]["requests"] == 2
    (project.root / "calls.jsonl").unlink()
    project.write({"app.py": PROGRAM.replace("CLOCK", "'noon'")})
    result = project.run("watch", "--format", "json", "--", sys.executable, "app.py")
    assert (result.code, result.json["stats"]["pairs"], sorted(os.listdir())) == (0, 1, [".git", "app.py"])


def test_the_program_s_status_comes_first(project, provider):
    result = project.run("watch", "--output", "report.txt", "--", sys.executable, "-c", "raise SystemExit(7)")
    assert (result.code, result.out) == (7, "") and "NO DATA" in (project.root / "report.txt").read_text()
    assert project.run("watch", "--", "no-such-program").code == 2


@pytest.mark.skipif(os.name != "posix", reason="process groups")
@pytest.mark.parametrize("send", ["kill", "killpg"])
def test_ctrl_c_reaches_the_program_once(project, provider, send):
    code = (
        "import signal, sys, time; got = []; signal.signal(signal.SIGINT, lambda *_: got.append(1))\n"
        "print(flush=True)\nwhile not got: time.sleep(0.01)\ntime.sleep(0.2); sys.exit(40 + len(got))"
    )
    command = [*WATCH, "--", sys.executable, "-c", code]

    def default_interrupt():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        command, stdout=subprocess.PIPE, start_new_session=True, preexec_fn=default_interrupt
    ) as watch:
        watch.stdout.readline()
        getattr(os, send)(watch.pid, signal.SIGINT)
        assert b"NO DATA" in watch.communicate(timeout=30)[0] and watch.returncode == 41


def test_which_upstreams_are_chosen():
    defaults = {upstream.variable: upstream for upstream in choose_upstreams({})}
    assert {name: upstream.url for name, upstream in defaults.items()} == {
        "ANTHROPIC_BASE_URL": "https://api.anthropic.com",
        "OPENAI_BASE_URL": "https://api.openai.com/v1",
        "GOOGLE_GEMINI_BASE_URL": "https://generativelanguage.googleapis.com",
    }
    assert defaults["OPENAI_BASE_URL"].by_way_of(9) == "http://127.0.0.1:9/v1"
    assert defaults["ANTHROPIC_BASE_URL"].target("/messages") == "/v1/messages"
    chosen = [u for u in choose_upstreams({"OPENAI_API_BASE": "http://localhost:1/a"}) if "OPENAI" in u.variable]
    assert chosen == [Upstream("OPENAI_API_BASE", "http://localhost:1/a")]
    with pytest.raises(UsageError, match=r"^OPENAI_BASE_URL is not an http or https URL$"):
        choose_upstreams({"OPENAI_BASE_URL": "user:password@gateway"})


def test_a_gateway_in_a_dotenv_file_is_never_swapped_for_the_provider(project):
    project.write({".env": "# ANTHROPIC_BASE_URL=http://localhost:1\nOPENAI_BASE_URL=https://api.openai.com/v1\n"})
    refuse_hidden_gateways(choose_upstreams({}), project.root / "app")
    project.write({".env": 'export OPENAI_API_BASE="http://localhost:1"\n'})
    refuse_hidden_gateways(choose_upstreams({"OPENAI_API_BASE": "http://localhost:1"}), project.root)
    with pytest.raises(UsageError, match="sets OPENAI_API_BASE: export"):
        refuse_hidden_gateways(choose_upstreams({}), project.root / "app")


@pytest.mark.parametrize(
    ("file", "command"),
    [
        (".env.production", ["npm", "start"]),
        ("backend/.env", ["python", "-m", "backend.agent"]),
        ("apps/web/.env.development.local", ["npm", "test", "--workspaces"]),
        ("a/b/c/.env", ["python", "a/b/c/d/agent.py"]),
        ("settings/staging.env", ["node", "--env-file=settings/staging.env", "x" * 5000]),
    ],
)
def test_a_gateway_is_found_wherever_a_loader_would_look(project, file, command):
    gateway = "OPENAI_BASE_URL=http://localhost:1\n"
    project.write({"a/b/c/d/agent.py": "", ".env.example": gateway})
    refuse_hidden_gateways(choose_upstreams({}), project.root, command)
    project.write({file: gateway})
    with pytest.raises(UsageError, match="sets OPENAI_BASE_URL: export"):
        refuse_hidden_gateways(choose_upstreams({}), project.root, command)


@pytest.fixture
def proxy(provider):
    calls = []
    with Proxy(Upstream("ANTHROPIC_BASE_URL", provider.url), calls.append) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        server.url = f"http://127.0.0.1:{server.port}/v1/messages"
        yield server
        server.shutdown()


@pytest.mark.parametrize("status", [307, 429, 500])
def test_an_upstream_s_answer_arrives_as_it_is(proxy, provider, status):
    headers = {"retry-after": "3", "location": f"{provider.url}/elsewhere", "content-encoding": "gzip"}
    provider.behaviour = lambda handler: handler.answer(status, gzip.compress(b"slow down"), headers)
    reply = httpx2.post(proxy.url, content=iter([b"{", b"}"]))
    assert (reply.status_code, reply.text, reply.headers["retry-after"]) == (status, "slow down", "3")
    assert [(headers["host"], body) for _, headers, body in provider.seen] == [(provider.url[7:], b"{}")]


@pytest.mark.parametrize("end", [b"0\r\n\r\n", b""])
def test_a_stream_passes_as_it_arrives_and_a_cut_one_is_cut(proxy, provider, end):
    received = threading.Event()

    def stream(handler):
        handler.answer(200, b"3\r\none\r\n", {"content-length": None, "transfer-encoding": "chunked"})
        handler.wfile.write(b"3\r\ntwo\r\n" + end if received.wait(20) else b"")
        handler.close_connection = True

    provider.behaviour = stream
    with httpx2.stream("POST", proxy.url, json=BODY) as reply:
        pieces = reply.iter_raw()
        assert next(pieces) == b"one"
        received.set()
        assert next(pieces) == b"two"
        with pytest.raises(StopIteration if end else httpx2.RemoteProtocolError):
            next(pieces)


def test_an_upstream_that_gives_no_answer_is_no_made_up_status(proxy, provider):
    provider.behaviour = lambda handler: setattr(handler, "close_connection", True)
    with pytest.raises(httpx2.TransportError):
        httpx2.post(proxy.url, json=BODY)


def test_it_listens_on_loopback_and_is_no_general_proxy(proxy, provider):
    assert proxy.server_address[0] == "127.0.0.1"
    with httpx2.Client(proxy=proxy.url.removesuffix("/v1/messages")) as client:
        assert client.post(f"{provider.url}/v1/messages", json=BODY).status_code == 400
    assert provider.seen == []


def test_a_websocket_passes_through(proxy, provider):
    def echo(handler):
        handler.answer(101, b"", {"content-length": None, "connection": "upgrade", "upgrade": "websocket"})
        handler.wfile.write(handler.rfile.readline().upper())
        handler.close_connection = True

    provider.behaviour = echo
    with socket.create_connection(proxy.server_address, 20) as connection, connection.makefile("rb") as incoming:
        connection.sendall(b"GET / HTTP/1.1\r\nHost: 127.0.0.1:1\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n")
        assert b" 101 " in next(iter(list(iter(incoming.readline, b"\r\n"))))
        connection.sendall(json.dumps("hi").encode() + b"\n")
        assert incoming.read() == b'"HI"\n'
