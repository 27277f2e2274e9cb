"""The logic of the commands that need no flow."""
