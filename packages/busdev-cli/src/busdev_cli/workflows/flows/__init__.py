"""Flows: what each kind of state does, checkpoints, and the batches and worktrees that flows run in."""
