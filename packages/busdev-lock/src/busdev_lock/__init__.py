"""Locks that the kernel frees when their process dies, and a flight lock that outlives its process."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
