"""One module per `--format`. Each machine format has `render(report) -> str`."""
