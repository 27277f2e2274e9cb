"""Bringing a branch's work to its base."""
