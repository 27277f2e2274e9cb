"""Source files as a parser sees them: mutants, and the tests that lie inside them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
