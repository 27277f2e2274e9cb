"""Rust. Each part is loaded when it is first used."""

import lazy_loader  # type: ignore[import-untyped]

RANK = 30
PROJECT_FILES = ("Cargo.toml",)
TEST_SETTINGS = r"\.?clippy\.toml|nextest\.toml"

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submodules=["checkout", "reports"],
    submod_attrs={
        "commands": [
            "INSTALLING",
            "LINTERS",
            "TEST_RUNNERS",
            "configured_linters",
            "install",
            "lint_command",
            "test_command",
        ],
        "packages": [
            "REGISTRY_SOURCES",
            "cache_folders",
            "cache_locks",
            "downloads",
            "public_hosts",
            "registry_folders",
            "registry_settings",
        ],
    },
)
