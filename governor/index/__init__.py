"""The only code that starts a server, runs a hook or fetches a URL: `governor index` and `drift --live`."""
