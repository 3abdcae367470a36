import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from prefixlint import PluginGovernor

AWKWARD = 'say "hi"\\\n'


@pytest.fixture
def decide(me, plugins):
    me.seed_plain_table(("old", 45, 3))

    def decide():
        with PluginGovernor() as governor:
            governor.filter_manifest(plugins("old", AWKWARD))
            governor.wake(AWKWARD)

    return decide


def audit_log(person):
    return [json.loads(line) for line in (person.ledger.parent / "audit.jsonl").read_text().splitlines()]


def test_each_decision_is_in_the_audit_log(me, decide):
    decide()
    entries = audit_log(me)
    assert [(entry["event"], entry["plugin"]) for entry in entries] == [
        ("plugin.evicted", "manifest:old"),
        ("plugin.retained", f"manifest:{AWKWARD}"),
        ("plugin.wake", f"manifest:{AWKWARD}"),
    ]
    assert entries[0]["idle_days"] == 45 and "dormant" in entries[0]["reason"]


def test_commands_log_their_decisions_too(me, idle_agent):
    me.run("apply")
    me.run("wake", "agent:infra")
    me.run("apply")
    assert [entry["event"] for entry in audit_log(me)] == ["plugin.evicted", "plugin.wake", "plugin.retained"]


def test_prometheus_counters_add_up_over_runs(decide, tmp_path, monkeypatch):
    file = tmp_path / "metrics/prefixlint.prom"
    monkeypatch.setenv("PREFIXLINT_PROMETHEUS_FILE", str(file))
    decide()
    decide()
    samples = [sample for family in text_string_to_metric_families(file.read_text()) for sample in family.samples]
    assert {(sample.name, sample.labels["plugin"]): sample.value for sample in samples} == {
        ("plugin_evicted_total", "manifest:old"): 2,
        ("plugin_retained_total", f"manifest:{AWKWARD}"): 2,
        ("plugin_wake_total", f"manifest:{AWKWARD}"): 2,
    }


def test_a_failing_target_is_reported_and_stops_no_other(me, decide, tmp_path, monkeypatch, caplog):
    file = tmp_path / "theirs.prom"
    file.write_text("their_metric 1\n")
    monkeypatch.setenv("PREFIXLINT_PROMETHEUS_FILE", str(file))
    decide()
    assert "their_metric" in caplog.text and file.read_text() == "their_metric 1\n" and len(audit_log(me)) == 3


@pytest.fixture
def receiver(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.requests.append((self.path, ExportMetricsServiceRequest.FromString(body)))
            self.send_response(200)
            self.end_headers()

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.requests = []
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


def test_a_process_that_simply_exits_still_sends_otlp(me, receiver):
    me.seed_plain_table(("old", 45, 3))
    code = """if True:
        import prefixlint
        governor = prefixlint.PluginGovernor()
        for _ in range(2):
            governor.filter_manifest([{"id": "old", "estimatedTokens": 900}, {"id": "new"}])
        governor.wake("old")
    """
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr == ""
    path, request = receiver.requests[-1]
    metrics = request.resource_metrics[0].scope_metrics[0].metrics
    assert path == "/v1/metrics"
    assert {metric.name: metric.sum.data_points[0].as_int for metric in metrics} == {
        "plugin.evicted": 2,
        "plugin.retained": 2,
        "plugin.wake": 1,
    }
