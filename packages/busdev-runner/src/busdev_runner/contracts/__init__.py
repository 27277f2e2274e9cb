"""Holding a step to its contract, and the rules that our contracts have."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
