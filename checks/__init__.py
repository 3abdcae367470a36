"""What breaks a prompt cache, read from source code."""
