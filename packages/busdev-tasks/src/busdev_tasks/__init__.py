"""What is to be done: plan items, tasks, features and milestones, and the rules that bind them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
