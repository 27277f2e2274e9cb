"""Local Git for tools that supervise agents: snapshots, commits, worktrees and a remote guard."""
