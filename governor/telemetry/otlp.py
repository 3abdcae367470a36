"""Metrics over OTLP/HTTP, through a provider of our own so that the host program's is left alone."""

import os
from collections.abc import Mapping
from functools import cache
from typing import Any

from .decision import METRICS, Series

_TIMEOUT_SECONDS = 2


def configured() -> str | None:
    """Return the endpoint that OpenTelemetry's own variables name."""
    variable = os.environ.get
    protocol = variable("OTEL_EXPORTER_OTLP_METRICS_PROTOCOL") or variable("OTEL_EXPORTER_OTLP_PROTOCOL")
    if protocol == "grpc" or variable("OTEL_METRICS_EXPORTER") == "none":
        return None
    base = variable("OTEL_EXPORTER_OTLP_ENDPOINT")
    return variable("OTEL_EXPORTER_OTLP_METRICS_ENDPOINT") or (base and f"{base.rstrip('/')}/v1/metrics") or None


def send(endpoint: str, counts: Mapping[Series, int]) -> None:
    reader, counters = _pipeline(endpoint, os.getpid())
    for series, count in counts.items():
        counters[series.metric].add(count, series.labels)
    reader.collect()


@cache
def prepare() -> Any:
    """Load the SDK and return our resource. This starts threads, which Python forbids once it is exiting."""
    import opentelemetry.exporter.otlp.proto.http.metric_exporter  # noqa: F401
    from opentelemetry.sdk.resources import Resource

    return Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME") or "prefixlint"})


@cache
def _pipeline(endpoint: str, process: int) -> tuple[Any, dict[str, Any]]:
    from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
    from opentelemetry.sdk.metrics import MeterProvider
    from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader

    exporter = OTLPMetricExporter(endpoint, timeout=_TIMEOUT_SECONDS)
    reader = PeriodicExportingMetricReader(exporter, export_interval_millis=float("inf"))  # our thread drives it
    meter = MeterProvider([reader], prepare(), shutdown_on_exit=False).get_meter("prefixlint")
    return reader, {name: meter.create_counter(name, description=about) for name, about in METRICS.items()}
