"""The commands. Each imports what it needs, so that `--help` and spawned processes start quickly."""
