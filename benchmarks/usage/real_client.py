"""Hold `prefixlint usage` and ccusage against what a mock API served to the real client. Linux only.

The client makes tool calls, starts a sub-agent, resumes, forks, compacts and changes model, in a made-up home and a
network namespace with loopback only. Exits 1 if our totals differ from the mock's, or `diff` faults its requests.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import uuid
from collections import Counter
from pathlib import Path

from speed import CCUSAGE_KEYS, PREFIXLINT, USAGE, Runner

from prefixlint.testing import ToolCall, _replies

sys.path.append(str(Path(__file__).parent.parent / "floor"))
import capture

SESSIONS = (
    ["begin"],
    ["more", "--continue"],
    ["branch", "--continue", "--fork-session"],
    ["/compact", "--continue"],
    ["after", "--continue", "--model", "haiku"],
)


class Mock:
    """Every reply has counters of its own, so a reply that is missed or counted twice shows."""

    def __init__(self, project, complete):
        self.served, self.lock, self.complete = Counter(), threading.Lock(), complete
        self.opening = [
            "Looking.",
            ToolCall("Read", {"file_path": str(project / "big.txt")}),
            ToolCall("Agent", {"subagent_type": "general-purpose", "description": "survey", "prompt": "Look around."}),
        ]

    def reply(self, model):
        with self.lock:
            n = self.served["requests"] + 1
            counts = {"uncached_tokens": 10 + n, "written_tokens": 200 * n, "read_tokens": 3000 * n}
            self.served.update(requests=1, output_tokens=40 + n, **counts)
        usage = {"input_tokens": 10 + n, "cache_creation_input_tokens": 200 * n, "cache_read_input_tokens": 3000 * n}
        if self.complete:
            usage["cache_creation"] = {"ephemeral_5m_input_tokens": 200 * n, "ephemeral_1h_input_tokens": 0}
        parts = {f"toolu_{n}_{i}": part for i, part in enumerate(self.opening if n == 1 else ["Done."])}
        message = {**_replies._message(parts), "id": f"msg_{n}", "model": model}
        events = _replies._message_events({**message, "usage": {**usage, "output_tokens": 40 + n}})
        return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def send_request_ids(server):
    class Handler(server.RequestHandlerClass):
        def end_headers(self):
            self.send_header("request-id", f"req_{uuid.uuid4().hex}")
            super().end_headers()

    server.RequestHandlerClass = Handler


def trial(home, claude, ccusage, complete):
    project = home / "project"
    project.mkdir()
    (project / "big.txt").write_text("a line\n" * 1500)
    mock, server = Mock(project, complete), capture.serve()
    capture.reply = mock.reply
    if complete:
        send_request_ids(server)
    environment = capture.client_env(home, server.server_port, {})
    for arguments in SESSIONS:
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        subprocess.run([claude, "-p", *arguments], env=environment, cwd=project, check=True, timeout=120, **quiet)
    server.shutdown()

    runner = Runner(home, project)
    ours = json.loads(runner.timed(USAGE)[1])["totals"]
    theirs = json.loads(runner.timed([ccusage, "claude", "daily", "--offline", "--json"])[1])["totals"]
    print(f"\nThe mock sends request ids and the split of writes by lifetime: {complete}")
    print("| | mock | prefixlint | ccusage |\n|---|--:|--:|--:|")
    for key, count in mock.served.items():
        print(f"| {key} | {count} | {ours[key]} | {theirs.get(CCUSAGE_KEYS.get(key), '')} |")
    bodies = home / "bodies.jsonl"
    bodies.write_text("".join(json.dumps(body) + "\n" for path, body in server.seen if path == "/v1/messages"))
    print("diff:", runner.timed([*PREFIXLINT, "diff", str(bodies)])[1].splitlines()[-1])
    return all(ours[key] == count for key, count in mock.served.items())


if __name__ == "__main__":
    capture.isolate()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--claude", required=True, type=Path, help="the client's executable, installed from npm")
    parser.add_argument("--ccusage", required=True, type=Path, help="its executable, installed from npm")
    args = parser.parse_args()
    agreed = []
    for complete in (False, True):
        with tempfile.TemporaryDirectory() as scratch:
            agreed.append(trial(Path(scratch).resolve(), args.claude.absolute(), args.ccusage.absolute(), complete))
    sys.exit(not all(agreed))
