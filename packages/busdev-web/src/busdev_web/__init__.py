"""A local page to follow and review the work of coding agents."""

from busdev_web.server import serving, watch

__all__ = ["serving", "watch"]
