"""The verdict on a floor. `outcome.run_gate` builds the report without printing it."""
