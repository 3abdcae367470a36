import io
import json
import socket
import threading

import pytest
import uvicorn
from floor_projects import LONG, SERVER, agents, server, settings, skills, start_hooks
from mcp.server import MCPServer

SECRET = "s3cret-value"


def servers(**configs):
    return {".mcp.json": {"mcpServers": configs}, **SERVER}


@pytest.mark.parametrize(("answer", "runs"), [("y\n", True), ("n\n", False), ("\n", False), ("", False)])
def test_it_says_what_it_will_run_and_asks(repo, monkeypatch, answer, runs):
    repo.write(settings(hooks=start_hooks("echo > ran")))
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    result = repo.run("index")
    assert "hook:echo: run echo > ran" in result.err
    assert result.code == (0 if runs else 2)
    assert (repo.root / "ran").exists() == (repo.root / ".claude-code").exists() == runs


def test_only_index_and_live_drift_start_anything(repo):
    trap = "echo > ran"
    repo.write(
        {".mcp.json": {"mcpServers": {"db": {"command": "python3", "args": ["-c", "open('ran', 'w')"]}}}},
        settings(hooks=start_hooks(trap)),
    )
    repo.commit()
    repo.git("config", "core.fsmonitor", trap)
    for command in (["check", "--base", "HEAD"], ["check", "--personal"], ["floor", "--render"], ["sync"], ["drift"]):
        assert repo.run(*command).code == 0
    assert repo.run("drift", "--live").code == 2
    assert not (repo.root / "ran").exists()
    repo.run("index", "mcp:db", "--yes")
    assert (repo.root / "ran").exists()


def test_the_lock_is_stable_and_holds_no_secret(repo, monkeypatch):
    monkeypatch.setenv("MY_KEY", SECRET)
    noisy = "KEY=$MY_KEY python3 -c \"import os, uuid; print(os.environ['KEY'], os.getcwd(), uuid.uuid4().hex[:8])\""
    repo.write(
        servers(db=server("DB", "--tools", "4", "--rotate", "starts", env={"TOKEN": "${MY_KEY}"})),
        settings(hooks=start_hooks(noisy)),
    )
    first = repo.run("index", "--yes")
    text = repo.lock_text
    assert "is unchanged" in repo.run("index", "--yes").out
    assert repo.lock_text == text
    assert repo.items()["hook:python3"]["tokens"] > 10
    assert [word for word in (SECRET, str(repo.root), str(repo.home), "filler") if word in text] == []
    assert SECRET not in first.out + first.err


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (server("X", "--fault", "die", env={"TOKEN": SECRET}), "cannot sign in with ***"),
        (server("X", "--fault", "hang"), "no answer in 2 s"),
        (server("X", "--fault", "endless"), "repeats a page"),
        ({"command": "no-such-program"}, "no-such-program"),
        ({"type": "ws", "url": "ws://127.0.0.1"}, "not supported"),
    ],
)
def test_a_failing_server_is_named_and_loses_no_entry(repo, config, cause):
    repo.write(servers(bad=server("OLD")))
    repo.run("index", "--yes")
    earlier = repo.lock["servers"]["bad"]
    repo.write(servers(bad=config, good=server("G", "--fault", "chatter", "--tools", "5", "--page", "2")))
    result = repo.run("index", "--yes", "--timeout", "2" if "hang" in str(config) else "60")
    assert result.code == 1
    assert cause in result.err.partition("error: mcp:bad: ")[2]
    assert "Traceback" not in result.err
    assert repo.lock["servers"]["bad"] == earlier
    assert len(repo.lock["servers"]["good"]["tools"]) == 6


@pytest.mark.parametrize(("command", "cause"), [("no-such-program", "could not run"), ("sleep 30", "not finished")])
def test_a_failing_hook_is_named(repo, command, cause):
    repo.write(settings(hooks=start_hooks(command)))
    result = repo.run("index", "--yes", "--timeout", "0.5")
    assert (result.code, cause in result.err) == (1, True)
    assert repo.verdict() == (0, [("not-indexed", "note")])


@pytest.mark.parametrize(("transport", "path"), [("http", "/mcp"), ("sse", "/sse")])
def test_a_server_over_http(repo, monkeypatch, transport, path):
    remote, keys = MCPServer("remote", instructions=LONG, log_level="CRITICAL"), set()
    remote.add_tool(lambda text: text, name="echo")
    inner = remote.streamable_http_app() if transport == "http" else remote.sse_app()

    async def app(scope, receive, send):
        keys.update(value for name, value in scope.get("headers", ()) if name in (b"x-key", b"authorization"))
        await inner(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        web = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=web.run, args=([listener],), daemon=True)
        thread.start()
        monkeypatch.setenv("MY_KEY", SECRET)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}{path}"
        repo.write(servers(web={"type": transport, "url": url, "headers": {"X-Key": "${MY_KEY}"}}))
        result = repo.run("index", "mcp:web", "--yes", "--token-from", "MY_KEY")
        web.should_exit = True
        thread.join()
    assert result.code == 0, result.err
    assert keys == {SECRET.encode(), f"Bearer {SECRET}".encode()}
    assert repo.verdict() == (0, [])
    assert "mcp__web__echo\n" in repo.rendered()
    assert repo.lock["servers"]["web"]["instructionTokens"] > 60


def test_a_server_that_wants_a_sign_in_says_so(repo, website):
    repo.write(servers(web={"type": "http", "url": website.url}))
    assert "HTTP 401" in repo.run("index", "--yes").err


