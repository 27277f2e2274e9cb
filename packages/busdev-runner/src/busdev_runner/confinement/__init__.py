"""Running agents and checks in the sandbox: when, under which policy, and what is said of a refusal."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
