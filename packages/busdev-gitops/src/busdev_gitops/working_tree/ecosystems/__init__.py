"""What each language's tools keep beside the sources: one module each, all of them an `Ecosystem`."""

from busdev_gitops.working_tree.ecosystems import go, node, python, rust
from busdev_gitops.working_tree.ecosystems.base import Checkouts, Ecosystem

ECOSYSTEMS: dict[str, Ecosystem] = {"python": python, "node": node, "go": go, "rust": rust}

__all__ = ["ECOSYSTEMS", "Checkouts", "Ecosystem"]
