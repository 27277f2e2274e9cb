"""A change: its one stored state, the events that move it, and the view of it that every command shows."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
