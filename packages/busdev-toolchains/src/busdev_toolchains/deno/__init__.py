"""Deno. Each part is loaded when it is first used."""

import lazy_loader  # type: ignore[import-untyped]

RANK = 21
PROJECT_FILES = ("deno.json", "deno.jsonc")

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submodules=["reports"],
    submod_attrs={
        "commands": ["INSTALLING", "LINTERS", "TEST_RUNNERS", "install", "task_command", "task_lines", "test_command"],
        "needs": ["checkout"],
        "packages": [
            "REGISTRY_SOURCES",
            "cache_folders",
            "downloads",
            "public_hosts",
            "registry_settings",
            "shared_downloads",
        ],
    },
)
