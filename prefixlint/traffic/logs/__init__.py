"""One reader for every kind of log. It turns files into exchanges, which `diff` and `usage` both work from.

`files` finds the entries in a file. `entries` passes each entry to the adapter of its format.
"""
