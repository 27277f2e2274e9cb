"""Whether a test needs the change, and whether the exam was made easier."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
