"""The commands that a flow's `run:` line can name as steps. Each takes a `Workspace`."""
