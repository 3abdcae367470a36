"""What the cache really did, read from the usage counters of transcripts and logged responses."""
