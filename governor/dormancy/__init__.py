"""Who uses what, and what has gone idle. `assess.assess` is the entry point."""
