"""The work on a change: its flows, in place or in a worktree, from its request to the queue."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
