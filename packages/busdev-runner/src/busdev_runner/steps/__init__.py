"""The built-in steps, one module each. A module's `STEP` is its entry in the registry."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
