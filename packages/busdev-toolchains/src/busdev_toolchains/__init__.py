"""What a tool needs to know of an ecosystem: its checks, test reports, test files, dependencies and caches."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
