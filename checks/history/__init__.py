"""Windows, edits and breakpoints in the list of messages."""
