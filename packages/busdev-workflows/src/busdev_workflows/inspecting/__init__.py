"""Looking at a change before answering it: its report, its history, its diff, and a checkout in which to try it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
