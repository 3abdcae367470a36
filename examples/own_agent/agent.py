"""An agent that filters its tool list once per conversation.

Run it with `python examples/own_agent/agent.py`. It needs no key: a script stands in for the model, and the ledger
is a temporary one in which `make_chart` was last used 45 days ago.
"""

import json
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

from prefixlint import PluginGovernor

MANIFESTS = json.loads(Path(__file__).with_name("tools.json").read_text(encoding="utf-8"))


def converse(governor, turns):
    # Once, before the first request. A list that changed between turns would lose the prompt cache.
    filtered = governor.filter_manifest(MANIFESTS)
    tools = [
        {"name": manifest["name"], "description": manifest["description"], "input_schema": manifest["schema"]}
        for manifest in filtered
        if not manifest.get("evicted")
    ]
    print(f"tools: {', '.join(tool['name'] for tool in tools)} ({len(json.dumps(tools)):,} bytes in every request)")
    for stub in filtered:
        if stub.get("evicted"):
            print(f"  {stub['id']} is asleep ({stub['reason']})")
    for question, tool_called in turns:
        # A real agent sends `tools` with its request here, and runs the tool that the reply asks for.
        print(f"  {question} -> {tool_called}")
        governor.record_invocation(tool_called)


def make_up_a_past(ledger):
    with closing(sqlite3.connect(ledger)) as connection, connection:
        connection.execute(
            "CREATE TABLE plugin_usage (plugin_id TEXT PRIMARY KEY, last_invoked, invoke_count, token_estimate)"
        )
        last_invoked = round((time.time() - 45 * 86_400) * 1000)
        connection.execute("INSERT INTO plugin_usage VALUES ('make_chart', ?, 3, 0)", [last_invoked])


def main():
    with tempfile.TemporaryDirectory() as folder:
        ledger = Path(folder, "governance.db")
        make_up_a_past(ledger)
        with PluginGovernor(folder, ledger=ledger) as governor:
            converse(governor, [("Where is order 1042?", "find_order"), ("Can I return it?", "search_help")])
            print("The user asks for charts again, so the agent wakes that tool for the next conversation.")
            governor.wake("make_chart")
            converse(governor, [("Plot my orders by month.", "make_chart")])


if __name__ == "__main__":
    main()
