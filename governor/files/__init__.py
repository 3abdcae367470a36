"""Read a project's files as the client does, from the disk or from a commit, within stated limits."""
