"""A module's tokens and variables."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from busdev_runner.errors import exit_code
from busdev_runner.settings.preferences import PIPELINE, below, read_preferences
from busdev_runner.workspace import Workspace

if TYPE_CHECKING:
    from busdev_tokens import Catalog


def catalog(workspace: Workspace) -> Catalog:
    """The tokens of the module and of the user's preferences."""
    from busdev_tokens import Catalog

    repo = workspace.repository
    return Catalog(
        workspace.root if workspace.is_module else None,
        preference_pipelines(workspace.env),
        repository=repo.root if repo else None,
        is_tracked_executable=repo.is_tracked_executable if repo else None,
    )


def defines(workspace: Workspace, word: str) -> bool:
    """Whether the user has a token of this name. With broken preferences it is no, so that `doctor` can still run."""
    from busdev_tokens import Catalog

    if word.startswith("@"):
        return False
    try:
        # The files first: with broken preferences, our `undo` must not run in place of the repository's.
        in_files = Catalog(workspace.root if workspace.is_module else None, {}).defines(word)
        return in_files or Catalog(None, preference_pipelines(workspace.env)).defines(word)
    except Exception as error:
        if exit_code(error) is None:
            raise
        return False


def preference_pipelines(env: Mapping[str, str]) -> dict[str, object]:
    """The pipelines in the user's preferences, by name, as `Catalog` takes them."""
    return below(read_preferences(env), PIPELINE)


def script_actions(workspace: Workspace) -> dict[str, str]:
    """What a proof may name, and the file of each."""
    return {entry.name: entry.source for entry in catalog(workspace).entries().entries if "script" in entry.type}


def docs_base_url(workspace: Workspace) -> str | None:
    return workspace.env.get("BUS_DEV_DOCS_BASE_URL", "").strip() or None


def variables(workspace: Workspace) -> dict[str, str]:
    """What prompts get as placeholders, and scripts as environment."""
    import busdev_prompts as prompts

    return prompts.variables(workspace.root, workspace.name, docs_base_url=docs_base_url(workspace))
