"""The IR, and the walk from a sink back to its sources."""
