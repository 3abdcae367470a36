"""What a project adds to the client's first request. `measure.measure_floor` is the entry point."""
