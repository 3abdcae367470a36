"""Hold `prefixlint diff` against real replies: hide them, and count its alarms on calls that in fact hit the cache."""

import argparse
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from prefixlint.core import providers
from prefixlint.traffic.logs.entries import exchanges_in
from prefixlint.traffic.logs.files import BadFile, find_logs
from prefixlint.traffic.logs.requests import read_request
from prefixlint.traffic.review import Review, review


def alarms(exchanges, facts):
    """Every failing miss. A report keeps only the first of each cause."""
    with patch.object(Review, "add") as add:
        review(map(read_request, exchanges), facts, consecutive=False)
    return [call.args[0] for call in add.call_args_list if call.args[0].cause.severity != "note"]


def main(paths):
    facts, counts = providers.load(), Counter()
    for log in find_logs(paths):
        try:
            exchanges = [each for entry in log.document() or () for each in exchanges_in(entry, "call") or ()]
        except BadFile:
            counts["unreadable files"] += 1
            continue
        counts["files with a model call"] += bool(exchanges)
        counts["calls"] += len(exchanges)
        counts["replies of an unknown shape"] += sum(exchange.fault is not None for exchange in exchanges)
        exchanges = [exchange for exchange in exchanges if exchange.body]
        reads = review(map(read_request, exchanges), facts, consecutive=False).reads
        counts.update(f"pairs with the verdict {read.verdict}" for read in reads)
        hits = {read.later for read in reads if read.verdict == "hit"}
        for exchange in exchanges:
            exchange.response = None
        for miss in alarms(exchanges, facts):
            counts["alarms without the replies"] += 1
            if miss.later.label in hits:
                counts["alarms on a call that hit"] += 1
                print(f"{log.path}: {miss.cause.rule} on {miss.later.label}")
    for name, count in sorted(counts.items()):
        print(f"{count:>7,} {name}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="cassettes, or folders of them")
    main(parser.parse_args().paths)
