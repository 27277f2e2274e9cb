"""Elixir. Each part is loaded when it is first used."""

import lazy_loader  # type: ignore[import-untyped]

RANK = 25
PROJECT_FILES = ("mix.exs",)
TEST_SETTINGS = r"\.(?:formatter|credo)\.exs|coveralls\.json"

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submodules=["checkout", "reports"],
    submod_attrs={
        "commands": ["INSTALLING", "LINTERS", "TEST_RUNNERS", "install", "test_command"],
        "packages": ["REGISTRY_SOURCES", "cache_folders", "downloads", "home_files", "public_hosts"],
    },
)
