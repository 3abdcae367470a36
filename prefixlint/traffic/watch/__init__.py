"""Run a program behind a pass-through proxy, and collect the model calls that it makes."""
