"""The quality checks."""
