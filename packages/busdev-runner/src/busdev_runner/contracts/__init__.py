"""Holding a step to its contract, and the rules that our contracts have."""
