"""Recognising a project's own tools from its files: one module for each language."""

from busdev_prompts.toolchains import go, node, python, rust
from busdev_prompts.toolchains.base import Toolchain

# Of several languages in one project, the later gives the checks.
TOOLCHAINS: tuple[Toolchain, ...] = (node, python, rust, go)
