"""Putting an agent to work: who does it, what it is told, and what it may spend."""
