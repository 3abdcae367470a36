"""A text file for node_exporter's textfile collector. Counters add up over processes and runs."""

import os
from collections.abc import Mapping
from pathlib import Path

from .decision import METRICS, Series

PATH_VARIABLE = "PREFIXLINT_PROMETHEUS_FILE"
_LABELS = ("project", "plugin", "dry_run")


def configured_path() -> str | None:
    chosen = os.environ.get(PATH_VARIABLE)
    return os.path.abspath(os.path.expanduser(chosen)) if chosen else None


def add(path: str, counts: Mapping[Series, int]) -> None:
    from filelock import FileLock
    from prometheus_client import CollectorRegistry, Counter, write_to_textfile
    from prometheus_client.parser import text_string_to_metric_families

    registry = CollectorRegistry()
    counters = {
        name: Counter(name.replace(".", "_"), about, _LABELS, registry=registry) for name, about in METRICS.items()
    }
    totals = {f"{name.replace('.', '_')}_total": counter for name, counter in counters.items()}
    file = Path(path)
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock", timeout=2):
        for family in text_string_to_metric_families(file.read_text("utf-8-sig") if file.exists() else ""):
            for sample in family.samples:
                if sample.name in totals:
                    totals[sample.name].labels(**sample.labels).inc(sample.value)
                elif sample.name.replace("_created", "_total") not in totals:
                    raise ValueError(
                        f"{path} holds {sample.name}, which prefixlint did not write; give prefixlint its own file"
                    )
        for series, count in counts.items():
            counters[series.metric].labels(**series.labels).inc(count)
        write_to_textfile(path, registry.restricted_registry(totals))
