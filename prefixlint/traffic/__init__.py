"""What broke a prompt cache, read from real requests and usage counters."""
