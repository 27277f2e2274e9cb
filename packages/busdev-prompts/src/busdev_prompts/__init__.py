"""Prompts and scaffolds for coding agents, with strict rendering."""
