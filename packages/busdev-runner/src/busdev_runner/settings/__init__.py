"""Flags, environment, preferences and project settings."""
