"""Putting an agent to work: who does it, what it is told, and what it may spend."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