def test_a_token_goes_to_one_server_only(repo, website):
    repo.write(servers(a={"type": "http", "url": website.url}, b={"type": "http", "url": website.url}))
    result = repo.run("index", "--yes", "--token-from", "PATH")
    assert (result.code, "one HTTP server" in result.err) == (2, True)


def test_changed_settings_are_unmeasured_until_indexed_again(repo):
    repo.write(servers(db=server("DB")), settings(hooks=start_hooks("echo a", "echo b c")))
    repo.run("index", "--yes")
    repo.write(servers(db=server("DB", alwaysLoad=True)), settings(hooks=start_hooks("echo b c", "echo a")))
    assert repo.verdict() == (0, [])
    repo.write(servers(db=server("DB", "--tools", "1")))
    assert repo.verdict() == (1, [("unmeasured", "warning")])
    repo.run("index", "mcp:db", "--yes")
    assert repo.verdict() == (0, [])


def test_orphans_go_but_not_sleepers_or_another_folders_entries(repo):
    repo.write(servers(a=server("A"), b=server("B")), {"web/.claude/settings.json": {"hooks": start_hooks("echo a")}})
    repo.run("index", "--yes")
    repo.run("index", "--yes", "--start", "web")
    repo.write({".mcp.json": "{"})
    assert repo.run("index", "--yes").code == 1
    repo.write(servers(a=server("A")), settings(disabledMcpjsonServers=["a"]))
    assert "mcp:a" not in repo.run("index", "--yes").err
    assert (list(repo.lock["servers"]), list(repo.lock["hooks"])) == (["a"], ["web//echo"])


def test_an_unknown_id_is_named_with_the_nearest(repo):
    repo.write(servers(db=server("DB")))
    result = repo.run("index", "mcp:bd", "--yes")
    assert (result.code, "'mcp:db'" in result.err) == (2, True)


def test_personal_servers_stay_out_of_the_committed_index(repo):
    repo.write(servers(db=server("DB")), {"~/.claude/.claude.json": {"mcpServers": {"diary": server("D")}}})
    repo.run("index", "--yes", "--personal")
    assert "diary" not in repo.lock_text
    assert repo.items("--personal")["mcp:diary"]["tokens"] > 0
    assert list(repo.items()) == ["mcp:db"]


def test_a_plugin_from_a_git_marketplace_counts_in_ci_as_it_does_installed(repo, monkeypatch, tmp_path):
    folder = "~/.claude/plugins/cache/acme/kit/1.0.0"
    marketplaces = {"acme": {"source": {"source": "github", "repo": "acme/plugins"}}}
    repo.write(SERVER, settings(extraKnownMarketplaces=marketplaces, enabledPlugins={"kit@acme": True}))
    assert "claude plugin install kit@acme" in repo.run("index", "--yes").err
    record = {"scope": "project", "projectPath": str(repo.root), "installPath": str(repo.home / folder[2:])}
    repo.write(
        skills(120, folder=f"{folder}/skills"),
        agents(2, f"{folder}/agents"),
        {f"{folder}/.mcp.json": {"db": server("DB")}, f"{folder}/hooks/hooks.json": {"hooks": start_hooks("echo hi")}},
        {"~/.claude/plugins/installed_plugins.json": {"version": 2, "plugins": {"kit@acme": [record]}}},
    )
    assert repo.verdict() == (0, [("not-indexed", "note")])
    assert repo.run("index", "--yes").code == 0
    installed = repo.items("--personal")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "ci"))
    assert repo.items() == installed
    assert {"skill:kit:task-000", "agent:kit:team-0:helper-0", "mcp:plugin:kit:db"} < {
        *installed["plugin:kit@acme"]["parts"]
    }
    assert installed["plugin:kit@acme"]["tokens"] > 5000
    assert str(repo.home) not in repo.lock_text
    assert repo.run("index", "--yes").code == 0
    assert repo.verdict("--live", "--yes", command="drift") == (0, [("unmeasured", "note")])
    assert repo.items() == installed


@pytest.mark.parametrize(
    ("tools", "expected"),
    [(20, (0, [])), (21, (1, [("unmeasured", "warning")])), (40, (1, [("estimator-drift", "error")]))],
)
def test_live_drift_notices_changed_tools_and_writes_nothing(repo, tools, expected):
    repo.write(servers(db=server("DB", "--tools-from", "count")), {"count": "20"})
    repo.run("index", "--yes")
    text = repo.lock_text
    repo.write({"count": str(tools)})
    assert repo.verdict(command="drift") == (0, [])
    assert repo.verdict("--live", "--yes", command="drift") == expected
    assert all("added t20" in finding["message"] for finding in repo.findings)
    assert repo.lock_text == text


def test_live_drift_notices_an_order_that_changes(repo):
    repo.write(servers(db=server("DB", "--tools", "2", "--rotate", "starts")))
    repo.run("index", "--yes")
    assert repo.verdict("--live", "--yes", command="drift") == (1, [("unstable-order", "warning")])


def test_an_index_from_another_tokenizer_is_drift(repo):
    repo.write(settings(hooks=start_hooks("echo hi")))
    repo.run("index", "--yes")
    repo.write({".claude-code/floor.lock.json": json.loads(repo.lock_text.replace("cl100k_base", "gpt2"))})
    assert repo.verdict() == (1, [("estimator-drift", "error")])
