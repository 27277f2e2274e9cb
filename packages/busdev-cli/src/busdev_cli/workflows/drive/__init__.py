"""The driver: one tick decides and dispatches; a detached run does the work."""
