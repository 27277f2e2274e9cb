"""Small resumable state machines, written in YAML."""
