"""`lifecycle`: the small steps that the built-in flows are made of. Each can be repeated after a kill."""

from busdev_workflows.steps.lifecycle import between, drafting, judging, merging, wrapup

__all__ = ["between", "drafting", "judging", "merging", "wrapup"]
