"""The work on a change: its flows, in place or in a worktree, from its request to the queue."""
