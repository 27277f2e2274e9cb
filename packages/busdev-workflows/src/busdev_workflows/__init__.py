"""Run flows: states, gates, batches of tasks, and the worktrees that they work in."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
