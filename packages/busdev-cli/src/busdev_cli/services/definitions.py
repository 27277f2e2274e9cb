"""A module's tokens and variables."""

from __future__ import annotations

from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.settings.preferences import PIPELINE, below, read_preferences
from busdev_tokens import Catalog


def catalog(inv: Invocation, module: Module | None) -> Catalog:
    """The tokens of the module and of the user's preferences."""
    repo = module.repository if module else None
    return Catalog(
        module.root if module else None,
        below(read_preferences(inv.env), PIPELINE),
        repository=repo.root if repo else None,
        is_tracked_executable=repo.is_tracked_executable if repo else None,
    )


def docs_base_url(inv: Invocation) -> str | None:
    return inv.env.get("BUS_DEV_DOCS_BASE_URL", "").strip() or None


def variables(inv: Invocation, module: Module) -> dict[str, str]:
    """What prompts get as placeholders, and scripts as environment."""
    import busdev_prompts as prompts

    return prompts.variables(module.root, module.name, docs_base_url=docs_base_url(inv))
