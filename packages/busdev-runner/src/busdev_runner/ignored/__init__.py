"""The files that Git ignores in the user's checkout: copied before a step, named if it harms them, and put back."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
