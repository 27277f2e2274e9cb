"""Prints the seconds that it takes to make a worktree of this repository and to prepare it."""

import os
import time
from pathlib import Path

import busdev_gitops as gitops

repo = gitops.discover(Path.cwd(), os.environ)
started = time.perf_counter()
worktree = gitops.add_worktree(repo, "bench")
gitops.prepare_checkout(repo, worktree)
gitops.checkout_environment(os.environ, repo, worktree)
print(f"seconds {time.perf_counter() - started} ")
print(f"files {sum(len(names) for _, _, names in os.walk(worktree.root / 'node_modules'))} ")
gitops.remove_worktree(repo, "bench")
