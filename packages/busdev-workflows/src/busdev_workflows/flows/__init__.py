"""Finding flows, and running them from state to state."""
