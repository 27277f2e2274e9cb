"""The three kinds of state: `agent`, `run` and `gate`."""
