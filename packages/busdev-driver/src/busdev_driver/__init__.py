"""Advance a project unattended: one tick decides and dispatches, and a detached run does the work."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
