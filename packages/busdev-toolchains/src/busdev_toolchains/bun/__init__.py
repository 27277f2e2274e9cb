"""Bun. Each part is loaded when it is first used."""

import lazy_loader  # type: ignore[import-untyped]

RANK = 22
PROJECT_FILES = ("bun.lock", "bun.lockb")
TEST_SETTINGS = r"bunfig\.toml"

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submodules=["reports"],
    submod_attrs={
        "commands": ["INSTALLING", "LAUNCHERS", "TEST_RUNNERS", "test_command"],
        "needs": ["checkout"],
        "packages": [
            "REGISTRY_SOURCES",
            "cache_folders",
            "home_files",
            "public_hosts",
            "registry_settings",
            "without_other_logins",
        ],
    },
)
