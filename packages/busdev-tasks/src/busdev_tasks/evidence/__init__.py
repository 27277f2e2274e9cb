"""Verdicts, and the evidence that a change was needed."""
